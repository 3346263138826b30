// Costs that must grow no faster than the job: each at a usual size, and at ten times that.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool, type SpeculationLevel, type Tool } from 'sptc';
import { createColdRepl, succeeded, withSandboxOpen } from '../harness/cells.js';
import { elapsedMs, inTurn, leastOf, median, repeat } from '../harness/numbers.js';
import { OFF_AND_ON, round, under, type Figure, type Measurement } from './measurement.js';
import { cpuMsDuring, hostCpuMsDuring } from './usage.js';

/** A linear cost gives 10, and a quadratic one tends to 100. */
const LINEAR = 15;

type Meter = (work: () => Promise<unknown>) => Promise<number>;

interface Workload {
  what: string;
  usual: number;
  f: Tool;
  meter: Meter;
  /** A cell that calls `f` this many times. */
  source(count: number): string;
}

const answering = tool({ effect: 'pure', execute: () => 1 });

function failing(deterministic: boolean, ms?: number): Tool {
  const execute = async (): Promise<never> => {
    if (ms) await sleep(ms);
    throw new Error('The service is down');
  };
  return tool({ effect: 'pure', deterministic, execute });
}

const calls = (count: number, argument: string): string => `Array.from({ length: ${count} }, (_, i) => f(${argument}))`;
const settleAll = (count: number): string => `(await Promise.allSettled(${calls(count, '0')})).length`;

async function cost(f: Tool, speculation: SpeculationLevel, source: string, meter: Meter): Promise<number> {
  await using repl = await createColdRepl({ tools: { f }, speculation });
  return await meter(() => repl.run(source).then(succeeded));
}

function growthOf({ what, usual, f, meter, source }: Workload): Promise<Figure[]> {
  return inTurn(OFF_AND_ON, async (level) => {
    const measure = (count: number): Promise<number> => cost(f, level, source(count), meter);
    // The large cells go first and warm the compilers up, since cold small ones would flatter the ratio.
    const large = await leastOf(2, () => measure(usual * 10));
    const small = median(await repeat(5, () => measure(usual)));
    return under(`${what}, ${level}`, large / small, LINEAR, 'times', `${round(large)} ms, ${round(small)} ms`);
  });
}

const IDENTICAL_CALLS: Workload = {
  what: '30,000 identical calls over 3,000',
  usual: 3000,
  f: answering,
  meter: hostCpuMsDuring,
  source: (count) => `(await Promise.all(${calls(count, '0')})).length`,
};

/** They differ only at the end, and V8 hashes a string this long by its length alone. */
const LONG_ARGUMENTS: Workload = {
  what: '2,000 20 KB arguments over 200',
  usual: 200,
  f: answering,
  meter: hostCpuMsDuring,
  source: (count) => `(await Promise.all(${calls(count, 'String(i).padStart(20_000, "x")')})).length`,
};

const SHARED_FAILURES: Workload = {
  what: '10,000 shared failures over 1,000',
  usual: 1000,
  f: failing(true),
  meter: hostCpuMsDuring,
  source: settleAll,
};

/** The sandbox keeps track of the rejections that have no handler yet, so its time counts too. */
const LATE_CATCHES: Workload = {
  what: '10,000 late catches over 1,000',
  usual: 1000,
  f: failing(false),
  meter: cpuMsDuring,
  source: (count) => `{
    const all = ${calls(count, '0')};
    await f(1).catch(() => {});
    for (const one of all) await one.catch(() => {});
  }`,
};

/** Identical calls to a deterministic tool share an execution. If it fails, they must not then run in series. */
function failuresInSeries(): Promise<Figure[]> {
  return inTurn([20, 200], async (count) => {
    const [plain, shared] = await inTurn([false, true], (deterministic) =>
      cost(failing(deterministic, 50), 'off', settleAll(count), elapsedMs),
    );
    const detail = `${round(shared!)} ms, ${round(plain!)} ms`;
    return under(`${count} slow failures, shared over not`, shared! / plain!, 3, 'times', detail);
  });
}

async function writeCpuMs(toolCount: number, replCount: number, speculation: SpeculationLevel): Promise<number> {
  const reads = Array.from({ length: toolCount }, (_, n) => [`read${n}`, tool({ effect: 'read', execute: () => n })]);
  const tools = { ...Object.fromEntries(reads), save: tool({ execute() {} }) };
  const repls = await repeat(replCount, () => createColdRepl({ tools, speculation }));
  const write = (): Promise<unknown> => repls[0]!.run('for (let i = 0; i < 300; i++) await save(i);').then(succeeded);
  const cpuMs = await leastOf(4, () => hostCpuMsDuring(write));
  await Promise.all(repls.map((repl) => repl.dispose()));
  return cpuMs;
}

async function writesAmongMany(level: SpeculationLevel): Promise<Figure[]> {
  const usual = await writeCpuMs(50, 10, level);
  const manyRepls = await writeCpuMs(50, 100, level);
  const manyOfBoth = await writeCpuMs(500, 100, level);
  const ratio = (what: string, large: number, small: number, bound: number): Figure =>
    under(`${what}, ${level}`, large / small, bound, 'times', `${round(large)} ms, ${round(small)} ms`);
  return [
    ratio('writes, 100 REPLs over 10', manyRepls, usual, LINEAR),
    ratio('writes, 500 tools over 50', manyOfBoth, manyRepls, 2),
  ];
}

const measurement = (name: string, measure: () => Promise<Figure[]>): Measurement => ({
  name,
  measure: () => withSandboxOpen(measure),
});

export const growth: Measurement[] = [
  measurement('same-calls', () => growthOf(IDENTICAL_CALLS)),
  measurement('long-args', () => growthOf(LONG_ARGUMENTS)),
  measurement('failures', async () => [
    ...(await growthOf(SHARED_FAILURES)),
    ...(await growthOf(LATE_CATCHES)),
    ...(await failuresInSeries()),
  ]),
  measurement('many-tools', async () => (await inTurn(OFF_AND_ON, writesAmongMany)).flat()),
];
