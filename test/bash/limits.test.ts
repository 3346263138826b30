import { expect, test } from 'vitest';
import { gated, logged, until } from '../support/repl.js';
import { bash, keepBash, outputOf } from './support.js';

keepBash();

const limitError = (name: string) => ({ name: 'LimitError', message: expect.stringContaining(`limits.${name}`) });

test('cpuMs stops a loop, in a job too, and keeps the state', async () => {
  const repl = await bash({ limits: { cpuMs: 1000 } });
  const { output, error } = await repl.run('x=1; echo before; while :; do :; done & sleep 1000');
  expect({ output, error }).toMatchObject({ output: 'before\n', error: limitError('cpuMs') });
  expect(await repl.get('x')).toBe('1');
});

test('cpuMs cuts off a utility, and undoes the cell', async () => {
  const repl = await bash({ limits: { cpuMs: 1000 }, variables: { x: 'kept' } });
  const { error, notes } = await repl.run('x=lost; awk "BEGIN { while (1) {} }"');
  expect({ error, notes }).toMatchObject({ error: limitError('cpuMs'), notes: [expect.stringContaining('undone')] });
  expect(await repl.get('x')).toBe('kept');
});

test('wallMs ends a wait', async () => {
  const repl = await bash({ limits: { wallMs: 500 }, tools: { llm: gated().tool } });
  expect((await repl.run('llm a & sleep 1000')).error).toMatchObject(limitError('wallMs'));
});

test('memoryMb ends the cell, and the REPL goes on from its checkpoint', async () => {
  const repl = await bash({ limits: { memoryMb: 32 } });
  await repl.run('x=kept');
  const { error } = await repl.run('s=$(seq 100000); for ((i = 0; ; i++)); do echo "$i$s" > $i; done');
  expect(error.message).toContain('limits.memoryMb');
  expect(await outputOf(repl, 'echo $x')).toBe('kept');
});

test('the limits on calls, their sizes, output and source', async () => {
  const llm = logged((input) => input.repeat(10));
  const limits = { calls: 3, argumentBytes: 50, resultBytes: 100, outputChars: 200, sourceChars: 99, nestingDepth: 3 };
  const repl = await bash({ limits, tools: { llm: llm.tool } });
  expect((await repl.run('while :; do llm a; done')).error).toMatchObject(limitError('calls'));
  expect(llm.calls.length).toBe(3);
  expect(await outputOf(repl, 'seq 100 | llm; echo $?')).toMatch(/limits.argumentBytes.*\n1$/);
  expect(await outputOf(repl, 'seq 10 | llm; echo $?')).toMatch(/limits.resultBytes.*\n1$/);
  expect(await outputOf(repl, 'seq 1000')).toMatch(/^1\n2\n.*left out.*999\n1000$/s);
  expect((await repl.run(`: ${'a'.repeat(99)}`)).error).toMatchObject(limitError('sourceChars'));
  expect((await repl.run('{ { { { :; }; }; }; }')).error).toMatchObject(limitError('nestingDepth'));
});

test("just-bash's own counts do not end a cell, but endless recursion does", async () => {
  const repl = await bash();
  expect(await outputOf(repl, 'awk "BEGIN { while (i < 120000) i++; print i }"; yes | head -n 1')).toBe('120000\ny');
  expect((await repl.run('f() { f; }; f')).error).toMatchObject({ name: 'LimitError', message: /recursion/ });
});

test('an abort leaves a function, and aborts its call', async () => {
  const llm = gated();
  const repl = await bash({ tools: { llm: llm.tool } });
  const cell = repl.cell();
  const running = cell.run({ source: 'x=outer; f() { local x=inner; y=$(llm a); echo never; }; f' });
  await until(() => llm.calls.length > 0);
  cell.abort();
  expect([(await running).error.name, llm.calls[0].call.signal.aborted]).toEqual(['AbortError', true]);
  expect(await outputOf(repl, 'echo $x; timeout 0.01 llm b; echo $?')).toBe('outer\n124');
});
