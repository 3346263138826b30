import { afterAll, describe, expect, test } from 'vitest';
import { startPlainPython } from './plain-python.js';
import { pythonVersion } from './python-link.js';

describe.skipIf(!pythonVersion())('the Python oracle', () => {
  const python = startPlainPython();
  afterAll(() => python[Symbol.dispose]());
  const echo = (...args) => args;

  test('keeps the state of each REPL apart, and gives output, values and errors', async () => {
    const [one, other] = [await python.open({ variables: { n: 2 } }), await python.open()];
    expect(await one.run('m = n * 2\nprint("m", m)\n{m: (1.5, None)}')).toMatchObject({
      output: 'm 4',
      value: new Map([[4, [1.5, null]]]),
    });
    expect((await other.run('m')).error).toEqual({ name: 'NameError', message: "name 'm' is not defined" });
    expect([await one.has('m'), await other.has('m')]).toEqual([true, false]);
  });

  test('passes arguments and values by the rules of Python cells', async () => {
    const fail = () => Promise.reject(new Error('no'));
    const repl = await python.open({ tools: { echo, fail, 'a-b': { call: echo, parameters: ['x', 'y'] } } });
    const { value } = await repl.run('echo(b"a", 2**70, k=float("inf")), tools["a-b"](1, y=2), tools.echo.map("ab")');
    expect(value).toEqual([[Uint8Array.of(97), 2n ** 70n, { k: Infinity }], [{ x: 1, y: 2 }], [['a'], ['b']]]);
    expect((await repl.run('await fail()')).error).toEqual({ name: 'ToolError', message: 'no' });
  });

  test.each([
    ['threads', 'from concurrent.futures import ThreadPoolExecutor\nlist(ThreadPoolExecutor(2).map(meet, [1, 2]))'],
    ['coroutines', 'import asyncio\nawait asyncio.gather(meet_async(1), meet_async(2))'],
  ])('%s make their calls together', async (_, source) => {
    const waiting = [];
    const meet = (n) =>
      new Promise((resolve) => waiting.push(() => resolve(n)) === 2 && waiting.forEach((release) => release()));
    const repl = await python.open({ tools: { meet, meet_async: { call: meet, blocking: false } } });
    expect((await repl.run(source)).value).toEqual([1, 2]);
  });

  test('an abort leaves the cell where it waits', async () => {
    const abort = new AbortController();
    const repl = await python.open({ tools: { stop: () => abort.abort() } });
    const result = await repl.run('print(1)\ntry: stop()\nfinally: late = 1', { signal: abort.signal });
    expect(result).toMatchObject({ output: '1', error: { name: 'AbortError' } });
    expect((await repl.run('"late" in globals()')).value).toBe(false);
  });
});
