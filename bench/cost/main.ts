// npm run bench:cost: what sptc costs in time and memory, against its targets. bench/README.md gives the method.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Option } from 'commander';
import { benchmarkCommand, describeMachine, select, table } from '../harness/command.js';
import { bash } from './bash.js';
import { computation } from './computation.js';
import { growth } from './growth.js';
import type { Figure, Measurement } from './measurement.js';
import { overhead } from './overhead.js';
import { payloads } from './payloads.js';
import { python } from './python.js';
import { scale } from './scale.js';
import { streaming } from './streaming.js';

const MEASUREMENTS = [...streaming, ...overhead, computation, ...growth, ...payloads, ...scale, ...python, ...bash];
const TIMEOUT_MS = 300_000;

/** Each measurement has a process of its own, so none inherits another's memory, warm code or sandboxes. */
async function measureApart(name: string): Promise<Figure[]> {
  const child = fork(new URL(import.meta.url), ['--child', name], { timeout: TIMEOUT_MS });
  let figures: Figure[] | undefined;
  child.on('message', (message: Figure[]) => (figures = message));
  await once(child, 'close');
  const measured = child.killed ? `stopped after ${TIMEOUT_MS / 1000} s` : 'failed';
  return figures ?? [{ what: name, measured, target: 'finishes', passed: false }];
}

async function report(measurements: Measurement[], json: boolean): Promise<void> {
  const print = json ? () => {} : table([-14, -44, -44, -24, -4]);
  const rows: (Figure & { name: string })[] = [];
  const take = async ({ name }: Measurement): Promise<void> => {
    for (const figure of await measureApart(name)) {
      print(name, figure.what, figure.measured, figure.target, figure.passed ? 'pass' : 'MISS');
      rows.push({ name, ...figure });
    }
  };
  print('name', 'work', 'measured', 'target');
  for (const measurement of measurements.filter(({ untimed }) => !untimed)) await take(measurement);
  await Promise.all(measurements.filter(({ untimed }) => untimed).map(take));

  const passed = rows.filter((row) => row.passed).length;
  if (json) console.log(JSON.stringify({ machine: describeMachine(), figures: rows }, null, 2));
  else console.log(`\n${passed} of ${rows.length} targets met. ${describeMachine()}.`);
  process.exitCode = passed === rows.length ? 0 : 1;
}

const command = benchmarkCommand('bench:cost', 'Measures what sptc costs in time and memory, against its targets.')
  .addOption(new Option('--child <name>').hideHelp())
  .parse();
const flags = command.opts<{ json: boolean; child?: string }>();
const own = MEASUREMENTS.find(({ name }) => name === flags.child);
if (own) process.send?.(await own.measure());
else await report(select(command, MEASUREMENTS), flags.json);
