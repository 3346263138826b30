// What large arguments and results cost the host.
import { runInThisContext } from 'node:vm';
import { tool, type SpeculationLevel } from 'sptc';
import { createColdRepl, succeeded, withSandboxOpen } from '../harness/cells.js';
import { inTurn, leastOf } from '../harness/numbers.js';
import { OFF_AND_ON, round, under, type Figure, type Measurement } from './measurement.js';
import { longestStallMs } from './usage.js';

/** Each gives the source of about `mb` megabytes of data, so that the host and the cell can make the same. */
const SHAPES: Record<string, (mb: number) => string> = {
  'number arrays': (mb) =>
    `Array.from({ length: ${100 * mb} }, (_, row) => Array.from({ length: 1024 }, (_, n) => row + n / 7))`,
  'small objects': (mb) =>
    `Array.from({ length: ${25_000 * mb} }, (_, id) => ({ id, name: "row " + id, done: false }))`,
  'a typed array': (mb) => `new Float64Array(${125_000 * mb}).map((_, n) => n / 7)`,
  'a string': (mb) => `"some words".repeat(${100_000 * mb})`,
};

async function argumentAgainstResult(shape: string, mb: number, speculation: SpeculationLevel): Promise<Figure> {
  const source = SHAPES[shape]!(mb);
  const data: unknown = runInThisContext(source);
  const tools = { give: tool({ effect: 'pure', execute: () => data }), take: tool({ effect: 'pure', execute() {} }) };
  await using repl = await createColdRepl({ tools, speculation });
  const stallMs = (cell: string): Promise<number> =>
    leastOf(2, () => longestStallMs(() => repl.run(cell).then(succeeded)));
  const resultMs = await stallMs('void (await give())');
  const argumentMs = await stallMs(`await take(${source})`);
  return {
    what: `stall, ${mb} MB as ${shape}, ${speculation}`,
    measured: `${round(argumentMs)} ms (as a result ${round(resultMs)})`,
    target: 'within 50% or 10 ms',
    passed: argumentMs - resultMs <= Math.max(10, resultMs / 2),
  };
}

function largeArguments(): Promise<Figure[]> {
  const trials = Object.keys(SHAPES).flatMap((shape) =>
    [1, 10].flatMap((mb) => OFF_AND_ON.map((level) => () => argumentAgainstResult(shape, mb, level))),
  );
  return inTurn(trials, (trial) => trial());
}

/** A process's peak never falls, so each level needs a process of its own, and the smaller cell goes first. */
async function droppedResults(speculation: SpeculationLevel): Promise<Figure[]> {
  const page = tool({ effect: 'read', execute: (n: number) => ({ text: Buffer.alloc(1e6, `${n} `).toString() }) });
  await using repl = await createColdRepl({ tools: { page }, speculation });
  const [small, large] = await inTurn([150, 1500], async (count) => {
    succeeded(await repl.run(`for (let n = 0; n < ${count}; n++) (await page(n)).text.length;`));
    return process.resourceUsage().maxRSS / 1024;
  });
  const detail = `${round(large!)} MB, ${round(small!)} MB`;
  return [under(`peak, 1,500 results over 150, ${speculation}`, large! / small!, 2, 'times', detail)];
}

export const payloads: Measurement[] = [
  { name: 'large-args', measure: () => withSandboxOpen(largeArguments) },
  { name: 'dropped-off', measure: () => droppedResults('off') },
  { name: 'dropped-on', measure: () => droppedResults('balanced') },
];
