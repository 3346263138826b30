// Plays each recorded run back at every level. A reply takes as long as it did live, however many others are under
// way, so a replay shows the gain on a server with room to spare.
import { setTimeout } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { LanguageName, SpeculationLevel } from '../../../src/index.js';
import { type ModelReply, type ModelServer, serveModel } from '../../../test/support/model-server.js';
import { clientFor } from '../client.js';
import { type Collector, type Outcome, runTask } from '../run.js';
import type { Task } from '../tasks/task.js';
import { type Exchange, keyOf, readRecording } from './recording.js';

export interface Replay {
  tasks: readonly Task[];
  levels: readonly SpeculationLevel[];
  file: string;
  /** Replays at once. */
  jobs: number;
}

async function play({ deltas, endMs, usage, reason, error }: Omit<Exchange, 'key'>, reply: ModelReply): Promise<void> {
  const start = performance.now();
  async function until(ms: number): Promise<void> {
    const wait = start + ms - performance.now();
    if (wait > 0) await setTimeout(wait, undefined, { signal: reply.signal });
  }
  for (const [ms, text] of deltas) {
    await until(ms);
    reply.write(text);
  }
  await until(endMs);
  if (reason) reply.end(usage, reason);
  else reply.fail(400, error ?? 'The stream broke off');
}

/** A server that gives one run's recorded replies, each at its own pace, and counts the requests that it has none for. */
export async function serveRecording(exchanges: Exchange[]): Promise<ModelServer & { unrecorded(): number }> {
  const unused = new Set(exchanges);
  const medianMs = exchanges.map(({ endMs }) => endMs).sort((a, b) => a - b)[exchanges.length >> 1] ?? 0;
  let unrecorded = 0;
  const server = await serveModel((request, reply) => {
    const key = keyOf(request);
    const matches = exchanges.filter((exchange) => exchange.key === key);
    const exchange = matches.find((match) => unused.has(match)) ?? matches.at(-1);
    if (exchange) {
      unused.delete(exchange);
      return play(exchange, reply);
    }
    // Most likely a guess that the live run never made. It takes a typical time, unless it is retracted first.
    unrecorded++;
    return play({ deltas: [], endMs: medianMs, error: 'This request is not in the recording' }, reply);
  });
  return { ...server, unrecorded: () => unrecorded };
}

async function replayRun(
  task: Task,
  exchanges: Exchange[],
  level: SpeculationLevel,
  language: LanguageName | undefined,
): Promise<Outcome & { unrecorded: number }> {
  const server = await serveRecording(exchanges);
  const outcome = await runTask(task, {
    client: clientFor(server),
    model: 'replay',
    language,
    speculation: level,
  }).finally(server.close);
  return { ...outcome, unrecorded: server.unrecorded() };
}

export async function replay({ tasks, levels, file, jobs }: Replay, collector: Collector): Promise<void> {
  const recorded = readRecording(file).flatMap((entry) => {
    const task = tasks.find(({ id }) => id === entry.run.task);
    return task ? [{ ...entry, task }] : [];
  });
  if (recorded.length === 0)
    throw new Error(`${file} has no run of these tasks. Give the --data or --seed that it was recorded with.`);
  collector.expect(recorded.length * levels.length);
  await new PQueue({ concurrency: jobs }).addAll(
    recorded.flatMap(({ run: { scenario, style, language }, exchanges, task }, repeat) =>
      levels.map((level) => async () => {
        collector.add({
          scenario,
          style,
          level,
          task: task.id,
          repeat,
          ...(await replayRun(task, exchanges, level, language)),
        });
      }),
    ),
  );
}
