import { expect, test } from 'vitest';
import { gated, logged, sandboxPids, until } from '../support/repl.js';
import { keepPython, python, valueOf } from './support.js';

keepPython();

/** No checkpoint can hold a generator that has started, so this shows that the interpreter itself was kept. */
const EARLIER = 'import asyncio, os, re\ndef count(): yield from range(9)\nnumbers = count()\nnext(numbers)';
const limitError = (name) => ({ name: 'LimitError', message: expect.stringContaining(`limits.${name} is`) });

test.each([
  ['a loop', 'while True: pass'],
  ['a bare except', 'while True:\n  try:\n    while True: pass\n  except: save(1)'],
  ['a finally block', 'try:\n  while True: pass\nfinally: save(1)'],
  ['a regular expression', 're.match("(a+)+$", "a" * 60 + "b")'],
  [
    'tasks',
    'async def spin():\n  try:\n    while True: await asyncio.sleep(0)\n  finally: save(1)\nawait asyncio.gather(spin(), spin())',
  ],
  [
    'a pool',
    'def spin():\n  while True: pass\nawait asyncio.gather(asyncio.to_thread(spin), asyncio.to_thread(save, 1))',
  ],
  ['the repr of the value', 'class Slow:\n  def __repr__(self):\n    while True: pass\nSlow()'],
  ['C code that never looks up', 'sum(range(10**15))'],
])('cpuMs stops %s, with the state kept and nothing run later', async (_, source) => {
  const save = logged(undefined, { effect: 'write' });
  const repl = await python({ tools: { save: save.tool }, limits: { cpuMs: 500 } });
  await repl.run(EARLIER);
  expect(await repl.run(`print("before")\n${source}`)).toMatchObject({
    output: 'before\n',
    error: limitError('cpuMs'),
  });
  expect(await repl.run('import gc\ngc.collect()\nawait next(numbers)')).toMatchObject({ value: 1, output: '' });
  expect(save.calls).toEqual([]);
});

test('a cell that had to be cut off is undone, files and all, even in a large state', async () => {
  const repl = await python({ limits: { cpuMs: 1500 } });
  await repl.run('large = "a" * 50_000_000\nn = 1\nwith open("a", "w") as file: file.write("old")');
  const { notes } = await repl.run('n = 2\nopen("a", "r+").write("new")\nopen("b", "w")\nsum(range(10**15))');
  expect(notes).toEqual([expect.stringContaining('is undone')]);
  expect(await valueOf(repl, 'import os\n[n, len(large), open("a").read(), os.listdir()]')).toEqual([
    1,
    5e7,
    'old',
    ['a'],
  ]);
});

test.each([
  ['one allocation', '"a" * 10**9'],
  ['many', 'items = []\nwhile True: items.append(str(len(items)) * 100)'],
])('memoryMb stops %s, with the state kept and room to go on', async (_, source) => {
  const repl = await python({ limits: { memoryMb: 16 } });
  await repl.run(EARLIER);
  expect((await repl.run(source)).error).toMatchObject(limitError('memoryMb'));
  expect(await valueOf(repl, '[next(numbers), len("a" * 8_000_000)]')).toEqual([1, 8_000_000]);
  await expect(repl.set('text', 'a'.repeat(2 ** 25))).rejects.toThrow('limits.memoryMb');
});

test('files have a limit too', async () => {
  const repl = await python({ limits: { memoryMb: 16 } });
  for (const source of [
    'with open("a", "wb") as f:\n  while True: f.write(bytes(2**20))',
    'open("b", "w").truncate(10**9)',
  ])
    expect((await repl.run(source)).error.message).toContain('No space left');
});

test.each([
  ['Python', 'def f(): f()\nf()', 'RecursionError'],
  ['C', 'import json\njson.loads("[" * 100_000)', 'RecursionError'],
  ['generators', 'import sys\nsys.setrecursionlimit(10**5)\ndef f(): yield from f()\nnext(f())\n', 'RecursionError'],
  ['nothing, but an exit', 'os._exit(1)', 'SystemError'],
])('endless recursion through %s keeps the state', async (_, source, name) => {
  const repl = await python();
  await repl.run(EARLIER);
  expect((await repl.run(source)).error.name).toBe(name);
  expect(await valueOf(repl, 'next(numbers)')).toBe(1);
});

test('the limits of size and number', async () => {
  const llm = logged();
  const limits = {
    calls: 2,
    outputChars: 20,
    argumentBytes: 1000,
    resultBytes: 1000,
    sourceChars: 200,
    nestingDepth: 5,
  };
  const repl = await python({ tools: { llm: llm.tool }, limits });
  expect((await repl.run('while True:\n  try: llm(1)\n  except: pass')).error).toMatchObject({
    ...limitError('calls'),
    line: 2,
  });
  expect(llm.calls).toHaveLength(2);
  expect((await repl.run('llm(["a" * 500] * 10)')).error.message).toContain('limits.argumentBytes');
  expect((await repl.run('"a" * 2000')).error).toMatchObject(limitError('resultBytes'));
  expect((await repl.run('#'.repeat(201))).error).toMatchObject(limitError('sourceChars'));
  expect((await repl.run('\n[[[[[[1]]]]]]')).error).toMatchObject({ ...limitError('nestingDepth'), line: 2 });
  expect(await valueOf(repl, '"[[[[[[["')).toBe('[[[[[[[');
  expect((await repl.run('for i in range(50_000): print(f"é{i:08}")')).output).toBe(
    'é00000000\n\n[… 499980 characters left out (limits.outputChars is 20) …]\né00049999\n',
  );
});

test('get refuses a value whose copy would be far larger than it is', async () => {
  const repl = await python({ limits: { memoryMb: 16 } });
  await repl.run('repeated = ["a" * 10**6] * 1000');
  await expect(repl.get('repeated')).rejects.toThrow(/variable repeated .*limits.resultBytes/);
});

test('waiting is not computing, but wallMs ends it', async () => {
  const repl = await python({ limits: { cpuMs: 500, wallMs: 2500 } });
  expect(await valueOf(repl, 'import time\ntime.sleep(1.3)\n1')).toBe(1);
  expect((await repl.run('n = 1\ntime.sleep(99)')).error).toMatchObject({ ...limitError('wallMs'), line: 2 });
  expect(await repl.get('n')).toBe(1);
});

test.each([
  ['waits', 'try: wait(1)\nexcept BaseException: wait(2)'],
  ['computes', 'print(1)\nwhile True: pass'],
])('an abort stops a cell that %s, and keeps what it assigned', async (_, source) => {
  const wait = gated({ effect: 'write' });
  const repl = await python({ tools: { wait: wait.tool } });
  const cell = repl.cell();
  repl.on('output', () => cell.abort());
  repl.on('call', ({ type }) => type === 'started' && setImmediate(() => cell.abort()));
  expect((await cell.run({ source: `n = 1\n${source}` })).error.name).toBe('AbortError');
  const notes = wait.inputs().map(() => expect.stringMatching(/^An earlier cell was aborted.*wait\(1\)/));
  expect(await repl.run('n')).toMatchObject({ value: 1, notes });
  expect(wait.inputs()).not.toContain(2);
});

test('an abort stops C code too, from the checkpoint', async () => {
  const repl = await python();
  await repl.run('n = 1');
  const cell = repl.cell();
  repl.on('output', () => setTimeout(() => cell.abort(), 50));
  await cell.run({ source: 'print(1)\nsum(range(10**15))' });
  expect((await repl.run('n')).value).toBe(1);
});

test('a kill fails the running cell, and the REPL comes back from its checkpoint', async () => {
  const wait = gated({ effect: 'write' });
  const before = sandboxPids('real');
  const repl = await python({ tools: { wait: wait.tool }, dedicated: true });
  await repl.run('n = 1\ndef more(): return n + 1');
  const result = repl.run('n = 5\nwait(1)');
  await until(() => wait.calls.length === 1);
  for (const pid of sandboxPids('real')) if (!before.includes(pid)) process.kill(pid, 'SIGKILL');
  expect((await result).error.name).toBe('SandboxError');
  expect((await repl.run('more()')).value).toBe(2);
});
