// Where the paths that may have left early meet the one that a pass is on: at the end of a frame, or of a loop's round.
import { printed, type ControlFlow, type ExecResult } from '../shell/just-bash.js';
import { standIns } from './branches.js';
import { currentDoubt, frames, spoil, type Frame, type Landings } from './frames.js';
import { isExit, land, mightExit, snapshot, targetOf } from './paths.js';
import type { ShadowShell } from './shadow-shell.js';
import type { Status } from './unknown.js';

function landAtEnd(shell: ShadowShell, frame: Frame, result: ExecResult): ExecResult {
  const landed = land(shell.run, frame, 'end');
  if (!landed) return result;
  const { unknown } = landed;
  const succeeds = shell.status ? shell.status.likely : result.exitCode === 0;
  shell.status = { unknown, likely: landed.unlikely ? succeeds : undefined };
  return printed(unknown, unknown);
}

/** The paths that are waiting to land did not take this exit, so it only might be taken. */
function doubtExit({ run, state }: ShadowShell, exit: ControlFlow, waiting: Landings): void {
  mightExit(run, exit, snapshot(run, state), waiting.doubt ?? waiting.paths[0]!.unknown);
}

/** Under `set -e`, a test of an unknown may end a subshell, whose parent goes on. A call is expected to succeed. */
export function mightFail({ run, state }: ShadowShell, { unknown, likely }: Status): void {
  if (likely || !state.options.errexit || state.inCondition) return;
  const exit = { name: 'ErrexitError', message: '' };
  if (targetOf(exit)[0].parent) mightExit(run, exit, snapshot(run, state), unknown, true);
}

/** Runs `body` in a frame of its own. */
export async function within(
  shell: ShadowShell,
  own: Omit<Frame, 'parent' | 'state'>,
  body: (frame: Frame) => Promise<ExecResult>,
): Promise<ExecResult> {
  const frame: Frame = (frames.current = { parent: frames.current, state: shell.state, ...own });
  try {
    return landAtEnd(shell, frame, await body(frame));
  } catch (thrown) {
    if (!isExit(thrown) || !frame.end) throw thrown;
    if (targetOf(thrown)[0] === frame)
      throw Object.assign(thrown, landAtEnd(shell, frame, printed(thrown.stdout, '', thrown.exitCode)));
    doubtExit(shell, thrown, frame.end);
    return landAtEnd(shell, frame, printed());
  } finally {
    frames.current = frame.parent;
  }
}

/** Rounds that are only guesses are not worth running one by one, unless the level launches guesses. */
export function endRound({ run, status }: ShadowShell, loop: Frame): void {
  loop.roundStatus = status;
  land(run, loop, 'round');
  const doubt = !standIns.has(loop.node!) && currentDoubt();
  const maxRounds = run.level === 'aggressive' ? run.pass.maxGuesses : 0;
  if (doubt && (loop.guessedRounds = (loop.guessedRounds ?? 0) + 1) > maxRounds) spoil(doubt, loop);
}

/** An exit has ended the round. Says whether the pass must go on to the next round instead, as an earlier path did. */
export function leaveRound(shell: ShadowShell, loop: Frame, exit: ControlFlow): boolean {
  const [target, where] = targetOf(exit);
  const continues = target === loop && where === 'round';
  const waiting = continues ? undefined : loop.round;
  if (waiting) doubtExit(shell, exit, waiting);
  if (continues || waiting) endRound(shell, loop);
  return Boolean(waiting);
}
