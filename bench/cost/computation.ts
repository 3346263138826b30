// Computation in the real REPL, against the same source as a top-level script in a fresh Node.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { LanguageName } from 'sptc';
import { createColdRepl, echo, succeeded, withSandboxOpen } from '../harness/cells.js';
import { elapsedMs, inTurn, median, repeat } from '../harness/numbers.js';
import { round, under, type Figure, type Measurement } from './measurement.js';

export interface Script {
  what: string;
  /** How many times as long as its baseline it may take. */
  bound: number;
  source: string;
}

const SCRIPTS: Script[] = [
  {
    what: 'arithmetic on top-level variables',
    bound: 1.3,
    source: `
      let hash = 0;
      const modulus = 1000003;
      for (let i = 0; i < 4e7; i++) hash = (hash * 31 + i) % modulus;
      hash;`,
  },
  {
    what: 'calls to top-level functions',
    bound: 1.3,
    source: `
      function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
      fibonacci(36);`,
  },
  {
    what: 'strings, regexes and a Map',
    bound: 1.3,
    source: `
      const lines = [];
      for (let i = 0; i < 2e5; i++) lines.push("user" + (i % 977) + " bought item" + (i % 313));
      const counts = new Map();
      for (const line of lines) for (const word of line.split(/\\s+/)) counts.set(word, (counts.get(word) ?? 0) + 1);
      counts.size;`,
  },
  {
    what: 'building and sorting objects',
    bound: 1.3,
    source: `
      class Row { constructor(id) { this.id = id; this.score = (id * 7919) % 10007; } }
      const rows = Array.from({ length: 4e5 }, (_, id) => new Row(id));
      rows.sort((a, b) => a.score - b.score);
      rows.filter((row) => row.id % 3 === 0).reduce((sum, row) => sum + row.score, 0);`,
  },
  {
    what: 'closures made in a hot loop',
    bound: 2,
    source: `
      const adder = (n) => (x) => x + n;
      const compose = (f, g) => (x) => g(f(x));
      const recent = [];
      let total = 0;
      for (let i = 0; i < 3e6; i++) {
        const step = (recent[i % 64] = compose(adder(i), adder(1)));
        total = (total + [1, 2, 3].map((x) => step(x) + i)[1]) % 1000003;
      }
      total;`,
  },
];

const BASELINE = `
  const start = performance.now();
  const value = require('node:vm').runInThisContext(process.argv[1]);
  console.log(JSON.stringify({ value, ms: performance.now() - start }));`;

export interface Timed {
  value: unknown;
  ms: number;
}

/** What a language's scripts are timed against. */
interface Baseline {
  language: LanguageName;
  name: string;
  run(source: string): Promise<Timed>;
}

async function inNode(source: string): Promise<Timed> {
  const { stdout } = await promisify(execFile)(process.execPath, ['--eval', `{${BASELINE}}`, source]);
  return JSON.parse(stdout);
}

async function inRepl(language: LanguageName, source: string): Promise<Timed> {
  // With a tool that could run early, so that a shadow has its usual reason to exist.
  await using repl = await createColdRepl({ language, tools: { ask: echo(5) } });
  let value: unknown;
  const ms = await elapsedMs(async () => ({ value } = succeeded(await repl.run(source))));
  return { value, ms };
}

async function compare({ what, bound, source }: Script, { language, name, run }: Baseline): Promise<Figure> {
  const pairs = await repeat(3, async () => ({ plain: await run(source), repl: await inRepl(language, source) }));
  if (pairs.some(({ plain, repl }) => plain.value !== repl.value)) throw new Error(`${what}: the values differ`);
  const plainMs = median(pairs.map(({ plain }) => plain.ms));
  const replMs = median(pairs.map(({ repl }) => repl.ms));
  return under(what, replMs / plainMs, bound, 'times', `${round(replMs)} ms, ${name} ${round(plainMs)}`);
}

export function compareAll(scripts: Script[], baseline: Baseline): Promise<Figure[]> {
  return withSandboxOpen(() => inTurn(scripts, (script) => compare(script, baseline)), baseline.language);
}

export const computation: Measurement = {
  name: 'computation',
  measure: () => compareAll(SCRIPTS, { language: 'javascript', name: 'Node', run: inNode }),
};
