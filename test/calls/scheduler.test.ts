// Speculation causes no failure, and never stands in the way of a real call.
import { expect, test } from 'vitest';
import { createLimiter } from '../../src/index.js';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

const wants = (name, ...inputs) => inputs.map((input) => [name, input]);

test.each(['before', 'after'])('an early call that fails %s its claim is made afresh', async (when) => {
  const llm = gated();
  const repl = rig({ llm });
  await repl.want(wants('llm', 1));
  if (when === 'before') llm.calls[0].reject(new Error('503'));
  await repl.want(wants('llm', 1));
  const result = await repl.call('llm', 1);
  llm.calls[0].reject(new Error('503'));
  await tick();
  llm.calls[1].resolve('fresh');
  await tick();
  expect(result).toEqual({ value: 'fresh' });
  expect(repl.endings()).toEqual(['wasted:failed', 'ran:failed']);
});

test('after a failure, launches pause, and then keep to what the tool took', async () => {
  const llm = gated();
  const repl = rig({ llm });
  await repl.want(wants('llm', 1, 2, 3));
  llm.calls[2].reject(new Error('429'));
  await tick();
  llm.calls[0].resolve();
  llm.calls[1].resolve();
  await repl.want(wants('llm', 1, 2, 3, 4, 5, 6, 7, 8, 9));
  expect(llm.calls).toHaveLength(3);
  await tick(1000);
  expect(llm.inputs()).toEqual([1, 2, 3, 4, 5, 6]);
});

test('a real call that fails among early calls is tried once more, after they drain', async () => {
  const llm = gated();
  const repl = rig({ llm });
  await repl.want(wants('llm', 'early'));
  const result = await repl.call('llm', 'real');
  llm.calls[1].reject(new Error('429'));
  await tick();
  await repl.want(wants('llm', 'early', 'held'));
  expect(llm.calls).toHaveLength(2);
  llm.calls[0].resolve();
  await tick();
  llm.calls[2].reject(new Error('again'));
  await tick();
  expect([llm.inputs(), result]).toEqual([['early', 'real', 'real'], { error: 'again' }]);
});

test('an early call that never ends does not hold up that retry', async () => {
  const llm = gated();
  const repl = rig({ llm });
  await repl.want(wants('llm', 'poll'));
  await repl.call('llm', 'real');
  llm.calls[1].reject(new Error('no'));
  await tick(3000);
  expect([llm.inputs().slice(0, 3), repl.endings()]).toEqual([['poll', 'real', 'real'], ['wasted:preempted']]);
});

test('a real call that fails alone, or a write, is not tried again', async () => {
  const [llm, save] = [gated(), gated({ effect: 'write' })];
  const repl = rig({ llm, save });
  const results = [await repl.call('llm', 1), await repl.call('save', 1)];
  for (const { calls } of [llm, save]) calls[0].reject(new Error('no'));
  await tick();
  expect(results).toEqual([{ error: 'no' }, { error: 'no' }]);
});

test('real calls go first in a queue that REPLs and tools share', async () => {
  const limiter = createLimiter({ concurrency: 1 });
  const tools = { a: gated({ limiter }), b: gated({ limiter }) };
  await rig(tools).call('a', 'running');
  await rig(tools).want(wants('a', 'early'));
  await rig(tools).call('b', 'real');
  tools.a.calls[0].resolve();
  await tick();
  expect([tools.a.inputs(), tools.b.inputs()]).toEqual([['running'], ['real']]);
});

test('a real call takes the slot of the youngest unclaimed early call, and of no other', async () => {
  const llm = gated({ concurrency: 3 });
  const repl = rig({ llm });
  await repl.want(wants('llm', 1, 2, 3));
  await repl.call('llm', 3);
  await repl.call('llm', 'real');
  expect(llm.calls.map(({ call }) => call.signal.aborted)).toEqual([false, true, false, false]);
  expect(repl.endings()).toEqual(['wasted:preempted']);
});

test('a tool that ignores its signal keeps its slot', async () => {
  const llm = logged(() => new Promise((resolve) => setTimeout(resolve, 1000)), { concurrency: 1 });
  const repl = rig({ llm });
  await repl.want(wants('llm', 'early'));
  await repl.call('llm', 'real');
  expect(llm.inputs()).toEqual(['early']);
  await tick(1000);
  expect(llm.inputs()).toEqual(['early', 'real']);
});

test('a rate limit counts early and real calls together', async () => {
  const llm = logged(undefined, { rateLimit: { limit: 2, intervalMs: 1000 } });
  const repl = rig({ llm });
  await repl.want(wants('llm', 1, 2, 3, 4));
  await repl.call('llm', 'real');
  expect(llm.inputs()).toEqual([1, 2]);
  await tick(1100);
  expect(llm.inputs()).toEqual([1, 2, 'real', 3]);
});

test('a narrow tool does not use up the room of the others', async () => {
  const [narrow, wide] = [gated({ concurrency: 1 }), gated()];
  await rig({ narrow, wide }, { speculation: { maxInFlight: 4 } }).want([
    ...wants('narrow', 1, 2, 3, 4, 5),
    ...wants('wide', 1, 2),
  ]);
  expect(wide.inputs()).toEqual([1, 2]);
});

test('a call that waits for a person holds no slot', async () => {
  const llm = logged(undefined, { concurrency: 1 });
  const repl = rig({ llm }, { authorize: ({ input }) => input !== 'asks' || new Promise(() => {}) });
  await repl.call('llm', 'asks');
  expect(await repl.call('llm', 1)).toEqual({ value: '<1>' });
});

test("a claim promotes a call's children", async () => {
  const [agent, llm] = [gated(), gated({ concurrency: 1 })];
  const repl = rig({ agent, llm });
  await rig({ llm }).call('llm', 'running');
  await repl.want([...wants('llm', 'early'), ...wants('agent', 1, 2)]);
  for (const [index, { call }] of agent.calls.entries())
    await rig({ llm }, { parent: call }).call('llm', `child ${index + 1}`);
  await repl.call('agent', 2);
  llm.calls[0].resolve();
  await tick();
  expect(llm.calls[1]).toMatchObject({ input: 'child 2', early: false });
});

test('calls that hold every slot do not deadlock with their children', async () => {
  const limiter = createLimiter({ concurrency: 2 });
  const tools = { agent: gated({ limiter }), llm: logged(undefined, { limiter }) };
  const repl = rig(tools);
  await repl.call('agent', 1);
  await repl.call('agent', 2);
  const results = [];
  for (const { call } of tools.agent.calls) results.push(await rig(tools, { parent: call }).call('llm', 1));
  expect(results).toEqual([{ value: '<1>' }, { value: '<1>' }]);
});
