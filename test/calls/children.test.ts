// Nothing that happens to a child only because its parent is early reaches the parent's result.
import { expect, test } from 'vitest';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

/** A REPL with one launch of `agent`, and a child REPL that serves it. */
async function family(tools, options = {}, agent = gated()) {
  const top = rig({ agent });
  await top.want([['agent', 1]]);
  await top.want([], { conclusive: false });
  return { top, agent, launch: agent.calls[0], child: rig(tools, { ...options, parent: agent.calls[0].call }) };
}

test('a refusal only postpones the call until the claim', async () => {
  const { top, child } = await family({ llm: logged() }, { authorize: ({ speculative }) => !speculative });
  const result = await child.call('llm', 1);
  expect(result).toEqual({});
  await top.call('agent', 1);
  expect(result).toEqual({ value: '<1>' });
});

test.each([
  [true, ['claimed']],
  [false, ['wasted:not-authorized']],
])('a call that was allowed early is asked about again at the claim, with the answer %s', async (answer, endings) => {
  const asked = [];
  const authorize = ({ speculative }) => (asked.push(speculative), speculative || answer);
  const { top, child, launch } = await family({ llm: logged() }, { authorize });
  await child.call('llm', 1);
  launch.resolve('done');
  await top.call('agent', 1);
  expect([asked, top.endings()]).toEqual([[true, false], endings]);
});

test('a failure is not delivered: the call is made again after the claim, with its own input', async () => {
  const llm = logged((input, { speculative }) => (speculative ? JSON.parse(input.pop()) : input));
  const { top, child } = await family({ llm });
  const result = await child.call('llm', ['{']);
  expect(result).toEqual({});
  await top.call('agent', 1);
  expect([result, child.endings()]).toEqual([{ value: ['{'] }, ['ran:not-foreseen']]);
});

test("a real call that fails among a child's early calls is tried again", async () => {
  const llm = gated();
  await (await family({ llm })).child.call('llm', 'child');
  await rig({ llm }).call('llm', 'real');
  llm.calls[1].reject(new Error('429'));
  await tick();
  llm.calls[0].resolve();
  await tick();
  expect(llm.inputs()).toEqual(['child', 'real', 'real']);
});

test.each([
  ['returns without its child', ({ launch }) => launch.resolve('timed out')],
  ['aborts its child', ({ child }) => child.abort()],
])('a launch that %s, which waits for the claim, is dropped', async (_, giveUp) => {
  const save = logged(undefined, { effect: 'write' });
  const made = await family({ save });
  await made.child.call('save', 1);
  giveUp(made);
  await tick();
  expect([made.top.events.at(-1).cause, made.launch.call.signal.aborted]).toEqual([{ kind: 'child' }, true]);
  await made.top.call('agent', 1);
  expect([made.agent.calls.length, save.calls]).toEqual([2, []]);
});

test.each([
  ['a write', (read) => rig({ read, save: logged(undefined, { effect: 'write' }) }).call('save', 1)],
  ['its stamp', (_, disk) => disk.version++],
])("a child's read that is outdated by %s drops the launch above it", async (_, change) => {
  for (const depth of [1, 2]) {
    const disk = { version: 0 };
    const read = logged(undefined, { effect: 'read', stamp: () => disk.version });
    const { top, child, launch } = await family({ read });
    if (depth === 2) await child.want([['read', 'x']]);
    await child.call('read', 'x');
    launch.resolve('old');
    await tick();
    await change(read, disk);
    await top.call('agent', 1);
    expect(top.endings()).toEqual(['wasted:stale']);
  }
});

test('a claimed launch whose child has written is never dropped, and its failure is delivered', async () => {
  const save = logged(undefined, { effect: 'write' });
  const { top, child, agent, launch } = await family({ save }, {}, gated({ effect: 'read' }));
  await child.call('save', 1);
  const result = await top.call('agent', 1);
  top.invalidate();
  launch.reject(new Error('gave up'));
  await tick();
  expect([result, agent.calls.length, save.calls.length]).toEqual([{ error: 'gave up' }, 1, 1]);
});

test('a real call whose child has written is not tried again', async () => {
  const [agent, save] = [gated(), logged(undefined, { effect: 'write' })];
  const top = rig({ agent });
  await top.want([['agent', 'early']]);
  const result = await top.call('agent', 'real');
  await rig({ save }, { parent: agent.calls[1].call }).call('save', 1);
  agent.calls[1].reject(new Error('gave up'));
  await tick();
  expect(result).toEqual({ error: 'gave up' });
});

test('a launch that has returned still aborts its children when it is dropped', async () => {
  const { top, launch } = await family({ llm: gated() });
  launch.resolve();
  await tick();
  top.abort();
  expect(launch.call.signal.aborted).toBe(true);
});

test('a read does not overtake a write that waits for the claim', async () => {
  let text = 'old';
  const tools = {
    save: logged(() => (text = 'new'), { effect: 'write' }),
    load: logged(() => text, { effect: 'read' }),
  };
  const { top, child } = await family(tools);
  await child.call('save', 1);
  const loaded = await child.call('load', 1);
  await top.call('agent', 1);
  expect(loaded).toEqual({ value: 'new' });
});

test('a result that came while another call waited for the claim comes as much later', async () => {
  const [slow, quick] = [gated(), logged()];
  const authorize = ({ speculative, tool }) => !speculative || tool === 'slow';
  const { top, child } = await family({ slow, quick }, { authorize });
  const second = await child.call('slow', 1);
  const first = await child.call('quick', 1);
  await tick(300);
  slow.calls[0].resolve('late');
  await tick(1000);
  await top.call('agent', 1);
  expect([first, second]).toEqual([{ value: '<1>' }, {}]);
  await tick(320);
  expect(second).toEqual({ value: 'late' });
});

test.each(['before', 'during'])('a child that reads the clock %s a wait for the claim is given up', async (when) => {
  const { top, child } = await family({ save: logged(undefined, { effect: 'write' }) });
  if (when === 'before') child.readClock();
  await child.call('save', 1);
  if (when === 'during') child.readClock();
  expect(top.endings()).toEqual(['wasted:failed']);
});

test.each([
  ['a stamp that changes', (state) => ({ stamp: () => state.version }), 1, ['wasted:stale']],
  ['a stamp that does not', (state) => ({ stamp: () => state.version }), 0, ['claimed']],
  ['no stamp', () => ({}), 0, ['wasted:stale']],
])("a child's read with %s is checked after a person has answered", async (_, definition, change, endings) => {
  const state = { version: 1 };
  const person = () => new Promise((resolve) => setTimeout(() => resolve(Boolean((state.version += change))), 400));
  const load = logged(undefined, { effect: 'read', ...definition(state) });
  const { top, child, launch } = await family({ load }, { authorize: ({ speculative }) => speculative || person() });
  await child.call('load', 1);
  launch.resolve('done');
  await top.call('agent', 1);
  await tick(400);
  expect(top.endings()).toEqual(endings);
});

test("a claimed child's call preempts only once it has used up its head start", async () => {
  const llm = gated({ concurrency: 1 });
  const other = rig({ llm });
  await other.want([['llm', 'early']]);
  const { top, child } = await family({ llm });
  await tick(1000);
  await child.call('llm', 'child');
  // Time in the queue is no progress, so it adds nothing to the head start.
  await tick(5000);
  await top.call('agent', 1);
  await tick(900);
  expect(other.endings()).toEqual([]);
  await tick(200);
  expect(other.endings()).toEqual(['wasted:preempted']);
});

test('the children of an older launch go first, whichever asked first', async () => {
  const llm = gated({ concurrency: 1 });
  await rig({ llm }).call('llm', 'busy');
  const [older, younger] = [await family({ llm }), await family({ llm })];
  await younger.child.call('llm', 'younger');
  await older.child.call('llm', 'older');
  llm.calls[0].resolve();
  await tick();
  expect(llm.inputs()).toEqual(['busy', 'older']);
});
