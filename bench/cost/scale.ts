// Many calls, many REPLs and long lives.
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepl, type LanguageName, type Repl } from 'sptc';
import { createColdRepl, echo, streamCell, succeeded, withSandboxOpen } from '../harness/cells.js';
import { elapsedMs, mean, median, repeat } from '../harness/numbers.js';
import { streamMs } from '../harness/stream.js';
import { round, shareOfLimit, under, type Figure, type Measurement } from './measurement.js';
import { cpuMsDuring, memoryMb } from './usage.js';

const QUICK = { chars: 64, ms: 1 };
/** V8 collects an isolate's garbage for some 20 s after it falls idle. */
const SETTLE_MS = 30_000;
const IDLE_MS = 10_000;

/** A cell of `count` sequential, independent calls. */
function loop(count: number): string {
  return `const replies = [];\nfor (let i = 0; i < ${count}; i++) {\n  replies.push(await ask(i));\n}\nreplies.length;`;
}

async function manyCalls(): Promise<Figure[]> {
  await using repl = await createColdRepl({ tools: { ask: echo(200, 64) }, speculation: { maxInFlight: 64 } });
  const wallMs = await elapsedMs(() => repl.run(loop(3000)).then(succeeded));
  return [shareOfLimit('3,000 calls of 200 ms, 64 in flight', Math.ceil(3000 / 64) * 200, wallMs, 0.9)];
}

async function creation(): Promise<Figure[]> {
  const repls: Repl[] = [];
  const [first, ...later] = await repeat(21, async () => {
    const createMs = await elapsedMs(async () => repls.push(await createColdRepl({ tools: { ask: echo(5) } })));
    const cellMs = await elapsedMs(() => repls.at(-1)!.run('1').then(succeeded));
    await sleep(50);
    return { createMs, cellMs };
  });
  await Promise.all(repls.map((repl) => repl.dispose()));
  const [, ...alone] = await repeat(21, async () => {
    let repl!: Repl;
    const createMs = await elapsedMs(async () => (repl = await createRepl({ tools: { ask: echo(5) } })));
    await repl.run('1').then(succeeded);
    await repl.dispose();
    await sleep(50);
    return createMs;
  });
  const laterCellMs = median(later.map(({ cellMs }) => cellMs));
  return [
    under('createRepl, first', first!.createMs, 500, 'ms', `its first cell ${round(first!.cellMs)}`),
    under(
      'createRepl, later',
      median(later.map(({ createMs }) => createMs)),
      30,
      'ms',
      `its first cell ${round(laterCellMs)}`,
    ),
    under('createRepl, after the last was disposed', median(alone), 30, 'ms'),
  ];
}

interface Race {
  language: LanguageName;
  count: number;
  /** A loop of independent calls, each written `ask(i)`. */
  source: string;
  /** The wait between making the REPLs and starting them. */
  restMs: number;
  share: number;
  boundMb: number;
}

export async function racing({ language, count, source, restMs, share, boundMb }: Race): Promise<Figure[]> {
  const before = memoryMb();
  const repls = await repeat(count, () => createColdRepl({ language, tools: { ask: echo(800, 16) } }));
  const limitMs = streamMs(source.indexOf('ask(i)') + 'ask(i)'.length) + 800;
  await sleep(restMs);
  // Reading the memory stalls the processes, so it is read while every call is in flight, and again at the end.
  const midway = sleep(limitMs - 300).then(memoryMb);
  const walls = await Promise.all(repls.map((repl) => elapsedMs(() => streamCell(repl, source))));
  const eachMb = (Math.max(await midway, memoryMb()) - before) / repls.length;
  await Promise.all(repls.map((repl) => repl.dispose()));
  return [
    shareOfLimit(`${count} REPLs racing, mean`, limitMs, mean(walls), share),
    under(`${count} REPLs racing, each`, eachMb, boundMb, 'MB'),
  ];
}

async function usedRepl(): Promise<Repl> {
  const repl = await createColdRepl({ tools: { ask: echo(1) } });
  await streamCell(repl, loop(3), QUICK);
  return repl;
}

async function idle(): Promise<Figure[]> {
  const before = memoryMb();
  const repls = await repeat(500, usedRepl);
  const settlingMs = await cpuMsDuring(() => sleep(SETTLE_MS));
  const cpuMs = await cpuMsDuring(() => sleep(IDLE_MS));
  const eachMb = (memoryMb() - before) / repls.length;
  await Promise.all(repls.map((repl) => repl.dispose()));
  return [
    under('500 idle REPLs, each', eachMb, 10, 'MB'),
    under('500 idle REPLs, CPU', (cpuMs / IDLE_MS) * 100, 1, '% of a core', `${settlingMs} ms to settle`),
  ];
}

/** Compares the peak memory in the last third of `count` steps with that in the middle third. */
async function levelsOff(what: string, count: number, step: (index: number) => Promise<unknown>): Promise<Figure> {
  const samples = await repeat(100, async (batch) => {
    await repeat(count / 100, (index) => step((batch * count) / 100 + index));
    return memoryMb();
  });
  const peaks = [0, 33, 66].map((start) => Math.max(...samples.slice(start, start + 34)));
  return under(what, (peaks[2]! / peaks[1]! - 1) * 100, 5, '% growth', `${peaks.map(round).join(', ')} MB`);
}

async function manyCells(): Promise<Figure[]> {
  await using repl = await createColdRepl({ tools: { ask: echo(0) } });
  const runCell = (n: number): Promise<unknown> =>
    repl
      .run(`const tag = (text) => text + ${n};\nconst pair = [await ask(tag("a")), await ask(tag("b"))];`)
      .then(succeeded);
  return [await levelsOff('5,000 cells in one REPL', 5000, runCell)];
}

/** Resident memory is still rising at the thousandth REPL, so a run has to go further to show where it ends. */
async function manyRepls(): Promise<Figure[]> {
  return [await levelsOff('3,000 REPLs made and disposed', 3000, () => usedRepl().then((repl) => repl.dispose()))];
}

export const scale: Measurement[] = [
  { name: 'many-calls', measure: manyCalls },
  { name: 'create', measure: creation },
  {
    name: 'racing',
    measure: () =>
      racing({ language: 'javascript', count: 50, source: loop(12), restMs: 500, share: 0.85, boundMb: 20 }),
  },
  { name: 'idle', untimed: true, measure: idle },
  { name: 'many-cells', untimed: true, measure: manyCells },
  { name: 'many-repls', untimed: true, measure: () => withSandboxOpen(manyRepls) },
];
