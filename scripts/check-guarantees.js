// Breaks each guarantee on purpose, one line at a time, in a copy of the source, and checks that a test notices.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const CALLS = 'src/core/calls';

/** What is broken, where, the text, and what replaces it. */
const BREAKS = [
  ['a write launches', 'launcher', 'if (call.isWrite) {', 'if (false) {'],
  ["a child's write does not wait", 'real', 'await execution.untilReal();', ';'],
  ['a launch is not authorized', 'launch', 'execution.host.authorize &&', 'false &&'],
  ['a claim is not authorized', 'real', 'if (!this.#host.authorize)', 'if (!this.#host.authorize || pending.launch)'],
  ['a read is never dropped', 'launch', "drop: () => this.drop('stale')", 'drop() {}'],
  ["another REPL's write is missed", 'world', '...this.#groups.flatMap((group) => [...group])', ''],
  ['invalidate does nothing', 'world', 'this.#announce({ resources });', ''],
  ['a timer drops no read', 'world', 'order: Infinity });', 'resources: [] });'],
  ['a read starts during a write', 'launch', 'if (world.isChanging(this.#read.resources))', 'if (false)'],
  ['a result is claimed twice', 'cache', 'slot.live.shift()', 'slot.live[0]'],
  ['keys lose types', '../../../sandbox/common/key', '`${value.length}"${value}`', 'value'],
  ['an early failure is delivered', 'launch', "if (ending.error) this.drop('failed', false);", ''],
  ['there is no back-off', 'back-off', "if (how === 'failed') this.#slowDown();", ''],
  ['a crowded real call is not retried', 'real', 'if (drained)', 'if (false)'],
  ['real calls do not go first', 'execution', 'REAL_PRIORITY = 1_000_000', 'REAL_PRIORITY = 0'],
  ['real calls do not preempt', 'queue', 'other.preempt();', ';'],
  ['a claim does not promote children', 'execution', 'child.#raise();', ';'],
  ['a dropped call is not aborted', 'launch', 'execution.abort();', ';'],
  ["a failed cell's calls are not kept", 'launcher', 'launch.kept = keep;', 'launch.kept = false;'],
  ['abort leaves real calls running', 'real', 'pending.execution.abort();', ''],
  ['guesses launch at every level', 'launcher', "budgets.level !== 'aggressive' || guesses", 'guesses'],
  ['cautious passes a throw', '../../../sandbox/guest/shadow/doubts', 'if (this.cautious) this.open(HANDLER);', ''],
];

const root = mkdtempSync(join(tmpdir(), 'sptc-'));
const node = (...args) => spawnSync(process.execPath, args, { cwd: root }).status;

function testsPass() {
  if (node('scripts/build.js', '--no-types') !== 0) throw new Error('The copy does not build.');
  return node('node_modules/vitest/vitest.mjs', 'run', '--bail=1', 'test/calls', 'test/shadow/passes') === 0;
}

try {
  for (const name of ['src', 'sandbox', 'scripts', 'test', 'package.json', 'tsconfig.json', 'vitest.config.js']) {
    cpSync(name, join(root, name), { recursive: true });
  }
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
  if (!testsPass()) throw new Error('The tests fail with nothing broken.');

  for (const [name, module, text, replacement] of BREAKS) {
    const file = join(root, CALLS, `${module}.ts`);
    const source = readFileSync(file, 'utf8');
    if (!source.includes(text)) throw new Error(`${module}.ts no longer has the text for "${name}".`);
    writeFileSync(file, source.replace(text, replacement));
    const missed = testsPass();
    writeFileSync(file, source);
    console.log(`${missed ? 'MISSED' : 'caught'}  ${name}`);
    if (missed) process.exitCode = 1;
  }
} finally {
  rmSync(root, { recursive: true });
}
