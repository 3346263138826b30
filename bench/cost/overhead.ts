// What speculation adds to cells that it cannot help.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageName, Repl } from 'sptc';
import { createColdRepl, echo, succeeded } from '../harness/cells.js';
import { elapsedMs, mean, median, repeat } from '../harness/numbers.js';
import { stream } from '../harness/stream.js';
import { round, under, type Figure, type Measurement } from './measurement.js';

const NO_CALL = 'const words = "a b c d".split(" ");\nconsole.log(words.map((word) => word.toUpperCase()));';
const ONE_CALL = 'const prompt = ["a", "b"].join(" ");\nawait ask(prompt)';
const CHAIN = 'let n = 0;\nfor (let i = 0; i < 500; i++) n = (await ask(n)) + 1;';

/** How long a cell's caller waits once it has the whole source. */
type Timing = (repl: Repl, source: string) => Promise<number>;

const whole: Timing = (repl, source) => elapsedMs(() => repl.run(source).then(succeeded));

const streamed: Timing = async (repl, source) => {
  const cell = repl.cell();
  await stream(source, (delta) => cell.write(delta), { chars: 4, ms: 2 });
  return elapsedMs(() => cell.run().then(succeeded));
};

/** A language, and how much a short cell of it may be slowed. */
interface Allowance {
  language: LanguageName;
  slackMs: number;
}

const JAVASCRIPT: Allowance = { language: 'javascript', slackMs: 2 };

async function againstOff(
  what: string,
  source: string,
  timing: Timing,
  rounds: number,
  { language, slackMs }: Allowance,
): Promise<Figure> {
  await using off = await createColdRepl({ language, tools: { ask: echo(5) }, speculation: 'off' });
  await using balanced = await createColdRepl({ language, tools: { ask: echo(5) } });
  const time = (repl: Repl): Promise<number> => sleep(10).then(() => timing(repl, source));
  // The two sides take turns, so drift falls on both.
  const pairs = await repeat(rounds, async () => ({ off: await time(off), on: await time(balanced) }));
  const offMs = median(pairs.map((pair) => pair.off));
  const onMs = median(pairs.map((pair) => pair.on));
  return {
    what,
    measured: `${round(onMs)} ms (off ${round(offMs)})`,
    target: `within 3% or ${slackMs} ms of off`,
    passed: onMs - offMs <= Math.max(slackMs, offMs * 0.03),
  };
}

export async function cannotGain(noCall: string, oneCall: string, allowance: Allowance): Promise<Figure[]> {
  return [
    await againstOff('no call, streamed', noCall, streamed, 25, allowance),
    await againstOff('no call, whole', noCall, whole, 50, allowance),
    await againstOff('one call, streamed', oneCall, streamed, 25, allowance),
    await againstOff('one call, whole', oneCall, whole, 50, allowance),
  ];
}

export async function dependentCalls(chain: string, allowance: Allowance): Promise<Figure[]> {
  return [await againstOff('500 dependent 5 ms calls', chain, whole, 3, allowance)];
}

async function untouchedState(what: string, fill: (repl: Repl) => Promise<unknown>): Promise<Figure> {
  await using empty = await createColdRepl({ tools: { ask: echo(5) } });
  await using full = await createColdRepl({ tools: { ask: echo(5) } });
  await fill(full);
  // One after the other, so that work in the background for the large state cannot slow the baseline too.
  const cells = (repl: Repl): Promise<number[]> => repeat(20, () => sleep(100).then(() => streamed(repl, ONE_CALL)));
  const withState = await cells(full);
  await full.dispose();
  const added = mean(withState) - mean(await cells(empty));
  return under(`${what} untouched, mean added`, added, 10, 'ms', `slowest cell ${round(Math.max(...withState))}`);
}

const MANY_OBJECTS = 'const rows = Array.from({ length: 500_000 }, (_, id) => ({ id, text: `row ${id}` }));';

export const overhead: Measurement[] = [
  { name: 'no-gain', measure: () => cannotGain(NO_CALL, ONE_CALL, JAVASCRIPT) },
  { name: 'chain', measure: () => dependentCalls(CHAIN, JAVASCRIPT) },
  {
    name: 'large-state',
    measure: async () => [
      await untouchedState('a 50 MB string', (repl) => repl.set('text', 'word '.repeat(10_000_000))),
      await untouchedState('500,000 objects', (repl) => repl.run(MANY_OBJECTS).then(succeeded)),
    ],
  },
];
