// Plays a case's steps into real REPLs, and checks each cell against what the oracle did.
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { expect } from 'vitest';
import type { CellResult } from '../../src/index.js';
import type { WatchedCell } from './audit.js';
import type { Case } from './cases.js';
import { pause, type Scene } from './scene.js';
import { Stage, type Setting } from './stage.js';
import { abortsAnywhere, changeOutside, heldWrite, stopOf, type Step } from './steps.js';

const CASES_PER_REPL = 100;

/** Cases that kill processes take turns, across all lanes. */
const dedicatedTurns = new PQueue({ concurrency: 1 });

async function stream(cell: WatchedCell, { source, chunks, pauses, ends, waitMs, mishap }: Step) {
  let text = source;
  if (mishap?.kind === 'rewritten')
    text = source.replaceAll('"a"', '"draft"').replaceAll('dir/0', 'dir/1').slice(0, -1);
  if (mishap?.kind === 'abort-while-streaming') text = source.slice(0, (source.length * mishap.share) / 100);
  const stretch = (offset: number) => Math.floor((offset / text.length) * pauses);
  for (let offset = 0, turn = 0; offset < text.length; turn++) {
    const next = Math.min(text.length, offset + chunks[turn % chunks.length]);
    cell.write(text.slice(offset, next));
    if (stretch(next) > stretch(offset)) await sleep(2);
    offset = next;
  }
  if (ends) cell.end();
  await pause(waitMs);
  if (mishap?.kind === 'abort-while-streaming') cell.abort();
}

/** For `[...none.keys()]`, V8 chooses between two messages by the code around it. */
const isOtherWording = (message = '', wanted = '') =>
  message.endsWith('its return value is not iterable') && wanted.startsWith('Cannot read properties of undefined');

function compare(step: Step, { output, value, error }: CellResult, writes: unknown[]) {
  const { expected } = step;
  const cutShort = abortsAnywhere(step) ? 'AbortError' : expected.error?.name === 'SandboxError' && 'SandboxError';
  if (error?.name === cutShort) {
    expect(expected.output.slice(0, output.trimEnd().length)).toBe(output.trimEnd());
    expect(writes).toEqual(cutShort === 'AbortError' ? expected.writes.slice(0, writes.length) : expected.writes);
    return;
  }
  let message = expected.error && !('message' in expected.error) ? undefined : error?.message;
  if (isOtherWording(message, expected.error?.message)) message = expected.error.message;
  expect({ output: output.trimEnd(), value, error: error && { name: error.name, message }, writes }).toEqual(expected);
}

/** Returns the function that removes the listener. */
function abortFromListener(scene: Scene, cell: WatchedCell, { on, nth }: { on: string; nth: number }) {
  let count = 0;
  return cell.repl.on(on === 'output' ? 'output' : 'call', (event) => {
    if (event.cell !== cell.id || ('type' in event && event.type !== on) || ++count !== nth) return;
    scene.seen.add('an abort from a listener');
    cell.abort();
  });
}

/** Starts a write in the other REPL. Returns the function that lets it land. */
async function holdWrite({ scene, repls }: Stage, step: Step) {
  const started = new Promise<() => void>((resolve) => (scene.hold = resolve));
  const source = `await save(${JSON.stringify(heldWrite(step))})`;
  const finished = scene.audit.open(repls[1 - step.owner], {}).run({ source });
  const land = await Promise.race([started, finished.then(({ error }) => expect.fail(error?.message))]);
  scene.hold = undefined;
  scene.seen.add("a cell that streamed during a neighbour's write");
  return () => (land(), finished);
}

async function run(stage: Stage, cell: WatchedCell, step: Step): Promise<CellResult> {
  const { scene } = stage;
  const { mishap, source, outsideChanges, killed } = step;
  changeOutside(scene.world, step);
  if (outsideChanges) cell.repl.invalidate(outsideChanges);
  if (step.unreported) scene.seen.add('an unreported change under a stamp');
  if (killed) stage.kill(killed);

  const writes: unknown[] = [];
  const stop = mishap?.kind === 'kill-at-write' ? () => stage.kill(mishap.victims) : cell.abort;
  scene.running = { writes, stopAt: stopOf(step)?.write, stop };
  const timer = mishap?.kind === 'abort-while-running' ? setTimeout(cell.abort, mishap.afterMs) : undefined;
  const result = await cell.run(mishap?.kind === 'rewritten' ? { source } : undefined);
  clearTimeout(timer);
  scene.running = undefined;
  compare(step, result, writes);

  if (result.stats.claimed > 0) scene.seen.add('a claimed call');
  if (result.error?.name === 'SandboxError') scene.seen.add('a cell that a kill cut short');
  return result;
}

async function play(stage: Stage, given: Case, steps: Step[]) {
  const { scene, level } = stage;
  const open: { cell: WatchedCell; step: Step; unlisten?: () => void }[] = [];
  let landWrite: (() => Promise<unknown>) | undefined;
  for (const next of steps) {
    if (next.duringWrite) landWrite = await holdWrite(stage, next);
    if (next.resumes) await stage.resume(next.owner);
    const cell = scene.audit.open(stage.repls[next.owner], { speculation: { level, ...given.budgets } });
    const unlisten =
      next.mishap?.kind === 'abort-from-listener' ? abortFromListener(scene, cell, next.mishap) : undefined;
    open.push({ cell, step: next, unlisten });
    await stream(cell, next);
    if (next.staysOpen && !abortsAnywhere(next)) continue;

    await landWrite?.();
    landWrite = undefined;
    for (const { cell, step, unlisten } of open.splice(0)) {
      const { error } = await run(stage, cell, step);
      unlisten?.();
      // While a later cell is open, it may have taken over what the aborted one launched.
      if (error?.name === 'AbortError' && step === next) scene.audit.checkStopped(cell);
    }
  }
}

async function replayOn(stage: Stage, given: Case, steps: Step[], reusable: boolean): Promise<Set<string>> {
  try {
    const { audit, seen } = await stage.set(given);
    await play(stage, given, steps);
    await audit.checkEndings();
    // A tool's back-off would keep the next case from speculating.
    if (!reusable || [...seen].some((what) => what.startsWith('an early-only failure'))) await stage.dispose();
    expect(audit.faults).toEqual([]);
    return seen;
  } catch (error) {
    await stage.dispose();
    throw error;
  }
}

function needsAuthorize({ asks, postponements, childRefusals, kinds }: Case): boolean {
  return Boolean(asks || postponements || childRefusals || kinds.some((kind) => /approvals|suspensions/.test(kind)));
}

/** Plays cases one after another. A new REPL costs more than a case does, so several share one. */
export function createPlayer(setting: Setting) {
  /** By whether their REPLs have an `authorize`. */
  const stages = new Map<boolean, Stage>();
  return {
    dispose: () => Promise.all([...stages.values()].map((stage) => stage.dispose())),
    /** Returns what was seen to happen. */
    async replay(given: Case, steps: Step[]): Promise<Set<string>> {
      const asks = needsAuthorize(given);
      if (given.kinds.includes('kills'))
        return dedicatedTurns.add(() => replayOn(new Stage(setting, { asks, dedicated: true }), given, steps, false));
      if (!stages.get(asks)?.repls.length) stages.set(asks, new Stage(setting, { asks }));
      const stage = stages.get(asks)!;
      return replayOn(stage, given, steps, stage.played + 1 < CASES_PER_REPL);
    },
  };
}
