import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { tool } from '../../src/index.js';
import { logged, open } from '../support/repl.js';

test('everything that a program can hold belongs to its own realm', async () => {
  const repl = await open({
    tools: { llm: logged(() => ({})).tool, fail: tool({ execute: () => null.x }) },
    caller: { token: 'secret' },
  });
  const { value } = await repl.run(`
    const held = [llm, await llm(), await fail().catch((e) => e), console.log, setTimeout, URL, new TextEncoder().encode('a'), structuredClone({}), $sptc.tag];
    try { structuredClone(() => {}) } catch (e) { held.push(e) }
    [held.every((x) => x.constructor.constructor === Function), held.some((x) => /node_modules|\\.[jt]s:/.test(x.stack)),
      Function('return [typeof process, typeof require, typeof WebAssembly, typeof SharedArrayBuffer, typeof Atomics.waitAsync]')()]`);
  expect(value).toEqual([true, false, Array(5).fill('undefined')]);
});

test('REPLs in one process share nothing', async () => {
  const [first, second] = await Promise.all([open(), open()]);
  await first.run('const mine = 1; Object.prototype.leak = 1; 0');
  expect((await second.run('[typeof mine, ({}).leak]')).value).toEqual(['undefined', undefined]);
});

test("a Buffer brings its own bytes, and none of the host's pool", async () => {
  const repl = await open({
    tools: { bytes: tool({ execute: () => Buffer.from('abc') }) },
    variables: { given: Buffer.from('de') },
  });
  expect((await repl.run('[(await bytes()).buffer.byteLength, given.buffer.byteLength]')).value).toEqual([3, 2]);
});

test('a broken isolated-vm says how to mend it', () => {
  const root = mkdtempSync(join(tmpdir(), 'sptc-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of ['dist', 'package.json']) cpSync(name, join(root, name), { recursive: true });
  mkdirSync(join(root, 'node_modules/isolated-vm'), { recursive: true });
  writeFileSync(
    join(root, 'node_modules/isolated-vm/index.js'),
    'throw new Error("compiled against a different Node.js version")',
  );
  for (const name of readdirSync('node_modules').filter((name) => !name.startsWith('isolated-vm')))
    symlinkSync(resolve('node_modules', name), join(root, 'node_modules', name));
  const script = 'import { createRepl } from "sptc"; await createRepl().catch((error) => console.log(error.message))';
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: root,
    encoding: 'utf8',
  });
  expect(stdout).toMatch(/isolated-vm cannot be loaded .* different Node.js version\n.*npm install/);
});
