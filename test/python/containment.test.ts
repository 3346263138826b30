import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/embedding.js';
import { keepPython, python, valueOf } from './support.js';

keepPython();

test("a cell has none of the host's files, processes or environment", async () => {
  const folder = scratchFolder({ 'note.txt': 'mine' });
  const repl = await python({ variables: { folder }, prelude: 'import os, subprocess' });
  expect((await repl.run('open(f"{folder}/note.txt").read()')).error.name).toBe('FileNotFoundError');
  for (const source of ['os.system(f"touch {folder}/a")', 'subprocess.run(["touch", f"{folder}/b"])'])
    expect((await repl.run(source)).error.name).toBe('OSError');
  expect(await valueOf(repl, 'import posix\nposix.system(f"touch {folder}/c")')).toBe(-1);
  await valueOf(repl, 'os.makedirs(folder)\nwith open(f"{folder}/note.txt", "w") as file: file.write("theirs")');
  expect([readdirSync(folder), readFileSync(join(folder, 'note.txt'), 'utf8')]).toEqual([['note.txt'], 'mine']);
  expect(await valueOf(repl, '[os.environ["HOME"], os.environ["PATH"]]')).toEqual(['/home/user', '/']);
});

test('a cell reaches no socket', async () => {
  let connections = 0;
  const server = createServer((socket) => (connections++, socket.destroy())).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const repl = await python({ variables: { port: server.address().port }, prelude: 'import asyncio, socket' });
  for (const source of [
    'socket.socket().connect(("127.0.0.1", port))',
    'await asyncio.open_connection("127.0.0.1", port)',
  ])
    expect((await repl.run(source)).error.name).toMatch(/OSError|gaierror/);
  expect(connections).toBe(0);
});

test('there is no bridge to JavaScript or C', async () => {
  const repl = await python();
  for (const name of ['js', 'pyodide_js', 'pyodide.ffi', '_pyodide_core', 'ctypes'])
    expect((await repl.run(`import ${name}`)).error.name).toBe('ModuleNotFoundError');
});

test('REPLs in one process share nothing', async () => {
  const first = await python();
  await valueOf(
    first,
    'import json, os, sys\njson.mine = 1\nopen("/tmp/a", "w").close()\nopen(sys.path[0], "r+b").write(bytes(10**6))',
  );
  const second = await python();
  expect(await valueOf(second, 'import argparse, json, os\n[hasattr(json, "mine"), os.listdir("/tmp")]')).toEqual([
    false,
    [],
  ]);
});

test('a program that breaks the runtime harms neither the host nor a neighbour', async () => {
  const [repl, neighbour] = [await python(), await python({ variables: { n: 1 } })];
  expect((await repl.run('import os\nos.write(5000, b"nonsense")')).error.name).toBe('SystemError');
  const result = await repl.run('import sptc_state.copier\nsptc_state.copier._take_piece = lambda _: None');
  expect(result.error.name).toBe('SandboxError');
  expect([(await repl.run('2')).value, await valueOf(neighbour, 'n')]).toEqual([2, 1]);
});
