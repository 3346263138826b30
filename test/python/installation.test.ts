import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi, onTestFinished } from 'vitest';
import { readImage, writeImage } from '../../sandbox/python/isolate/image-cache.js';
import { PYODIDE_VERSION } from '../../sandbox/python/common/pyodide.js';
import { createRepl, tool } from '../../src/index.js';
import { scratchFolder } from '../support/embedding.js';
import { logged, stream, until } from '../support/repl.js';
import { startWithoutPeers } from '../support/without-peers.js';
import { keepPython, python, valueOf } from './support.js';

keepPython();

test('the host gives packages from folders, modules and wheels, to the shadow too', async () => {
  const folder = scratchFolder({
    'shout/__init__.py': 'from .loud import shout',
    'shout/loud.py': 'def shout(text): return text.upper()',
    'site/first.py': 'N = 1',
    'second.py': 'N = 2',
  });
  const zip = `import io, zipfile
data = io.BytesIO()
with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as wheel:
    wheel.writestr("third/__init__.py", "from third.inner import N")
    wheel.writestr("third/inner.py", "N = 3")
    wheel.writestr("third-1.0.dist-info/METADATA", "Name: third\\nVersion: 1.0")
data.getvalue()`;
  writeFileSync(join(folder, 'third-1.0-py3-none-any.whl'), await valueOf(await python(), zip));
  const llm = logged();
  const packages = ['shout', 'site', 'second.py', 'third-1.0-py3-none-any.whl'].map((name) => join(folder, name));
  const repl = await python({ packages, tools: { llm: llm.tool }, speculation: 'balanced' });
  const cell = stream(repl, 'import first, second, shout, third\nllm(shout.shout(f"a{first.N}{second.N}{third.N}"))\n');
  cell.end();
  await until(() => llm.calls.length > 0);
  expect(await cell.run()).toMatchObject({ value: '<A123>', stats: { claimed: 1 } });
  expect((await repl.run('import numpy')).error.message).toContain('the packages first, second, shout, third,');
  expect(await valueOf(repl, 'from importlib.metadata import version\nversion("third")')).toBe('1.0');
});

test('a package that cannot be used is refused by name', async () => {
  const folder = scratchFolder({ 'fast-1.0-cp314-cp314-linux_x86_64.whl': '', 'empty/a.txt': '' });
  const create = (name, language = 'python') => createRepl({ language, packages: [join(folder, name)] });
  await expect(create('fast-1.0-cp314-cp314-linux_x86_64.whl')).rejects.toThrow('Only a wheel of pure Python');
  await expect(create('empty')).rejects.toThrow('no Python files');
  await expect(create('missing')).rejects.toThrow(/missing cannot be used: ENOENT/);
  await expect(create('empty', 'javascript')).rejects.toThrow('not for javascript');
});

test('without Pyodide, JavaScript works and Python says what to install', () => {
  const { stdout, peerDependencies } = startWithoutPeers('python');
  expect(stdout).toBe(
    `2\nPython cells need the package pyodide, which is not installed. Run \`npm install --save-exact pyodide@${PYODIDE_VERSION}\`.\n`,
  );
  expect(peerDependencies.pyodide).toBe(PYODIDE_VERSION);
});

test('an image is not taken if it is damaged, or from a folder that others can write to', async () => {
  const home = scratchFolder({});
  vi.stubEnv('XDG_CACHE_HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const folder = join(home, 'sptc');
  await writeImage('a', new Uint8Array([1, 2, 3]));
  expect([[...(await readImage('a'))], readdirSync(folder), statSync(folder).mode & 0o777]).toEqual([
    [1, 2, 3],
    ['a.image'],
    0o700,
  ]);
  chmodSync(folder, 0o777);
  expect(await readImage('a')).toBeUndefined();
  chmodSync(folder, 0o700);
  writeFileSync(join(folder, 'a.image'), readFileSync(join(folder, 'a.image')).subarray(0, -1));
  expect(await readImage('a')).toBeUndefined();
});

test("a first REPL that speculates waits for the shadow's image", { timeout: 180_000 }, async () => {
  const home = scratchFolder({});
  vi.stubEnv('XDG_CACHE_HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const roles = () => readdirSync(join(home, 'sptc')).map((name) => name.split('-')[0]);
  await python();
  expect(roles()).toEqual(['real']);
  await python({ speculation: 'balanced', tools: { llm: tool({ effect: 'pure', execute: String }) } });
  expect(roles().sort()).toEqual(['real', 'shadow']);
});
