// npm run bench:oolong. Progress goes to standard error and the report to standard output.
import { printable } from '../../src/cli/read-text.js';
import { createRepl, tool } from '../../src/index.js';
import { type Flags, parseFlags } from './flags.js';
import { chooseMode } from './modes.js';
import { machine } from './report/docs.js';
import type { Run } from './run.js';
import { generateTasks } from './tasks/generate.js';
import { loadTasks } from './tasks/load.js';
import type { Task } from './tasks/task.js';

function chooseTasks({ data, seed, tasks: names }: Flags): Task[] {
  const all = data === undefined ? generateTasks(seed) : loadTasks(data);
  const chosen = all.filter(({ id, family, size }) => names?.some((name) => [id, family, size].includes(name)) ?? true);
  if (chosen.length === 0) throw new Error(`No task has the id, family or size ${names?.join(' or ')}`);
  return chosen;
}

async function main(flags: Flags): Promise<void> {
  const mode = await chooseMode(flags, chooseTasks(flags));
  const runs: Run[] = [];
  let total = 0;

  function report(): void {
    if (runs.length === 0) return;
    const { tables, json, failure } = mode.report(runs, runs.length === total);
    console.log(
      flags.json ? JSON.stringify({ version: 1, machine: machine(), ...json, runs }, null, 2) : printable(tables),
    );
    if (failure) throw new Error(failure);
  }

  function add(run: Run): void {
    runs.push(run);
    const outcome = run.error ?? `${(run.wallMs / 1000).toFixed(2)} s, score ${run.score.toFixed(2)}`;
    console.error(printable(`[${runs.length}/${total}] ${run.scenario}, ${run.style}, ${run.level}: ${outcome}`));
  }

  // As in a long-lived host, the sandbox processes are already running: they last while any REPL does.
  await createRepl({ language: flags.language, tools: { idle: tool({ effect: 'pure', execute() {} }) } });
  const interrupted = new Promise((resolve) => process.on('SIGINT', resolve)).then(() => (process.exitCode = 130));
  await Promise.race([mode.run({ expect: (count) => (total = count), add }), interrupted]).finally(report);
}

await main(parseFlags()).catch((error: Error) => {
  console.error(`error: ${printable(error.message)}`);
  process.exitCode = 1;
});
// After an interruption or a failure, other runs are still under way.
process.stdout.write('', () => process.exit());
