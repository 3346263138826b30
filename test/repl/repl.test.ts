import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createLimiter, createRepl, formatResult, tool } from '../../src/index.js';
import { gated, keepSandbox, logged, open, stream, until } from '../support/repl.js';

keepSandbox();

describe('cells', () => {
  test('declarations persist, can be redeclared, and earlier functions see later values', async () => {
    const repl = await open();
    await repl.run(
      'const r = 1; let { a, b: [c] } = { a: 2, b: [3] }; var v = 4; function get() { return r + twice() } class K {}',
    );
    await repl.run('function twice() { return 10 }');
    expect((await repl.run('[get(), a, c, v, K.name, get.name]')).value).toEqual([11, 2, 3, 4, 'K', 'get']);
    await repl.run('const r = 2; let a; var v; const twice = () => 20');
    expect((await repl.run('[get(), a, v, twice.name]')).value).toEqual([22, undefined, 4, 'twice']);
  });

  test.each([
    ['1; 2', 2],
    ['return 3; 4', 3],
    ['const x = 1', undefined],
    ['if (true) { 5 } else { 6 }', 5],
    ['try { null.x } catch { "caught" }', 'caught'],
    ['await 7 // comment', 7],
    ['Promise.resolve(8)', 8],
    ['for (var i = 0, n = 0; i < 3; i++) n += i; for (var k of [5]) n += k; n', 8],
    ['if (false) var z = 1; else var z = 2\nz', 2],
    ['hoisted(); function hoisted() { return 1 }; hoisted()', 1],
    ['const f = (n) => () => n; f(1).name + f.toString()', '(n) => () => n'],
    ['new Map([[1n, new Set([new Date(0)])]])', new Map([[1n, new Set([new Date(0)])]])],
    ['({ get a() { try { null.x } catch { return 5 } } })', { a: 5 }],
    ['({ f() {} })', '{ f: [Function: f] }'],
  ])('the value of %j', async (source, value) => {
    const result = await (await open()).run(source);
    expect(result.error).toBeUndefined();
    expect(result.value).toEqual(value);
  });

  test.each([
    ['console.log(1)\n  const x = ;', { name: 'SyntaxError', line: 2, column: 13 }],
    ['let a: number = 1;\nconst b: string = );', { name: 'SyntaxError', line: 2, column: 19 }],
    ['const o = {};\nconst y = o.a.b', { name: 'TypeError', line: 2, column: 15 }],
    ['const o: Record<string, any> = {}; o.a.b', { name: 'TypeError', line: 1, column: 40 }],
    ['const c = 1; c = 2', { name: 'TypeError', message: 'Assignment to constant variable.' }],
    ['const c = 1; [1].forEach(() => c++)', { name: 'TypeError', message: 'Assignment to constant variable.' }],
    ['String({ early }); const early = 1', { name: 'ReferenceError' }],
    ['throw "text"', { name: 'Error', message: 'text' }],
    ['throw { code: 1 }', { message: '{ code: 1 }' }],
    ['await new Promise(() => {})', { message: expect.stringContaining('nothing can settle') }],
  ])('the error of %j', async (source, error) => {
    const result = await (await open()).run(source);
    expect(result.error).toMatchObject(error);
    expect(result.output).toBe('');
  });

  test('cells run in the order of their run calls, and one that never runs blocks nothing', async () => {
    const repl = await open({ tools: { llm: logged().tool }, variables: { log: [] } });
    const [never, first, second] = ['while (true) { await llm(1', 'log.push(1)', 'log.push(2)'].map((source) =>
      stream(repl, source),
    );
    await Promise.all([second.run(), first.run()]);
    expect(await repl.get('log')).toEqual([2, 1]);
    never.abort();
  });

  test('run({ source }) overrides what streamed', async () => {
    const llm = gated();
    const repl = await open({ tools: { llm: llm.tool } });
    const cell = stream(repl, 'await llm("draft");');
    await until(() => llm.calls.length === 1);
    const result = cell.run({ source: 'await llm("repaired")' });
    await until(() => llm.calls.length === 2);
    llm.calls[1].resolve('ok');
    expect(await result).toMatchObject({ value: 'ok', stats: { wasted: 1, claimed: 0 } });
    expect(llm.calls[0].call.signal.aborted).toBe(true);
  });

  test('get and set move copies, in turn with cells', async () => {
    const repl = await open();
    const list = [1];
    void repl.run('const list = 0');
    await repl.set('list', list);
    void repl.run('list.push(2)');
    expect([await repl.get('list'), list, await repl.get('absent')]).toEqual([[1, 2], [1], undefined]);
  });

  test('output is live', async () => {
    const llm = gated();
    const repl = await open({ tools: { llm: llm.tool } });
    const texts = [];
    repl.on('output', ({ text }) => texts.push(text));
    const result = repl.run('console.log("before"); console.error(await llm(1))');
    await until(() => texts.length === 1 && llm.calls.length === 1);
    llm.calls[0].resolve('after');
    expect((await result).output).toBe('before\nafter\n');
    expect(texts).toEqual(['before\n', 'after\n']);
  });

  test('the prelude runs first, and its helpers are speculated through', async () => {
    const llm = logged();
    const repl = await open({
      tools: { llm: llm.tool },
      prelude: 'const batch = (xs) => Promise.all(xs.map((x) => llm(x)))',
    });
    const cell = stream(repl, 'await batch([1, 2]);');
    await until(() => llm.calls.length === 2);
    expect(await cell.run()).toMatchObject({
      value: ['<1>', '<2>'],
      stats: { launched: 2, claimed: 2, missed: 0, wasted: 0 },
    });
    await expect(createRepl({ prelude: 'nope()' })).rejects.toThrow(/prelude failed: ReferenceError/);
  });

  test('formatResult gives output, value, error and notes', () => {
    const error = { name: 'Error', message: 'no', line: 2, toolName: 'llm' };
    expect(formatResult({ output: 'a\n', value: { b: 1 }, error, notes: ['c'] })).toBe(
      'a\n{ b: 1 }\nError: no (tool llm, line 2)\nNote: c',
    );
  });
});

describe('tools', () => {
  test('a blocking tool returns its value, or throws', async () => {
    const half = logged((n) => (n % 2 ? Promise.reject(new RangeError('odd')) : n / 2), { blocking: true });
    const repl = await open({ tools: { half: half.tool } });
    const source =
      '[4, 3].map((n) => { try { return half(n) } catch (e) { return e instanceof RangeError && e.toolName } })';
    expect((await repl.run(source)).value).toEqual([2, 'half']);
  });

  test('a call has its id, arguments and caller', async () => {
    const llm = logged();
    const repl = await open({ tools: { llm: llm.tool }, caller: { user: 7 }, speculation: 'off' });
    await repl.run('\nawait llm(1, "two")');
    expect(llm.calls[0].call).toMatchObject({
      tool: 'llm',
      input: 1,
      args: [1, 'two'],
      caller: { user: 7 },
      speculative: false,
    });
    expect(repl.events.map(({ type }) => type)).toEqual(['requested', 'started', 'ran']);
    expect(repl.events.at(-1)).toMatchObject({ id: llm.calls[0].call.id, line: 2, reason: 'off', result: '<1>' });
  });

  test.each([
    ['Standard Schema', z.object({ n: z.number() })],
    ['JSON Schema', { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }],
  ])('input is checked against a %s before any execution', async (_, inputSchema) => {
    const add = logged(({ n }) => n + 1, { inputSchema });
    const repl = await open({ tools: { add: add.tool } });
    const cell = stream(
      repl,
      'const bad = await add({ n: "x" }).catch((e) => e.message);\n[bad, await add({ n: 1, extra: undefined })];',
    );
    await until(() => add.calls.length === 1);
    expect((await cell.run()).value).toEqual([expect.stringMatching(/^Invalid input for add: .*number/), 2]);
    expect(add.calls).toHaveLength(1);
  });

  test('a direct call launches at once if it is safe, and a write waits for run', async () => {
    const [llm, save] = [logged(), logged(undefined, { effect: 'write' })];
    const repl = await open({ tools: { llm: llm.tool, save: save.tool } });
    const calls = [repl.call('save', 1), repl.call('llm', 2)];
    await until(() => llm.calls.length === 1);
    expect(save.calls).toEqual([]);
    expect(await Promise.all(calls.map((call) => call.run()))).toEqual(['<1>', '<2>']);
    expect(llm.calls).toHaveLength(1);
  });
});

describe('misuse', () => {
  const execute = () => 1;

  test.each([
    [() => tool({ execute, effect: 'safe' }), /tool.effect must be one of 'pure', 'read', 'write'; got 'safe'/],
    [() => tool({}), /tool.execute must be a function/],
    [() => tool({ execute, concurency: 2 }), /no option 'concurency'.*concurrency/],
    [() => tool({ execute, concurrency: 0 }), /concurrency must be a whole number from 1/],
    [() => tool({ execute, effect: 'read', deterministic: true }), /deterministic needs effect 'pure'/],
    [() => tool({ execute, limiter: createLimiter({}), concurrency: 1 }), /limiter replaces/],
    [() => createLimiter({ rateLimit: { limit: 1 } }), /rateLimit.intervalMs/],
    [
      () => createRepl({ speculation: 'fast' }),
      /speculation must be one of 'off', 'cautious', 'balanced', 'aggressive'/,
    ],
    [() => createRepl({ speculation: { maxInFlight: -1 } }), /speculation.maxInFlight/],
    [() => createRepl({ limits: { cpu: 1 } }), /no option 'cpu'.*cpuMs/],
    [() => createRepl({ tools: { f: execute } }), /tools.f must be made by tool/],
    [() => createRepl({ variables: { ok: 1, f: execute } }), /variable f cannot be copied/],
    [() => createRepl({ variables: { 'a-b': 1 } }), /identifier.*; got 'a-b'/],
    [() => createRepl({ parent: {} }), /parent must be the call/],
  ])('%s', async (misuse, message) => {
    await expect(async () => misuse()).rejects.toThrow(message);
  });

  test('a cell that has ended, and a REPL that is disposed', async () => {
    const repl = await open();
    const cell = repl.cell();
    expect(() => cell.write(1)).toThrow(/must be a string/);
    cell.end();
    expect(() => cell.write('1')).toThrow(/after cell.end/);
    await repl.dispose();
    expect(() => repl.cell()).toThrow(/disposed/);
    expect((await cell.run()).error.name).toBe('AbortError');
  });
});

test('a primitive reaches its tool and comes back unchanged, whatever its kind or length', async () => {
  const values = [-0, NaN, 2 ** 53, -1.5, '', 'a\0é', '\ud800', 'é'.repeat(500), '語'.repeat(501), 'x'.repeat(5000)];
  values.push(false, null, undefined, 10n);
  const echo = logged((input) => input, { effect: 'write' });
  const repl = await open({ tools: { echo: echo.tool } });
  await repl.set('values', values);
  const { value } = await repl.run('const back = []; for (const x of values) back.push(await echo(x)); back');
  expect([echo.inputs(), value]).toStrictEqual([values, values]);
});
