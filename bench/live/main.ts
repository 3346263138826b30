// npm run bench:live. Progress goes to standard error and the report to standard output.
import { InvalidArgumentError, Option } from 'commander';
import type { ChatClient } from '../../src/agent/index.js';
import { connect, parseTemperature } from '../../src/cli/ask/endpoint.js';
import { wholeNumber } from '../../src/cli/flags.js';
import { printable } from '../../src/cli/read-text.js';
import { createRepl, type SpeculationLevel, tool } from '../../src/index.js';
import { benchmarkCommand, describeMachine, select } from '../harness/command.js';
import { CALLS_AT_ONCE, LEVELS } from '../oolong/run.js';
import { runChecks } from './checks.js';
import { type Pair, runPairs } from './pairs.js';
import { printSummaries, summarise } from './report.js';
import { type LiveTask, liveTasks } from './tasks.js';
import { grammarWriter, modelWriter, replayWriter, scriptWriter, withFields, type Writer } from './writers.js';

interface Flags {
  baseUrl: string;
  model: string;
  subModel?: string;
  subFields: object;
  temperature: number;
  maxTurns: number;
  concurrency: number;
  level: SpeculationLevel;
  repeats: number;
  lines: number;
  seed: number;
  cells: 'model' | 'scripted' | 'grammar';
  pace: number;
  record?: string;
  replay?: string;
  check?: boolean;
  json: boolean;
}

function parseFields(text: string): object {
  try {
    if (text.trimStart().startsWith('{')) return JSON.parse(text);
  } catch {
    // The message below serves for this too.
  }
  throw new InvalidArgumentError('Expected a JSON object.');
}

const command = benchmarkCommand('bench:live', 'What speculation gains against a real server. See docs/live.md.')
  .requiredOption('--base-url <url>', 'an OpenAI-compatible endpoint; its key goes in OPENAI_API_KEY')
  .requiredOption('--model <name>', 'the model that writes the cells')
  .option('--sub-model <name>', 'the model behind llm_query (default: --model)')
  .option('--sub-fields <json>', 'more fields for the request of each sub-call', parseFields, {})
  .option('--temperature <t>', 'for both models', parseTemperature, 0)
  .option('--max-turns <n>', 'replies in one run', wholeNumber(1), 8)
  .option('--concurrency <n>', 'sub-calls at once', wholeNumber(1), CALLS_AT_ONCE)
  .addOption(new Option('--level <name>', 'to compare with off').choices(LEVELS.slice(1)).default('balanced'))
  .option('--repeats <n>', 'pairs of runs for each task', wholeNumber(1), 4)
  .option('--lines <n>', 'in an OOLONG context', wholeNumber(1), 40)
  .option('--seed <n>', 'for those lines', wholeNumber(0), 1)
  .addOption(
    new Option('--cells <writer>', 'scripted streams a script; grammar makes llama.cpp generate that script')
      .choices(['model', 'scripted', 'grammar'])
      .default('model'),
  )
  .option('--pace <n>', 'tokens a second, for scripted cells', wholeNumber(1), 50)
  .option('--record <file>', "add the streams of each run's turns to this file")
  .addOption(new Option('--replay <file>', 'take the turns from a recording').conflicts(['cells', 'record']))
  .option('--check', 'time nothing, but try streaming, usage, cancellation and a full window')
  .parse();
const flags = command.opts<Flags>();

function chooseWriter(client: ChatClient, tasks: LiveTask[]): Writer {
  if (flags.replay) return replayWriter(flags.replay, tasks);
  if (flags.cells === 'scripted') return scriptWriter(flags.pace);
  return flags.cells === 'grammar' ? grammarWriter(client) : modelWriter(client);
}

async function compare(client: ChatClient): Promise<void> {
  const { model, subModel = model, temperature, maxTurns, concurrency, level, repeats, record } = flags;
  const tasks = select(command, liveTasks(flags.lines, flags.seed));
  const writer = chooseWriter(client, tasks);
  const agent = { client: withFields(client, flags.subFields), model, subModel, temperature, maxTurns, concurrency };
  const pairs: Pair[] = [];

  async function measure(): Promise<void> {
    // As in a long-lived host, the sandbox processes are already running: they last while any REPL does.
    for (const language of new Set(tasks.map((task) => task.language)))
      await createRepl({ language, tools: { idle: tool({ effect: 'pure', execute() {} }) } });
    for await (const pair of runPairs(tasks, { agent, writer, level, repeats, record })) {
      const runs = Object.values(pair).map(
        ({ level, wallMs, error }) => `${level} ${(wallMs / 1000).toFixed(2)} s${error ? ` (${error})` : ''}`,
      );
      console.error(printable(`[${pairs.push(pair)}/${tasks.length * repeats}] ${pair.off.task}: ${runs.join(', ')}`));
    }
  }

  function report(): void {
    if (pairs.length === 0) return;
    const about = { cells: writer.label, model, subModel, machine: describeMachine() };
    const summaries = summarise(pairs);
    if (flags.json) return console.log(JSON.stringify({ version: 1, ...about, summaries, pairs }, null, 2));
    console.log(printable(`${about.cells}\nModel ${model}, sub-model ${subModel}. Host: ${about.machine}`));
    printSummaries(summaries, level);
  }

  const interrupted = new Promise((resolve) => process.on('SIGINT', resolve)).then(() => (process.exitCode = 130));
  await Promise.race([measure(), interrupted]).finally(report);
}

async function main(): Promise<void> {
  const { client, explain } = await connect(flags.baseUrl);
  try {
    if (!flags.check) await compare(client);
    else if (!(await runChecks(client, flags.model))) process.exitCode = 1;
  } catch (error) {
    throw explain(error);
  }
}

await main().catch((error: Error) => {
  console.error(`error: ${printable(error.message)}`);
  process.exitCode = 1;
});
// After an interruption, a run is still under way.
process.stdout.write('', () => process.exit());
