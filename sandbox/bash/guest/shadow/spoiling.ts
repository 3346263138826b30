// Watches a command's words as just-bash expands them, and makes good what it did with any that were spoiled.
import { printed, type ControlFlow, type ExecResult } from '../shell/just-bash.js';
import { isLoop } from '../shell/nodes.js';
import { restOfCommand, resume } from './branches.js';
import { frames, spoil, type Frame } from './frames.js';
import { isOpenLoop } from './open-loops.js';
import { isExit } from './paths.js';
import { within } from './rejoining.js';
import type { ShadowShell } from './shadow-shell.js';
import { doubtSideEffects } from './side-effects.js';
import { forget, unknownIn, unknownInState, type Unknown } from './unknown.js';

export function forgetAssigned({ facts, state }: Frame, unknown: Unknown): void {
  for (const [name, isArray] of facts!.assigned) forget(state, name, unknown, isArray);
}

async function finishSpoiled(
  shell: ShadowShell,
  frame: Frame,
  unknown: Unknown,
  result: ExecResult,
): Promise<ExecResult> {
  const node = frame.node!;
  frame.watch = undefined;
  if (!frame.facts!.soundTargets) shell.run.machine.fs.doubtAll(unknown);
  if (frame.invoked) return result;
  forgetAssigned(frame, unknown);
  // It did not start, since one of its words or files was taken for an error.
  if (node.type === 'Group' || (node.type === 'SimpleCommand' && node.name)) shell.run.giveUp(unknown);
  if (node.type === 'SimpleCommand') return printed();
  await restOfCommand(shell, frame, unknown);
  shell.status = { unknown };
  return isLoop(node) || node.type === 'Case' ? printed(unknown, unknown) : printed();
}

/** Runs the command of `frame`, by `perform`. */
export async function watchCommand(
  shell: ShadowShell,
  frame: Frame,
  perform: () => Promise<ExecResult>,
): Promise<ExecResult> {
  const { state, parent } = frame;
  const facts = frame.facts!;
  const unknownCount = parent?.calls?.unknownCount;
  if (unknownCount) for (const name of ['#', '@']) forget(state, name, unknownCount);
  if (isOpenLoop(frame)) frame.before = new Map(state.env);
  frame.whenSpoiled = (unknown) => doubtSideEffects(shell.run, frame, unknown);
  if (facts.listsNames) spoil(unknownInState(state));
  if (facts.readsStatus) spoil(shell.lastStatus?.unknown);
  if (facts.readsLastWord) spoil(shell.run.unknown({ kind: 'value', name: '$_' }));
  // What is assigned to an integer variable is arithmetic.
  frame.watch = [...facts.assigned.keys()].some((name) => state.integerVars?.has(name)) ? 'all' : 'words';
  const result = await perform().catch((thrown: unknown) => {
    // An error in a spoiled word, such as a division by zero, says nothing of the real run.
    const isOfWords = frame.spoiled && !frame.invoked && isExit(thrown);
    return isOfWords && !/^(Break|Continue|Return|Exit)Error$/.test(thrown.name) ? printed() : resume(thrown, frame);
  });
  shell.status ??= frame.roundStatus;
  return frame.spoiled ? finishSpoiled(shell, frame, frame.spoiled, result) : result;
}

/** Runs a substitution or a child shell. Its command is spoiled by an unknown output, unless it only carries that. */
export async function watchSubshell(
  shell: ShadowShell,
  isCarried: boolean,
  body: () => Promise<ExecResult>,
): Promise<ExecResult> {
  const frame = frames.current!;
  // In `a=${x:0:3} b=$(llm "$a")`, the first assignment has been made from a mark.
  if (frame.spoiled && frame.facts!.assigned.size > 1) forgetAssigned(frame, frame.spoiled);
  const notice = ({ stdout }: Pick<ControlFlow, 'stdout'>): void => {
    if (!isCarried) spoil(unknownIn(stdout));
    if (frame.facts!.readsStatus) spoil(shell.status?.unknown);
  };
  const result = await within(shell, { isSubshell: true }, body).catch((thrown: unknown) => {
    if (isExit(thrown)) notice(thrown);
    throw thrown;
  });
  notice(result);
  return result;
}
