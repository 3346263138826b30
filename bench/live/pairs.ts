// Runs each task at both levels, one run at a time, since two would share the server.
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, type AskOptions } from '../../src/agent/index.js';
import type { SpeculationLevel, Tracer } from '../../src/index.js';
import { codingTools } from '../../src/tools/index.js';
import { type Exchange, type Recorded, recordingClient, VERSION } from '../oolong/live/recording.js';
import { type Run, runTask } from '../oolong/run.js';
import type { Files, LiveTask } from './tasks.js';
import { routed, type Writer } from './writers.js';

export interface LiveRun extends Run {
  cells: number;
  /** The cells that called a `pure` or `read` tool. No other cell has anything that could start early. */
  cellsWithGain: number;
}

export interface Pair {
  off: LiveRun;
  on: LiveRun;
}

export interface Settings {
  /** Its client takes the sub-calls. */
  agent: AskOptions;
  writer: Writer;
  /** The level that is compared with `off`. */
  level: SpeculationLevel;
  repeats: number;
  /** The file to which each run's streams are added. */
  record?: string;
}

/** Until llama.cpp has noticed a cancellation, it gives the next request another slot, whose cache is cold. */
const RELEASE_MS = 500;

function cellCounter(): Tracer & { cells: Set<number>; withGain: Set<number> } {
  const [cells, withGain] = [new Set<number>(), new Set<number>()];
  const attach: Tracer['attach'] = (repl, parent) => {
    if (parent) return;
    repl.on('cell', ({ type, cell }) => type === 'started' && cells.add(cell));
    repl.on('call', ({ type, cell, tool }) => {
      if (type === 'requested' && repl.tools[tool]?.effect !== 'write') withGain.add(cell!);
    });
  };
  return { cells, withGain, attach };
}

/** Each run has a new copy of its project. */
async function inProject<Result>(
  { files }: LiveTask,
  work: (tools: AskOptions['tools'], has: (files: Files) => boolean) => Promise<Result>,
): Promise<Result> {
  const root = mkdtempSync(join(tmpdir(), 'sptc-live-'));
  const read = (name: string): string | false => existsSync(join(root, name)) && readFileSync(join(root, name), 'utf8');
  try {
    for (const [name, text] of Object.entries(files ?? {})) writeFileSync(join(root, name), text);
    return await work(files && codingTools({ root }), (wanted) =>
      Object.entries(wanted).every(([name, text]) => read(name) === text),
    );
  } finally {
    rmSync(root, { recursive: true });
  }
}

/** Has the server read the first prompt, and stops at its first word. Otherwise the first run alone would pay for that. */
async function warmUp(task: LiveTask, { agent, writer }: Settings): Promise<void> {
  const { client, close } = await writer.open(task, 0);
  const begun = new AbortController();
  await inProject(task, (tools) =>
    ask(task.question, {
      ...agent,
      client,
      tools,
      language: task.language,
      context: task.context,
      signal: begun.signal,
      onEvent: (event) => event.type === 'stats' && event.stats.outputTokens > 0 && begun.abort(),
    }),
  )
    .catch((error) => begun.signal.aborted || Promise.reject(error))
    .finally(close);
  await sleep(RELEASE_MS);
}

async function measure(task: LiveTask, level: SpeculationLevel, repeat: number, settings: Settings): Promise<LiveRun> {
  const { agent, writer, record } = settings;
  const { language, wanted } = task;
  const turns = await writer.open(task, repeat);
  const exchanges = new Set<Exchange>();
  const client = routed(recordingClient(turns.client, exchanges), agent.client);
  const counter = cellCounter();
  const outcome = await inProject(task, async (tools, has) => {
    const outcome = await runTask(task, { ...agent, client, tools, language, speculation: level, trace: counter });
    return wanted ? { ...outcome, score: Number(has(wanted)) } : outcome;
  }).finally(turns.close);

  const run = { scenario: writer.label, style: task.name, task: task.id, language, level, repeat, ...outcome };
  const recorded: Recorded = { version: VERSION, run, exchanges: [...exchanges] };
  if (record) appendFileSync(record, `${JSON.stringify(recorded)}\n`);
  return { ...run, cells: counter.cells.size, cellsWithGain: counter.withGain.size };
}

/** The level that goes first alternates, so that neither a drift nor the server's caches favour one. */
export async function* runPairs(tasks: LiveTask[], settings: Settings): AsyncIterable<Pair> {
  for (const [index, task] of tasks.entries()) {
    if (settings.writer.onServer) await warmUp(task, settings);
    for (let repeat = 0; repeat < settings.repeats; repeat++) {
      const at = (level: SpeculationLevel): Promise<LiveRun> => measure(task, level, repeat, settings);
      yield (index + repeat) % 2 === 0
        ? { off: await at('off'), on: await at(settings.level) }
        : { on: await at(settings.level), off: await at('off') };
    }
  }
}
