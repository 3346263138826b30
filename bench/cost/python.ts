// The costs of Python cells. The methods are those of JavaScript, with Python's sources and targets.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Repl } from 'sptc';
import { startPlainPython } from '../../test/support/plain-python.js';
import { pythonVersion } from '../../test/support/python-link.js';
import { createColdRepl, echo, succeeded, withSandboxOpen } from '../harness/cells.js';
import { elapsedMs, median, repeat } from '../harness/numbers.js';
import { compareAll, type Script, type Timed } from './computation.js';
import { round, under, type Figure, type Measurement } from './measurement.js';
import { cannotGain, dependentCalls } from './overhead.js';
import { racing } from './scale.js';
import { launchDelay } from './streaming.js';

const language = 'python';
const ALLOWANCE = { language, slackMs: 5 } as const;
/** Long enough for the sandbox processes to finish starting their spare interpreters. */
const SPARE_MS = 3000;

const NO_CALL = 'words = "a b c d".split(" ")\nprint([word.upper() for word in words])';
const ONE_CALL = 'prompt = " ".join(["a", "b"])\nask(prompt)';
const CHAIN = 'n = 0\nfor i in range(500):\n    n = ask(n) + 1';
const LOOP = 'replies = []\nfor i in range(12):\n    replies.append(ask(i))\nlen(replies)';

const SOURCES = {
  'arithmetic on top-level variables': `
digest = 0
for i in range(1_500_000):
    digest = (digest * 31 + i) % 1000003
digest`,
  'calls to top-level functions': `
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
fibonacci(30)`,
  'strings, regexes and a Counter': `
import re
from collections import Counter
lines = [f"user{i % 977} bought item{i % 313}" for i in range(150_000)]
len(Counter(word for line in lines for word in re.split(r"\\s+", line)))`,
  'building and sorting objects': `
class Row:
    def __init__(self, id):
        self.id, self.score = id, id * 7919 % 10007
rows = sorted((Row(id) for id in range(300_000)), key=lambda row: row.score)
sum(row.score for row in rows if row.id % 3 == 0)`,
  'JSON, there and back': `
import json
records = [{"id": i, "name": f"row {i}", "tags": ["a", "b"], "score": i / 7} for i in range(80_000)]
len(json.loads(json.dumps(records)))`,
};

const SCRIPTS: Script[] = Object.entries(SOURCES).map(([what, source]) => ({ what, source, bound: 3 }));

async function inPython3(source: string): Promise<Timed> {
  using python = startPlainPython();
  const { value, computeMs } = await (await python.open()).run(source);
  return { value, ms: computeMs };
}

/** About 4 KB of ordinary statements, with a call after every few. */
function statements(): string {
  let source = 'total = 0\n';
  for (let n = 0; source.length < 3900; n++) {
    source += `row${n} = {"id": ${n}, "tags": [tag + "${n}" for tag in ["a", "b"]]}\n`;
    source += `if row${n}["id"] % 2 == 0:\n    total += len(row${n}["tags"])\n`;
    source += `reply${n} = ask(row${n}["id"])\n`;
  }
  return source;
}

async function launch(): Promise<Figure[]> {
  const inABlock = `try:\n${statements().replace(/^(?=.)/gm, '    ')}finally:\n    pass`;
  return [
    await launchDelay(language, 'as statements', statements(), 25),
    await launchDelay(language, 'in one block', inABlock, 25),
  ];
}

interface Start {
  repl: Repl;
  createMs: number;
  cellMs: number;
}

async function start(): Promise<Start> {
  let repl!: Repl;
  const createMs = await elapsedMs(async () => (repl = await createColdRepl({ language, tools: { ask: echo(5) } })));
  return { repl, createMs, cellMs: await elapsedMs(() => repl.run('1').then(succeeded)) };
}

function startFigure(what: string, starts: Start[], boundMs: number): Figure {
  const detail = `its first cell ${round(median(starts.map(({ cellMs }) => cellMs)))}`;
  return under(`createRepl, ${what}`, median(starts.map(({ createMs }) => createMs)), boundMs, 'ms', detail);
}

/** This starts new sandbox processes each time, unless another REPL is open. */
async function startAndEnd(): Promise<Start> {
  const started = await start();
  await sleep(SPARE_MS);
  await started.repl.dispose();
  await sleep(500);
  return started;
}

async function creation(): Promise<Figure[]> {
  const emptyCache = (process.env.XDG_CACHE_HOME = mkdtempSync(join(tmpdir(), 'sptc-bench-')));
  try {
    const first = await startAndEnd();
    const cached = await repeat(3, startAndEnd);
    const warm = await withSandboxOpen(() => sleep(SPARE_MS).then(() => repeat(3, startAndEnd)), language);
    return [
      startFigure('the first time', [first], 6000),
      startFigure('from a cached image', cached, 1000),
      startFigure('from a warm spare', warm, 250),
    ];
  } finally {
    rmSync(emptyCache, { recursive: true });
  }
}

const MEASURES: Record<string, Measurement['measure']> = {
  create: creation,
  launch: () => withSandboxOpen(launch, language),
  'no-gain': () => cannotGain(NO_CALL, ONE_CALL, ALLOWANCE),
  chain: () => dependentCalls(CHAIN, ALLOWANCE),
  computation: () => compareAll(SCRIPTS, { language, name: pythonVersion() ?? 'python3', run: inPython3 }),
  racing: () => racing({ language, count: 16, source: LOOP, restMs: SPARE_MS, share: 0.75, boundMb: 220 }),
};

export const python: Measurement[] = Object.entries(MEASURES).map(([name, measure]) => {
  return { name: `py-${name}`, language, measure };
});
