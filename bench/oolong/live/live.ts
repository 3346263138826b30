// Runs every task on a real endpoint. Levels take turns and never share the server, or one would slow the other.
import { appendFileSync, readFileSync, truncateSync } from 'node:fs';
import PQueue from 'p-queue';
import type { ChatClient } from '../../../src/agent/index.js';
import type { LanguageName, SpeculationLevel } from '../../../src/index.js';
import { type Collector, type Run, runTask } from '../run.js';
import type { Task } from '../tasks/task.js';
import { type Exchange, readRecording, type Recorded, recordingClient, VERSION } from './recording.js';

export interface Live {
  tasks: readonly Task[];
  levels: readonly SpeculationLevel[];
  language?: LanguageName;
  client: ChatClient;
  model: string;
  subModel: string;
  temperature: number;
  repeats: number;
  concurrency: number;
  /** The recording. Runs that it already holds are not made again. */
  file: string;
}

const nameOf = ({ scenario, level, task, repeat }: Pick<Run, 'scenario' | 'level' | 'task' | 'repeat'>): string =>
  JSON.stringify([scenario, level, task, repeat]);

/** Creates the file if need be, and drops a last line whose writing was interrupted. */
function resume(file: string): Map<string, Run> {
  appendFileSync(file, '');
  const bytes = readFileSync(file);
  const end = bytes.lastIndexOf('\n') + 1;
  if (bytes.subarray(end).toString().startsWith(`{"version":${VERSION},"run":`)) truncateSync(file, end);
  return new Map(readRecording(file).map(({ run }) => [nameOf(run), run]));
}

export async function runLive(live: Live, collector: Collector): Promise<void> {
  const { tasks, levels, language, model, subModel, temperature, repeats, concurrency, file } = live;
  const writer = language === 'python' ? `${model} in Python` : model;
  const scenario = `${writer} with ${subModel}, temperature ${temperature}, ${concurrency} at once`;
  const finished = resume(file);
  collector.expect(tasks.length * levels.length * repeats);

  async function runOne(task: Task, level: SpeculationLevel, repeat: number): Promise<Run> {
    const identity = { scenario, style: `${task.family} ${task.size}`, level, task: task.id, repeat, language };
    const earlier = finished.get(nameOf(identity));
    if (earlier) return earlier;
    const exchanges = new Set<Exchange>();
    const client = recordingClient(live.client, exchanges);
    const run = {
      ...identity,
      ...(await runTask(task, { client, model, subModel, temperature, language, speculation: level })),
    };
    appendFileSync(
      file,
      `${JSON.stringify({ version: VERSION, run, exchanges: [...exchanges] } satisfies Recorded)}\n`,
    );
    return run;
  }

  const queue = new PQueue({ concurrency });
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const level of levels) {
      await queue
        .addAll(tasks.map((task) => async () => collector.add(await runOne(task, level, repeat))))
        .finally(() => queue.clear());
    }
  }
}
