// Runs the scenarios. A trial is one style at one level: `concurrency` runs on an engine of their own. Trials mostly
// wait, so several go on at once without meeting.
import { setTimeout } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { LanguageName, SpeculationLevel } from '../../../src/index.js';
import { CALLS_AT_ONCE, type Collector, type Run, runTask } from '../run.js';
import { clientFor } from '../client.js';
import { parseQuestion } from '../tasks/query.js';
import type { Task } from '../tasks/task.js';
import { limits } from './limit.js';
import { plan } from './plan.js';
import { type Scenario, START_GAP_MS } from './scenarios.js';
import { type Script, startEngine } from './serve.js';
import { trajectory } from './styles.js';
import { createSubModel } from './sub-model.js';

export interface Simulation {
  /** Each must have a question that `parseQuestion` reads. */
  tasks: readonly Task[];
  scenarios: readonly Scenario[];
  styles: readonly string[];
  language?: LanguageName;
  /** Trials at once. */
  jobs: number;
}

/** Trials are meant not to meet, and starting a Python keeps a core busy. */
const PYTHON_TRIAL_GAP_MS = 2500;

/** Runs that share an engine, at any level. */
interface Group {
  scenario: Scenario;
  style: string;
  runs: { task: Task; repeat: number; script: Script; limitMs: number }[];
}

async function prepare(
  scenario: Scenario,
  style: string,
  tasks: Task[],
  firstRepeat: number,
  language?: LanguageName,
): Promise<Group> {
  const runs = tasks.map((task, index) => {
    const repeat = firstRepeat + index;
    const script = {
      language,
      turns: trajectory(style, parseQuestion(task.question)!, language),
      subModel: createSubModel(task.rows, repeat),
    };
    return { task, repeat, script };
  });
  const plans = await Promise.all(runs.map(({ task, script }) => plan(script, task.context, scenario.temperature)));
  const times = await limits(plans, scenario.engine, CALLS_AT_ONCE, START_GAP_MS);
  return { scenario, style, runs: runs.map((run, index) => ({ ...run, limitMs: times[index]! })) };
}

/** The tasks take turns, and each style goes on from where the last one stopped. */
async function prepareAll({ tasks, scenarios, styles, language }: Simulation): Promise<Group[]> {
  const groups: Group[] = [];
  for (const scenario of scenarios) {
    const { size, repeats, concurrency } = scenario;
    const fitting = tasks.filter((task) => task.size === size);
    let used = 0;
    for (const style of fitting.length > 0 ? styles : []) {
      for (let repeat = 0; repeat < repeats; repeat++) {
        const next = Array.from({ length: concurrency }, () => fitting[used++ % fitting.length]!);
        groups.push(await prepare(scenario, style, next, repeat * concurrency, language));
      }
    }
  }
  return groups;
}

async function trial({ scenario, style, runs }: Group, level: SpeculationLevel): Promise<Run[]> {
  const open = startEngine(scenario.engine);
  const { temperature, maxInFlight } = scenario;
  return Promise.all(
    runs.map(async ({ task, repeat, script, limitMs }, index) => {
      const server = await open(script);
      await setTimeout(index * START_GAP_MS);
      const options = {
        client: clientFor(server),
        model: 'root',
        subModel: 'sub',
        temperature,
        language: script.language,
      };
      const outcome = await runTask(task, { ...options, speculation: { level, maxInFlight } }).finally(server.close);
      return { scenario: scenario.name, style, level, task: task.id, repeat, limitMs, ...outcome };
    }),
  );
}

/** Starts the sandbox processes and compiles the code, which a long-lived host does once. */
async function warmUp(group: Group): Promise<void> {
  const engine = {
    ...group.scenario.engine,
    firstTokenMs: 0,
    tokensPerSecond: 1000,
    subTokensPerSecond: 1e6,
    batchSize: 64,
  };
  await trial({ ...group, scenario: { ...group.scenario, engine }, runs: group.runs.slice(0, 1) }, 'balanced');
}

export async function simulate(simulation: Simulation, collector: Collector): Promise<void> {
  const groups = await prepareAll(simulation);
  if (!groups[0]) throw new Error('No task has the size that these scenarios need');
  collector.expect(groups.reduce((sum, { scenario, runs }) => sum + scenario.levels.length * runs.length, 0));
  await warmUp(groups[0]);
  const interval = simulation.language === 'python' ? PYTHON_TRIAL_GAP_MS : START_GAP_MS;
  const queue = new PQueue({ concurrency: simulation.jobs, interval, intervalCap: 1 });
  await queue.addAll(
    groups.flatMap((group) =>
      group.scenario.levels.map((level) => async () => (await trial(group, level)).forEach(collector.add)),
    ),
  );
}
