// npm run bench:fleet: several hosts on one Redis, against their targets. bench/README.md gives the method.
import { hasRedis } from '../../test/support/redis-server.js';
import type { Figure } from '../cost/measurement.js';
import { benchmarkCommand, describeMachine, select, table } from '../harness/command.js';
import { kills } from './kills.js';
import { latency } from './latency.js';
import { quota } from './quota.js';

const command = benchmarkCommand('bench:fleet', 'Measures host processes that share a Redis, and kills them.').parse();
const { json } = command.opts<{ json: boolean }>();
const measurements = select(command, [latency, ...quota, ...kills]);
if (!hasRedis) command.error('error: bench:fleet starts a redis-server of its own, and there is none on the PATH.');

// A signal would otherwise leave Redis running.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const print = json ? () => {} : table([-12, -40, -46, -14, -4]);
const rows: (Figure & { name: string })[] = [];
print('name', 'work', 'measured', 'target');
for (const { name, measure } of measurements) {
  for (const figure of await measure()) {
    print(name, figure.what, figure.measured, figure.target, figure.passed ? figure.target && 'pass' : 'MISS');
    rows.push({ name, ...figure });
  }
}

const targets = rows.filter(({ target }) => target);
const passed = targets.filter((row) => row.passed).length;
if (json) console.log(JSON.stringify({ machine: describeMachine(), figures: rows }, null, 2));
else console.log(`\n${passed} of ${targets.length} targets met. ${describeMachine()}.`);
process.exitCode = passed === targets.length ? 0 : 1;
