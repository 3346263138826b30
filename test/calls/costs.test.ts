// What `authorize` is told so that a quota counts a call once, and where the costs that tools report end up.
import { expect, test } from 'vitest';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

/** Allows every call, and logs what it was told. */
function asking() {
  const asked = [];
  const authorize = ({ input, speculative, claiming }) =>
    asked.push(`${input} ${speculative ? 'early' : 'real'}${claiming ? ' claiming' : ''}`) > 0;
  return { asked, authorize };
}

test('only the question about a call that was allowed early is claiming', async () => {
  const { asked, authorize } = asking();
  const llm = logged();
  const repl = rig({ llm }, { authorize });
  await repl.want([['llm', 'a']]);
  for (const input of ['a', 'a', 'b']) await repl.call('llm', input);
  expect(asked).toEqual(['a early', 'a real claiming', 'a real', 'b real']);
  expect(llm.calls.map(({ call }) => call.claiming)).toEqual([false, false, false]);
});

test('a call that takes the place of a launch in the queue is counted once', async () => {
  const { asked, authorize } = asking();
  const llm = gated({ concurrency: 1 });
  await rig({ llm }).call('llm', 'other');
  const repl = rig({ llm }, { authorize });
  await repl.want([['llm', 'a']]);
  await repl.call('llm', 'a');
  llm.calls[0].resolve();
  await tick();
  expect([asked, llm.inputs()]).toEqual([
    ['a early', 'a real claiming'],
    ['other', 'a'],
  ]);
  expect(llm.calls[1].call.claiming).toBe(false);
});

test.each([
  ['was refused', logged(), false],
  ['has failed', logged(() => JSON.parse('{')), true],
])('a call whose launch %s is a new one', async (_, llm, early) => {
  const claims = [];
  const repl = rig({ llm }, { authorize: (call) => (claims.push(call.claiming), early || !call.speculative) });
  await repl.want([['llm', 1]]);
  await repl.call('llm', 1);
  expect(claims).toEqual([false, false]);
});

test('a call whose launch was dropped before it started is counted once, and an identical one anew', async () => {
  const { asked, authorize } = asking();
  const llm = gated({ concurrency: 1 });
  await rig({ llm }).call('llm', 'other');
  const repl = rig({ llm }, { authorize });
  for (const wants of [[['llm', 'a']], [], [['llm', 'a']], []]) await repl.want(wants);
  for (const input of ['a', 'a']) await repl.call('llm', input);
  expect(asked).toEqual(['a early', 'a early claiming', 'a real claiming', 'a real']);
});

test('what was allowed for one cell is not claimed by the next', async () => {
  const { asked, authorize } = asking();
  const llm = gated({ concurrency: 1 });
  await rig({ llm }).call('llm', 'other');
  const repl = rig({ llm }, { authorize });
  await repl.want([['llm', 'a']]);
  await repl.endCell();
  await repl.call('llm', 'a');
  expect(asked).toEqual(['a early', 'a real']);
});

test.each([
  ['a yes', true, true],
  ['a no', false, false],
  ['no answer', new Promise(() => {}), false],
])('a pure call that overtakes the question about its launch goes by %s', async (_, answer, claiming) => {
  const claims = [];
  let respond;
  const early = new Promise((resolve) => (respond = resolve));
  const llm = logged();
  const repl = rig({ llm }, { authorize: (call) => (claims.push(call.claiming), !call.speculative || early) });
  await repl.want([['llm', 1]]);
  const result = await repl.call('llm', 1);
  respond(answer);
  await tick(1000);
  expect([claims, result, llm.inputs()]).toEqual([[false, claiming], { value: '<1>' }, [1]]);
});

/** A REPL with one launch of `agent`, and a child REPL that serves it. */
async function family(tools, options = {}) {
  const agent = gated();
  const top = rig({ agent });
  await top.want([['agent', 1]]);
  return { top, launch: agent.calls[0], child: rig(tools, { ...options, parent: agent.calls[0].call }) };
}

test("a child's call is counted once, though it is asked about again at its parent's claim", async () => {
  const { asked, authorize } = asking();
  const { top, child } = await family({ llm: logged() }, { authorize });
  await child.want([['llm', 'a']]);
  await child.call('llm', 'a');
  await child.call('llm', 'b');
  await top.call('agent', 1);
  expect(asked).toEqual(['a early', 'a early claiming', 'b early', 'a real claiming', 'b real claiming']);
});

const spending = () => logged((tokens, { report }) => report({ tokens, calls: 1, cached: undefined }));

test('reports are summed by name, with the wasted part apart', async () => {
  const repl = rig({ llm: spending() });
  await repl.want([
    ['llm', 1],
    ['llm', 10],
  ]);
  await repl.call('llm', 1);
  await repl.call('llm', 100);
  repl.abort();
  expect(repl.costs()).toEqual({ reported: { tokens: 111, calls: 3 }, reportedWasted: { tokens: 10, calls: 1 } });
});

test.each([
  ['claimed', ({ top, launch }) => (launch.resolve(), top.call('agent', 1)), 10],
  ['dropped', ({ top }) => top.abort(), 111],
])("a child's costs count once in the cell whose launch is %s", async (_, end, wasted) => {
  const made = await family({ llm: spending() });
  const { top, child, launch } = made;
  await child.want([['llm', 10]]);
  await child.call('llm', 1);
  child.abort();
  await end(made);
  launch.call.report({ tokens: 100 });
  expect(child.costs()).toMatchObject({ reported: { tokens: 11 }, reportedWasted: { tokens: 10 } });
  expect(top.costs()).toMatchObject({ reported: { tokens: 111 }, reportedWasted: { tokens: wasted } });
});

test('an attempt that is made again is wasted', async () => {
  const llm = logged((_, { report, speculative }) => (report({ usd: 1 }), speculative && JSON.parse('{')));
  const { top, child } = await family({ llm });
  await child.call('llm', 1);
  await top.call('agent', 1);
  expect(top.costs()).toEqual({ reported: { usd: 2 }, reportedWasted: { usd: 1 } });
});

test('amounts are checked, and any name is only a name', async () => {
  const llm = gated();
  const repl = rig({ llm });
  await repl.call('llm', 1);
  const { report } = llm.calls[0].call;
  expect(() => report(12)).toThrow('The amounts of call.report must be an object; got 12.');
  for (const usd of [NaN, Infinity, '1', null])
    expect(() => report({ tokens: 1, usd })).toThrow("The amount 'usd' of call.report must be a finite number");
  report(JSON.parse('{ "__proto__": 1, "constructor": 2 }'));
  expect(JSON.stringify(repl.costs().reported)).toBe('{"__proto__":1,"constructor":2}');
});
