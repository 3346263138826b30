// Plays a case's steps into a real REPL, and checks each cell against what plain JavaScript did.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Cell, CellResult, CellStats, SpeculationLevel } from '../../src/index.js';
import type { Case, Step } from './cases.js';
import { createStage, pause, type Stage } from './stage.js';

const CASES_PER_REPL = 25;

async function stream(cell: Cell, { source, chunks, pauses, ends, waitMs, mishap }: Step) {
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

function compare({ expected, mishap }: Step, { output, value, error }: CellResult, writes: unknown[]) {
  if (mishap?.kind === 'abort-while-running' && error?.name === 'AbortError') {
    expect(expected.output.slice(0, output.trimEnd().length)).toBe(output.trimEnd());
    expect(writes).toEqual(expected.writes.slice(0, writes.length));
    return;
  }
  const message = expected.error && !('message' in expected.error) ? undefined : error?.message;
  expect({ output: output.trimEnd(), value, error: error && { name: error.name, message }, writes }).toEqual(expected);
}

async function play(stage: Stage, given: Case, steps: Step[], level: SpeculationLevel): Promise<CellStats[]> {
  const { repl } = stage;
  const scene = await stage.set(given);
  const stats: CellStats[] = [];
  const open: { cell: Cell; step: Step }[] = [];
  for (const next of steps) {
    open.push({ cell: repl.cell({ speculation: { level, ...given.budgets } }), step: next });
    await stream(open.at(-1)!.cell, next);
    if (next.staysOpen && next !== steps.at(-1)) continue;

    for (const { cell, step } of open.splice(0)) {
      const { mishap, source, outsideChanges } = step;
      if (outsideChanges) {
        for (const path of outsideChanges) scene.world.files.set(path, `change ${steps.indexOf(step)}`);
        repl.invalidate(outsideChanges);
      }
      const writes: unknown[] = [];
      scene.running = { cell, writes, abortAtWrite: mishap?.kind === 'abort-at-write' ? mishap.write : undefined };
      const timer = mishap?.kind === 'abort-while-running' ? setTimeout(() => cell.abort(), mishap.afterMs) : undefined;
      const result = await cell.run(mishap?.kind === 'rewritten' ? { source } : undefined);
      clearTimeout(timer);
      scene.running = undefined;
      compare(step, result, writes);
      stats.push(result.stats);
    }
  }
  expect(scene.strayWrites).toEqual([]);
  return stats;
}

/** Plays cases one after another at one level. A new REPL costs more than a case does, so several share one. */
export function createPlayer(level: SpeculationLevel) {
  let stage: Stage | undefined;
  let played = 0;
  const dispose = async () => {
    await stage?.repl.dispose();
    stage = undefined;
  };
  return {
    dispose,
    /** Returns the stats of the case's cells. */
    async replay(given: Case, steps: Step[]): Promise<CellStats[]> {
      stage ??= await createStage(level);
      let reusable = false;
      try {
        const stats = await play(stage, given, steps, level);
        // Back-off, or calls left by a case that stopped short, would reach into the next case.
        reusable = !given.earlyFailures && !steps.at(-1)!.mishap && ++played % CASES_PER_REPL !== 0;
        return stats;
      } finally {
        if (!reusable) await dispose();
      }
    },
  };
}
