// npm run bench:oolong. Progress goes to standard error and the report to standard output.
import { connect } from '../../src/cli/ask/endpoint.js';
import { printable } from '../../src/cli/text.js';
import { type Flags, parseFlags } from './flags.js';
import { runLive } from './live/live.js';
import { replay } from './live/replay.js';
import { machine, writeDocs } from './report/docs.js';
import { scoreDifferences, sum, summarise } from './report/summary.js';
import { liveTables, simulatedTables } from './report/tables.js';
import { checkTargets } from './report/targets.js';
import { type Collector, LEVELS, type Run } from './run.js';
import { FULL, QUICK } from './simulated/scenarios.js';
import { simulate } from './simulated/simulate.js';
import { STYLES } from './simulated/styles.js';
import { generateTasks } from './tasks/generate.js';
import { loadTasks } from './tasks/load.js';
import { parseQuestion } from './tasks/query.js';
import type { Task } from './tasks/task.js';

interface Mode {
  run(collector: Collector): Promise<void>;
  /** `complete` is false after an interruption. */
  report(runs: Run[], complete: boolean): { tables: string; json: object };
}

function chooseTasks({ data, seed, tasks: names }: Flags): Task[] {
  const all = data === undefined ? generateTasks(seed) : loadTasks(data);
  const chosen = all.filter(({ id, family, size }) => names?.some((name) => [id, family, size].includes(name)) ?? true);
  if (chosen.length === 0) throw new Error(`No task has the id, family or size ${names?.join(' or ')}`);
  return chosen;
}

function simulatedMode(flags: Flags, all: Task[]): Mode {
  if (flags.model ?? flags.subModel) throw new Error('--model and --sub-model need --base-url');
  const tasks = all.filter(({ question }) => parseQuestion(question));
  if (tasks.length < all.length)
    console.error(`Left out ${all.length - tasks.length} tasks that the scripted root cannot answer.`);
  const { styles = STYLES, jobs } = flags;
  const scenarios = (flags.quick ? QUICK : FULL)
    .filter(({ name }) => flags.scenarios?.includes(name) ?? true)
    .map((scenario) => {
      const { levels, temperature, repeats, concurrency } = { ...scenario, ...flags };
      const shared = scenario.kind === 'unloaded' && concurrency > 1;
      return {
        ...scenario,
        levels,
        temperature,
        repeats,
        concurrency,
        kind: shared ? ('shared' as const) : scenario.kind,
      };
    });
  return {
    run: (collector) => simulate({ tasks, scenarios, styles, jobs }, collector),
    report(runs, complete) {
      const summaries = summarise(
        runs.toSorted(
          (a, b) => styles.findIndex((style) => style === a.style) - styles.findIndex((style) => style === b.style),
        ),
      );
      const targets = checkTargets(scenarios, runs, summaries);
      const tables = simulatedTables(scenarios, summaries, targets);
      if (runs.some(({ error }) => error !== undefined) || scoreDifferences(runs).length > 0) process.exitCode = 1;
      if (flags.writeDocs && complete) writeDocs(scenarios, summaries, tables);
      return { tables, json: { mode: 'simulated', scenarios, targets, summaries } };
    },
  };
}

function reportLive(mode: string, title: string, runs: Run[]): ReturnType<Mode['report']> {
  const summaries = summarise(runs.toSorted((a, b) => a.style.localeCompare(b.style)));
  const unrecorded = sum(runs, (run) => run.unrecorded ?? 0);
  const note = unrecorded > 0 ? `\n\n${unrecorded} requests were not in the recording, and failed.` : '';
  return { tables: liveTables(title, summaries) + note, json: { mode, summaries } };
}

async function liveMode(flags: Flags, tasks: Task[], baseUrl: string): Promise<Mode> {
  const { model, levels = ['off', 'balanced'], temperature = 0, repeats = 5, concurrency = 4, record: file } = flags;
  if (!model) throw new Error('--base-url needs --model');
  const { client, explain } = await connect(baseUrl);
  const live = {
    tasks,
    levels,
    client,
    model,
    subModel: flags.subModel ?? model,
    temperature,
    repeats,
    concurrency,
    file,
  };
  console.error(`Recording to ${file}. Runs that it already holds are not made again.`);
  return {
    run: (collector) => runLive(live, collector).catch((error) => Promise.reject(explain(error))),
    report: (runs) => reportLive('live', 'Live', runs),
  };
}

function replayMode({ levels = [...LEVELS], jobs }: Flags, tasks: Task[], file: string): Mode {
  return {
    run: (collector) => replay({ tasks, levels, file, jobs }, collector),
    report: (runs) => reportLive('replay', 'Replayed', runs),
  };
}

async function main(flags: Flags): Promise<void> {
  const tasks = chooseTasks(flags);
  const mode = flags.replay
    ? replayMode(flags, tasks, flags.replay)
    : flags.baseUrl
      ? await liveMode(flags, tasks, flags.baseUrl)
      : simulatedMode(flags, tasks);
  const runs: Run[] = [];
  let total = 0;

  function report(): void {
    if (runs.length === 0) return;
    const { tables, json } = mode.report(runs, runs.length === total);
    console.log(
      flags.json ? JSON.stringify({ version: 1, machine: machine(), ...json, runs }, null, 2) : printable(tables),
    );
  }

  function add(run: Run): void {
    runs.push(run);
    const outcome = run.error ?? `${(run.wallMs / 1000).toFixed(2)} s, score ${run.score.toFixed(2)}`;
    console.error(printable(`[${runs.length}/${total}] ${run.scenario}, ${run.style}, ${run.level}: ${outcome}`));
  }

  const interrupted = new Promise((resolve) => process.on('SIGINT', resolve)).then(() => (process.exitCode = 130));
  await Promise.race([mode.run({ expect: (count) => (total = count), add }), interrupted]).finally(report);
}

await main(parseFlags()).catch((error: Error) => {
  console.error(`error: ${printable(error.message)}`);
  process.exitCode = 1;
});
// After an interruption or a failure, other runs are still under way.
process.stdout.write('', () => process.exit());
