// What it costs to follow a cell while it streams.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool, type LanguageName } from 'sptc';
import { createColdRepl, echo, streamCell, succeeded, withSandboxOpen } from '../harness/cells.js';
import { inTurn, mean, median, repeat } from '../harness/numbers.js';
import { stream } from '../harness/stream.js';
import { round, under, type Figure, type Measurement } from './measurement.js';
import { cpuMsDuring } from './usage.js';

const SHAPES = {
  'as statements': (body: string) => body,
  'as one function': (body: string) => `await (async () => {\n${body}})();`,
};

/** About `chars` of ordinary statements, with a call to `ask` after every `callEvery` pairs of them. */
function statements(chars: number, callEvery: number): string {
  let source = 'let total = 0;\n';
  for (let n = 0; source.length < chars; n++) {
    source += `const row${n} = { id: ${n}, tags: ["a", "b"].map((tag) => tag + ${n}) };\n`;
    source += `if (row${n}.id % 2 === 0) total += row${n}.tags.length;\n`;
    if (n % callEvery === 0) source += `const reply${n} = await ask(row${n}.id);\n`;
  }
  return source;
}

async function writeCost(): Promise<Figure[]> {
  await using repl = await createColdRepl({ tools: { ask: echo(20) } });
  const cell = repl.cell();
  const micros: number[] = [];
  const timedWrite = (delta: string): void => {
    const start = performance.now();
    cell.write(delta);
    micros.push((performance.now() - start) * 1000);
  };
  await stream(statements(8000, 4), timedWrite, { chars: 4, ms: 1 });
  succeeded(await cell.run());
  return [under('cell.write, mean per delta', mean(micros), 50, 'µs', `median ${round(median(micros))}`)];
}

/** The source's nth call to `ask` must have n as its argument. */
export async function launchDelay(
  language: LanguageName,
  shape: string,
  source: string,
  boundMs: number,
): Promise<Figure> {
  const closedAt: number[] = [];
  const startedAt: number[] = [];
  const ask = tool({
    effect: 'pure',
    execute(id: number) {
      startedAt[id] ??= performance.now();
      return sleep(20, id);
    },
  });
  await using repl = await createColdRepl({ language, tools: { ask }, variables: { notes: ['a small', 'state'] } });
  const closings = [...source.matchAll(/ask\(.*?\)/g)].map((match) => match.index + match[0].length);
  const cell = repl.cell();
  let written = 0;
  const write = (delta: string): void => {
    written += delta.length;
    if (written >= (closings[closedAt.length] ?? Infinity)) closedAt.push(performance.now());
    cell.write(delta);
  };
  await stream(source, write, { chars: 4, ms: 5 });
  succeeded(await cell.run());
  const delays = closedAt.map((time, id) => startedAt[id]! - time);
  return under(`")" to launch, ${shape}, median`, median(delays), boundMs, 'ms', `worst ${round(Math.max(...delays))}`);
}

async function scaling([shape, wrap]: [string, (body: string) => string]): Promise<Figure> {
  const cpuMsFor = async (chars: number): Promise<number> => {
    await using repl = await createColdRepl({ tools: { ask: echo(20) } });
    const source = wrap(statements(chars, 16));
    return await cpuMsDuring(() => streamCell(repl, source, { chars: 20, ms: 1 }));
  };
  // The first small cell warms the compilers up, which would otherwise flatter the ratio.
  const small = mean((await repeat(3, () => cpuMsFor(20_000))).slice(1));
  const large = await cpuMsFor(200_000);
  return under(
    `CPU for 200 KB over 20 KB, ${shape}`,
    large / small,
    15,
    'times',
    `${round(large)} ms, ${round(small)} ms`,
  );
}

function forEachShape(measure: typeof scaling): () => Promise<Figure[]> {
  return () => inTurn(Object.entries(SHAPES), measure);
}

export const streaming: Measurement[] = [
  { name: 'write', measure: writeCost },
  {
    name: 'launch',
    measure: forEachShape(([shape, wrap]) => launchDelay('javascript', shape, wrap(statements(3900, 1)), 5)),
  },
  { name: 'long-cell', measure: () => withSandboxOpen(forEachShape(scaling)) },
];
