// The three ways to run the benchmark, each with its defaults and its report.
import { connect } from '../../src/cli/ask/endpoint.js';
import type { Flags } from './flags.js';
import { runLive } from './live/live.js';
import { replay } from './live/replay.js';
import { writeDocs } from './report/docs.js';
import { scoreDifferences, sum, summarise } from './report/summary.js';
import { briefTables, liveTables, simulatedTables } from './report/tables.js';
import { checkTargets } from './report/targets.js';
import { type Collector, LEVELS, type Run } from './run.js';
import { BRIEF, FULL, QUICK } from './simulated/scenarios.js';
import { simulate } from './simulated/simulate.js';
import { stylesOf } from './simulated/styles.js';
import { parseQuestion } from './tasks/query.js';
import type { Task } from './tasks/task.js';

interface Report {
  tables: string;
  json: object;
  /** Why the benchmark should exit with an error. Timings are never a reason, since they depend on the machine. */
  failure?: string;
}

interface Mode {
  run(collector: Collector): Promise<void>;
  /** `complete` is false after an interruption. */
  report(runs: Run[], complete: boolean): Report;
}

function failureOf(runs: Run[]): string | undefined {
  const failed = runs.find(({ error }) => error !== undefined);
  if (failed) return `The ${failed.style} script failed at ${failed.level}: ${failed.error}`;
  const [first] = scoreDifferences(runs)[0] ?? [];
  return first && `Scores differ between levels for the ${first.style} script on ${first.task}`;
}

function simulatedMode(flags: Flags, all: Task[]): Mode {
  if (flags.model ?? flags.subModel) throw new Error('--model and --sub-model need --base-url');
  const tasks = all.filter(({ question }) => parseQuestion(question));
  if (tasks.length < all.length)
    console.error(`Left out ${all.length - tasks.length} tasks that the scripted root cannot answer.`);
  const { language = 'javascript', styles = stylesOf(language), jobs } = flags;
  if (styles.length === 0) throw new Error(`There are no scripts in ${language}, so it needs --base-url`);
  const foreign = styles.find((style) => !stylesOf(language).includes(style));
  if (foreign) throw new Error(`The ${language} scripts have no ${foreign} style`);
  const usual = language === 'python' && !flags.scenarios ? BRIEF : FULL;
  const scenarios = (flags.quick ? QUICK : usual)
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
    run: (collector) => simulate({ tasks, scenarios, styles, language, jobs }, collector),
    report(runs, complete) {
      const rank = ({ style }: Run): number => styles.indexOf(style);
      const summaries = summarise(runs.toSorted((a, b) => rank(a) - rank(b)));
      const targets = checkTargets(scenarios, runs, summaries);
      const tables = simulatedTables(scenarios, summaries, targets);
      if (flags.writeDocs && complete) writeDocs(language, scenarios, summaries, briefTables(summaries, targets));
      return { tables, json: { mode: 'simulated', language, scenarios, targets, summaries }, failure: failureOf(runs) };
    },
  };
}

function reportLive(mode: string, title: string, runs: Run[]): Report {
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
    language: flags.language,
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

export async function chooseMode(flags: Flags, tasks: Task[]): Promise<Mode> {
  if (flags.replay) return replayMode(flags, tasks, flags.replay);
  return flags.baseUrl ? liveMode(flags, tasks, flags.baseUrl) : simulatedMode(flags, tasks);
}
