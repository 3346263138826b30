// Plays a case's steps into a real REPL, and checks each cell against what plain JavaScript did.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import {
  createRepl,
  tool,
  type Cell,
  type CellResult,
  type CellStats,
  type SpeculationLevel,
} from '../../src/index.js';
import { VARIABLES, type Case, type Step } from './cases.js';
import { createWorld, type Behaviour } from './world.js';

const pause = (ms: number, signal?: AbortSignal) => (ms ? sleep(ms, undefined, { signal }) : nextTurn());

function everyNth(n: number | undefined) {
  let count = 0;
  return () => n !== undefined && ++count % n === 0;
}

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

/** Returns the stats of its cells. */
export async function replay(given: Case, steps: Step[], level: SpeculationLevel): Promise<CellStats[]> {
  const world = createWorld(given.failing);
  const failsEarly = everyNth(given.earlyFailures);
  const postpones = everyNth(given.postponements);
  const strayWrites: string[] = [];
  let running: { cell: Cell; step: Step; writes: unknown[] } | undefined;
  let executions = 0;

  // A read looks as it starts and a write lands as it ends, so a read that overlaps a write comes back stale.
  const timed = ({ act, ...declared }: Behaviour) =>
    tool({
      ...declared,
      async execute(_input, { tool: name, args, signal, speculative }) {
        const latency = () => pause(given.latencies[executions++ % given.latencies.length], signal);
        if (declared.effect) {
          const outcome = async () => {
            if (speculative && failsEarly()) throw new Error('only an early call fails so');
            return act(...args);
          };
          return outcome().finally(latency);
        }
        if (!running || speculative) return void strayWrites.push(name);
        const { cell, step, writes } = running;
        writes.push([name, args]);
        if (step.mishap?.kind === 'abort-at-write' && step.mishap.write === writes.length) return cell.abort();
        return latency().then(() => act(...args));
      },
    });

  await using repl = await createRepl({
    tools: Object.fromEntries(Object.entries(world.tools).map(([name, behaviour]) => [name, timed(behaviour)])),
    variables: VARIABLES,
    speculation: { level, ...given.budgets },
    authorize: given.postponements ? (call) => !(call.speculative && postpones()) : undefined,
    limits: { wallMs: 20_000 },
  });

  const stats: CellStats[] = [];
  const open: { cell: Cell; step: Step }[] = [];
  for (const next of steps) {
    open.push({ cell: repl.cell(), step: next });
    await stream(open.at(-1)!.cell, next);
    if (next.staysOpen && next !== steps.at(-1)) continue;

    for (const { cell, step } of open.splice(0)) {
      const { mishap, source } = step;
      if (mishap?.kind === 'outside-change') {
        world.files.set(mishap.path, 'changed');
        repl.invalidate([mishap.path]);
      }
      running = { cell, step, writes: [] };
      const timer = mishap?.kind === 'abort-while-running' ? setTimeout(() => cell.abort(), mishap.afterMs) : undefined;
      const result = await cell.run(mishap?.kind === 'rewritten' ? { source } : undefined);
      clearTimeout(timer);
      compare(step, result, running.writes);
      running = undefined;
      stats.push(result.stats);
    }
  }
  expect(strayWrites).toEqual([]);
  return stats;
}
