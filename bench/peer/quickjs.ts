// sptc beside @langchain/quickjs, on the same JavaScript programs.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool as peerTool } from '@langchain/core/tools';
import { ReplSession } from '@langchain/quickjs';
import { z } from 'zod';
import { createRepl, tool } from 'sptc';
import { streamCell } from '../harness/cells.js';
import { table } from '../harness/command.js';
import { elapsedMs, geometricMean } from '../harness/numbers.js';
import { stream } from '../harness/stream.js';
import { FIRST_TOKEN_MS } from '../programs/race.js';
import type { Workload } from './workloads.js';

const PEER_TIMEOUT_MS = 60_000;

const llm = {
  schema: z.object({ prompt: z.string() }),
  execute: ({ prompt }: { prompt: string }) => sleep(500, `reply to <${prompt}>`),
};
const search = {
  schema: z.object({ query: z.string() }),
  execute: ({ query }: { query: string }) => sleep(300, JSON.stringify([1, 2, 3, 4].map((n) => `${query} ${n}`))),
};

interface Run {
  ms: number;
  value: unknown;
}

async function timed(work: () => Promise<{ value?: unknown }>): Promise<Run> {
  await sleep(FIRST_TOKEN_MS);
  let value: unknown;
  const ms = await elapsedMs(async () => ({ value } = await work()));
  return { ms, value };
}

/** The peer takes a whole program, so it starts when the stream ends. */
async function inPeer(source: string): Promise<Run> {
  const tools = [
    peerTool(llm.execute, { name: 'llm', schema: llm.schema }),
    peerTool(search.execute, { name: 'search', schema: search.schema }),
  ];
  const session = new ReplSession('benchmark', { tools });
  try {
    await session.eval('0', PEER_TIMEOUT_MS);
    return await timed(async () => {
      await stream(source, () => {});
      const result = await session.eval(source, PEER_TIMEOUT_MS);
      if (!result.ok) throw new Error(`The peer failed: ${result.error?.message}`);
      return result;
    });
  } finally {
    session.dispose();
  }
}

async function inSptc(source: string): Promise<Run> {
  const tools = {
    llm: tool({ effect: 'pure', inputSchema: llm.schema, execute: llm.execute }),
    search: tool({ effect: 'pure', inputSchema: search.schema, execute: search.execute }),
  };
  await using repl = await createRepl({ tools });
  await repl.run('0');
  return await timed(() => streamCell(repl, source));
}

const COLUMNS = {
  peerSequential: 'peer, sequential',
  peerParallel: 'peer, Promise.all',
  sptcSequential: 'sptc, sequential',
  sptcParallel: 'sptc, Promise.all',
};
type Times = Record<keyof typeof COLUMNS, number>;

async function compare({ name, sequential, parallel = sequential }: Workload): Promise<Times> {
  const runs = {
    peerSequential: await inPeer(sequential),
    peerParallel: await inPeer(parallel),
    sptcSequential: await inSptc(sequential),
    sptcParallel: await inSptc(parallel),
  };
  const values = new Set(Object.values(runs).map(({ value }) => value));
  if (values.size > 1 || values.has(undefined)) throw new Error(`${name}: the four runs gave different values`);
  return Object.fromEntries(Object.entries(runs).map(([column, { ms }]) => [column, ms])) as Times;
}

export async function besideQuickJs(workloads: Workload[], quiet: boolean): Promise<(Times & { name: string })[]> {
  const columns = Object.keys(COLUMNS) as (keyof Times)[];
  const print = quiet ? () => {} : table([-16, ...columns.map(() => 17)]);
  print('ms', ...Object.values(COLUMNS));
  const rows: (Times & { name: string })[] = [];
  for (const workload of workloads) {
    const times = await compare(workload);
    print(workload.name, ...columns.map((column) => times[column].toFixed(0)));
    rows.push({ name: workload.name, ...times });
  }
  print('geometric mean', ...columns.map((column) => geometricMean(rows.map((row) => row[column])).toFixed(0)));
  print();
  return rows;
}
