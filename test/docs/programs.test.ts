import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { PI_RUNS_HERE } from '../../examples/support/run-pi.js';
import { fromRoot } from '../support/embedding.js';

const run = (name, input = '', program = process.execPath) =>
  execFileSync(program, [fromRoot(`examples/${name}`)], { input, encoding: 'utf8' });

test('approve-writes.js makes the approved edit alone', () => {
  expect(run('approve-writes.js', 'y\nn\n')).toContain('a.js: let count = 0;\nb.js: var count = 0;');
});

test('ai-sdk.js', () => {
  expect(run('ai-sdk.js')).toContain('The warmest is Cairo, at 26 degrees.');
});

test('mcp.js', () => {
  expect(run('mcp.js')).toContain('Total stock: 18');
});

test.runIf(PI_RUNS_HERE)('pi.js', () => {
  expect(run('pi.js')).toContain('add.js is now: export const add = (a, b) => a + b;');
});

test('serve.py', () => {
  expect(run('serve.py', '', 'python3')).toContain('2 of 4 are positive');
});
