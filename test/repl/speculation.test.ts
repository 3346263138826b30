// Speculation through the whole runtime. test/shadow covers what a pass sees, and test/calls what the host allows.
import { expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { gated, keepSandbox, logged, open, stream, until } from '../support/repl.js';

keepSandbox();

test('a loop launches while its body streams, and each call is followed to its claim', async () => {
  const llm = logged();
  const repl = await open({ tools: { llm: llm.tool }, variables: { docs: ['a', 'b'] } });
  const cell = stream(repl, '// notes\nfor (const doc of docs) {\n  const note = await llm(doc)');
  await until(() => llm.calls.length === 2);
  cell.write(';\n  console.log(note);\n}');
  const { output, stats } = await cell.run();
  expect([output, stats.launched, stats.claimed, stats.missed, stats.wasted]).toEqual(['<a>\n<b>\n', 2, 2, 0, 0]);
  expect(stats.savedMs).toBeGreaterThan(0);
  const first = repl.events.filter(({ id }) => id === llm.calls[0].call.id);
  expect(first.map(({ type, line, cell }) => [type, line, cell])).toEqual(
    ['launched', 'settled', 'requested', 'claimed'].map((type) => [type, 3, 1]),
  );
});

test('a cell that does not parse runs nothing, and its retry claims its pure calls', async () => {
  const [llm, save] = [logged(), logged(undefined, { effect: 'write' })];
  const repl = await open({ tools: { llm: llm.tool, save: save.tool } });
  const cell = stream(repl, 'await save(0); const a = await llm(1);');
  await until(() => llm.calls.length === 1);
  cell.write(' console.log(a');
  expect((await cell.run()).error.name).toBe('SyntaxError');
  expect(save.calls).toEqual([]);
  expect(await repl.run('await llm(1)')).toMatchObject({ value: '<1>', stats: { claimed: 1 } });
});

test('a later cell is speculated on top of an earlier one', async () => {
  const llm = logged();
  const repl = await open({ tools: { llm: llm.tool } });
  const first = stream(repl, 'const a = await llm(1)');
  first.end();
  const second = stream(repl, 'await llm(a);');
  await until(() => llm.calls.length === 2);
  await first.run();
  expect((await second.run()).value).toBe('<<1>>');
  expect(llm.calls).toHaveLength(2);
});

test.each([
  ['the result of a write', 'for (const n of await save([1, 2, 3])) await read(n)'],
  ['a timer', 'await new Promise((r) => setTimeout(r, 5)); for (const n of [1, 2, 3]) await read(n)'],
  ['the date', 'const day = new Date(), t = Date.now(); for (const n of [1, 2, 3]) await read([n, day, t])'],
  ['random numbers', 'for (const n of [1, 2, 3]) await read(Math.random())'],
])('passes go on during the real run, past %s', async (_, source) => {
  const read = gated({ effect: 'read' });
  const repl = await open({ tools: { read: read.tool, save: logged((input) => input, { effect: 'write' }).tool } });
  const result = repl.run(source);
  await until(() => read.calls.length === 3);
  for (const call of read.calls) call.resolve();
  expect((await result).stats.wasted).toBe(0);
});

test('invalidate drops an early read, and the next pass launches it again', async () => {
  let version = 0;
  const read = logged(() => version, { effect: 'read', resources: (path) => [path] });
  const repl = await open({ tools: { read: read.tool } });
  const cell = stream(repl, '[await read("a"), await read("b")];');
  await until(() => read.calls.length === 2);
  version++;
  repl.invalidate(['b']);
  await until(() => read.calls.length === 3);
  expect((await cell.run()).value).toEqual([0, 1]);
});

test('a timer in the real cell drops an early read', async () => {
  let version = 0;
  const read = logged(() => version, { effect: 'read' });
  const repl = await open({ tools: { read: read.tool } });
  // The shadow does not run `eval`, so it does not see this sleep coming.
  const cell = stream(repl, 'await eval("new Promise((r) => setTimeout(r, 5))"); await read();');
  await until(() => read.calls.length === 1);
  version++;
  expect((await cell.run()).value).toBe(1);
});

test("a cell's own level overrides the REPL's", async () => {
  const llm = gated();
  const repl = await open({ tools: { llm: llm.tool }, speculation: 'off' });
  stream(repl, 'if (await llm(1)) await llm(2);', { speculation: 'aggressive' });
  await until(() => llm.calls.length === 2);
  await repl.dispose();
  expect(llm.calls.map(({ call }) => call.signal.aborted)).toEqual([true, true]);
  expect(repl.events.filter(({ type }) => type === 'wasted')).toHaveLength(2);
});

test('a child REPL stops with the call that it serves', async () => {
  const llm = gated();
  const agent = tool({
    effect: 'pure',
    async execute(_, parent) {
      const child = await createRepl({ tools: { llm: llm.tool }, parent });
      return child.run('await llm(1)').finally(() => child.dispose());
    },
  });
  const cell = stream(await open({ tools: { agent } }), 'await agent();');
  await until(() => llm.calls.length === 1);
  expect(llm.calls[0].early).toBe(true);
  cell.abort();
  expect(llm.calls[0].call.signal.aborted).toBe(true);
});
