import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { tool } from '../../src/index.js';
import { gated, keepSandbox, logged, open, stream, until } from '../support/repl.js';

keepSandbox();

describe.each(['off', 'balanced'])('at %s', (speculation) => {
  test.each([
    ['a loop', 'while (true);'],
    ['a loop after an await', 'await llm(1); for (;;) try { while (true); } catch {}'],
    ['a loop in a timer', 'setTimeout(() => { for (;;); })'],
    ['a microtask chain', 'const spin = () => Promise.resolve().then(spin); spin(); 0'],
    ['a regular expression', '/^(a+)+$/.test("a".repeat(50) + "!")'],
    ['a getter in the value', '({ get x() { for (;;); } })'],
    ['a loop behind a queued write', 'Promise.resolve().then(() => save(1)); while (true);'],
  ])('%s stops at cpuMs, with the state kept and nothing run later', async (_, spin) => {
    const save = logged(undefined, { effect: 'write' });
    const repl = await open({ tools: { llm: logged().tool, save: save.tool }, limits: { cpuMs: 300 }, speculation });
    expect((await stream(repl, `const kept = 1; ${spin}`).run()).error.message).toMatch(/limits.cpuMs is 300/);
    expect(await repl.run('await llm(kept)')).toMatchObject({ value: '<1>', notes: [] });
    expect(save.calls).toEqual([]);
  });

  test.each([
    [{ sourceChars: 20 }, `"${'x'.repeat(30)}"`],
    [{ nestingDepth: 5 }, '[[[[[[1]]]]]]'],
    [{ nestingDepth: 200 }, `${'('.repeat(50_000)}1`],
    [{ nestingDepth: 200 }, `1${'+1'.repeat(100_000)}`],
    [{ argumentBytes: 100 }, 'await llm("x".repeat(200))'],
    [{ resultBytes: 100 }, 'await llm("x".repeat(100))'],
    [{ resultBytes: 100 }, '"x".repeat(200)'],
    [{ calls: 3 }, 'for (;;) try { await llm(1) } catch {}'],
    [{ wallMs: 200 }, 'await new Promise((r) => setTimeout(r, 60000))'],
    [{ wallMs: 200 }, 'while (true);'],
    [{ memoryMb: 32 }, 'const all = []; for (;;) all.push(new Array(1e5).fill(0))'],
  ])('%j is named in its error', async (limits, source) => {
    const repl = await open({ tools: { llm: logged().tool }, variables: { kept: 1 }, limits, speculation });
    const { error } = await repl.run(source);
    expect(error.message).toContain(`limits.${Object.entries(limits)[0].join(' is ')}`);
    expect((await repl.run('kept')).value).toBe(1);
  });
});

test('output keeps its head and tail', async () => {
  const repl = await open({ limits: { outputChars: 20 } });
  const { output } = await repl.run('for (let i = 1000; i < 2000; i++) console.log(i)');
  expect(output).toBe('1000\n1001\n\n[… 4980 characters left out (limits.outputChars is 20) …]\n1998\n1999\n');
  expect((await repl.run('console.log("x".repeat(19))')).output).toHaveLength(20);
});

test('waiting for tools is not CPU time, and waiting for a person is not wall time', async () => {
  const slow = (blocking) => tool({ blocking, execute: () => sleep(700, 1) });
  const repl = await open({ tools: { a: slow(true), b: slow(false) }, limits: { cpuMs: 500 } });
  expect((await repl.run('a() + await b()')).value).toBe(2);
  const asked = await open({
    tools: { llm: logged().tool },
    limits: { wallMs: 1000 },
    authorize: () => sleep(1500, true),
  });
  expect((await asked.run('await llm(1)')).value).toBe('<1>');
});

test('early calls do not count against the call limit', async () => {
  const llm = logged((input) => input);
  const repl = await open({ tools: { llm: llm.tool }, limits: { calls: 1 } });
  const cell = stream(repl, 'for (const n of [1, 2, 3]) { await llm(n);');
  await until(() => llm.calls.length === 3);
  cell.write('break }');
  expect((await cell.run()).error).toBeUndefined();
});

test('a native that ignores the time limit is ended with its process', async () => {
  const repl = await open({ limits: { cpuMs: 200 }, dedicated: true });
  await repl.run('const kept = 1');
  const { error } = await repl.run('[].includes.call({ length: 2 ** 53 - 1 }, 1)');
  expect(error.message).toContain('limits.cpuMs');
  expect((await repl.run('kept')).value).toBe(1);
});

describe('abort', () => {
  test.each([false, true])(
    'stops a cell that waits for a call (blocking: %s), and aborts the call',
    async (blocking) => {
      const [llm, save] = [gated({ blocking }), logged(undefined, { effect: 'write' })];
      const repl = await open({ tools: { llm: llm.tool, save: save.tool } });
      const controller = new AbortController();
      const result = repl.run('let step = 1; try { await llm(1) } catch { step = 2 } await save(step)', {
        signal: controller.signal,
      });
      await until(() => repl.events.some(({ type }) => type === 'requested') && llm.calls.length === 1);
      controller.abort();
      expect((await result).error.name).toBe('AbortError');
      expect(llm.calls[0].call.signal.aborted).toBe(true);
      expect([await repl.get('step'), save.calls]).toEqual([1, []]);
    },
  );

  test('stops a cell that is computing', async () => {
    const repl = await open({ variables: { kept: 1 } });
    const cell = stream(repl, 'console.log("in"); while (true);');
    repl.on('output', () => cell.abort());
    expect(await cell.run()).toMatchObject({ output: 'in\n', error: { name: 'AbortError' } });
    expect(await repl.run('kept')).toMatchObject({ value: 1, notes: [expect.stringMatching(/^Cell 1 was aborted/)] });
  });

  test('before its turn, runs nothing', async () => {
    const repl = await open({ variables: { log: [] } });
    const first = repl.run('await new Promise((r) => setTimeout(r, 20))');
    const second = stream(repl, 'log.push(1)');
    const result = second.run();
    second.abort();
    await Promise.all([first, result, repl.run('log.push(2)', { signal: AbortSignal.abort() })]);
    expect(await repl.get('log')).toEqual([]);
  });
});
