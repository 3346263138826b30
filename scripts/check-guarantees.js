// Breaks each guarantee on purpose, one line at a time, in a copy of the source, and checks that a test notices.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** What is broken, where, the text, and what replaces it. */
const BREAKS = [
  ['a write launches', 'calls/launcher', "if (call.effect(account) === 'write') {", 'if (false) {'],
  [
    "a child's write does not wait",
    'calls/admission',
    "execution.speculative && execution.effect === 'write'",
    'false',
  ],
  ['a launch is not authorized', 'calls/launch', 'execution.host.authorize &&', 'false &&'],
  ['a claim is not authorized', 'calls/claim', 'if (refusal) {', 'if (refusal && !pending.launch) {'],
  ['a read is never dropped', 'changes/local-scope', 'reader.ignores(change)', 'true'],
  ["another REPL's write is missed", 'changes/local-scope', 'other.ties.has(tie) ||', ''],
  ['a scope ties nothing', 'repl/join', '[...scopes, ...worldly]', 'worldly'],
  ['a stamp is not compared', 'calls/early-read', 'isDeepStrictEqual(now, this.#version)', 'true'],
  ['an approval drops no read', 'calls/admission', 'PERSON_MS = 150', 'PERSON_MS = Infinity'],
  ['a timer drops no read', 'calls/launcher', 'order: Infinity', 'resources: []'],
  ['a read starts during a write', 'calls/early-read', 'if (stamp.blocker)', 'if (false)'],
  ["a child's read is not watched", 'calls/normal-run', "execution.effect === 'read' ?", 'false ?'],
  ['a result is claimed twice', 'calls/cache', 'slot?.live.shift()', 'slot?.live[0]'],
  ['keys lose types', 'calls/call-key', 'this.#text += `${text.length}"`;', ''],
  ['an early failure is delivered', 'calls/launch', 'if (ending.error && !family.wrote)', 'if (false)'],
  [
    "a child's early failure is delivered",
    'calls/normal-run',
    'if (!mayRetry(call, ending)) return ending;',
    'return ending;',
  ],
  ["a child's write is repeated", 'calls/normal-run', 'family.noteWrite();', ''],
  ["a child's early yes is final", 'calls/admission', 'ask(execution, Infinity, true)', 'Promise.resolve({})'],
  ['an abandoned child is claimed', 'calls/launch', 'family.stalled > 0', 'false'],
  ['there is no back-off', 'limits/back-off', "if (how === 'failed') this.#slowDown();", ''],
  ['a crowded real call is not retried', 'calls/normal-run', 'if (!drained)', 'if (true)'],
  ['real calls do not go first', 'calls/execution', 'REAL_PRIORITY = 1_000_000', 'REAL_PRIORITY = 0'],
  ['real calls do not preempt', 'limits/pool', 'ticket.revoke();', ';'],
  ['a claim does not promote children', 'calls/execution', 'family.lease?.promote()', '0'],
  ['a dropped call is not aborted', 'calls/launch', 'execution.abort();', ';'],
  ["a failed cell's calls are not kept", 'calls/launcher', 'own && failed &&', 'false &&'],
  ['a finished pure call is paid for twice', 'calls/launcher', "launch.shelved ??= 'spare';", ';'],
  ['the journal has no cap', 'calls/journal', 'this.bytes > this.#capBytes', 'false'],
  ['abort leaves real calls running', 'calls/claim', 'pending.execution.abort();', ''],
  ['guesses launch at every level', 'calls/launcher', "planned.guess && budgets.level !== 'aggressive'", 'false'],
  [
    'cautious passes a throw',
    '../sandbox/javascript/guest/shadow/doubts',
    'if (this.cautious) this.open(HANDLER);',
    '',
  ],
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
    const file = join(root, 'src', `${module}.ts`);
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
