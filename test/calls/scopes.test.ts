// Who hears of a write, and what else outdates an early read.
import { expect, test } from 'vitest';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

const reader = (more = {}) => logged((path) => path, { effect: 'read', resources: (path) => [path], ...more });
const writer = () => gated({ effect: 'write', resources: (path) => [path] });
const causes = ({ events }, type) => events.filter((event) => event.type === type).map(({ cause }) => cause);

test.each([
  ['a', 'a', ['wasted:stale', 'ran:stale']],
  ['a', 'b', ['claimed']],
  [undefined, undefined, ['claimed']],
])('with other tools, scopes %s and %s give %j', async (mine, theirs, endings) => {
  const [repl, save] = [rig({ read: reader() }, { scope: mine }), writer()];
  await repl.want([['read', 'x']]);
  await repl.want([], { conclusive: false });
  await rig({ save }, { scope: theirs }).call('save', 'x');
  save.calls[0].resolve();
  await repl.call('read', 'x');
  expect(repl.endings()).toEqual(endings);
  if (endings.length > 1)
    expect(causes(repl, 'ran')).toEqual([{ kind: 'write', name: 'save', call: save.calls[0].call.id }]);
});

test('a REPL that is made during a write waits for its end', async () => {
  const [read, save] = [reader(), writer()];
  await rig({ read, save }).call('save', 'x');
  await rig({ read }).want([['read', 'x']]);
  expect(read.calls).toEqual([]);
  save.calls[0].resolve();
  await tick();
  expect(read.inputs()).toEqual(['x']);
});

test("a child is in its parent's scope, and is not held by the write that it serves", async () => {
  const [agent, read, save] = [gated({ effect: 'write' }), reader(), writer()];
  await rig({ agent }, { scope: 'family' }).call('agent', 1);
  const child = rig({ read }, { parent: agent.calls[0].call });
  await child.want([['read', 'x']]);
  expect(read.inputs()).toEqual(['x']);
  await rig({ save }, { scope: 'family' }).call('save', 'x');
  expect(child.endings()).toEqual(['wasted:stale']);
  for (const { calls } of [agent, save]) calls[0].resolve();
});

test('a read whose schema changes its resources is not launched over and over during a write', async () => {
  let checks = 0;
  const inputSchema = { '~standard': { validate: (path) => (checks++, { value: `dir/${path}` }) } };
  const [read, save] = [reader({ inputSchema }), writer()];
  const repl = rig({ read, save });
  await repl.call('save', 'dir/x');
  await repl.want([['read', 'x']]);
  expect([checks, read.inputs()]).toEqual([1, []]);
  save.calls[0].resolve();
  await tick();
  expect(read.inputs()).toEqual(['dir/x']);
});

const never = () => new Promise(() => {});

test.each([
  ['stays the same', () => ({ size: 1 }), ['claimed']],
  ['stays the same, and is async', async () => ({ size: 1 }), ['claimed']],
  ['changes', (nth) => nth, ['wasted:stale', 'ran:stale']],
  [
    'is one object that changes',
    (
      (same) => (nth) =>
        Object.assign(same, { nth })
    )({}),
    ['wasted:stale', 'ran:stale'],
  ],
  ['throws', () => JSON.parse('{'), ['ran:stale']],
  ['rejects at the claim', async (nth) => nth === 1 || JSON.parse('{'), ['wasted:stale', 'ran:stale']],
  ['hangs at the claim', (nth) => nth === 1 || never(), ['wasted:stale', 'ran:stale']],
])('a stamp that %s', async (_, stamp, endings) => {
  let taken = 0;
  const repl = rig({ read: reader({ stamp: () => stamp(++taken) }) });
  await repl.want([['read', 'x']]);
  const result = await repl.call('read', 'x');
  await tick(3000);
  expect([result, repl.endings()]).toEqual([{ value: 'x' }, endings]);
  for (const cause of causes(repl, 'ran')) expect(cause).toEqual({ kind: 'stamp' });
});

test('a write that follows a claim does not get in before its stamp is checked', async () => {
  let version = 0;
  const read = reader({ stamp: () => new Promise((resolve) => setTimeout(() => resolve(version), 100)) });
  const repl = rig({ read, save: logged(() => ++version, { effect: 'write' }) });
  await repl.want([['read', 'x']]);
  await tick(100);
  await repl.call('read', 'x');
  await repl.call('save', 'x');
  await tick(100);
  expect([version, repl.endings()]).toEqual([1, ['claimed', 'ran:write']]);
});

test.each([
  [1000, {}, 'ran:stale'],
  [1000, { stamp: () => 1 }, 'claimed'],
  [20, {}, 'claimed'],
])('after an approval of %i ms, a read with %o is %s', async (ms, more, ending) => {
  const authorize = ({ tool }) => tool === 'read' || new Promise((resolve) => setTimeout(resolve, ms, true));
  const repl = rig({ read: reader(more), other: logged() }, { authorize });
  await repl.want([['read', 'x']]);
  await repl.want([], { conclusive: false });
  await repl.call('other', 1);
  await tick(ms);
  await repl.call('read', 'x');
  expect(repl.endings().at(-1)).toBe(ending);
});

test('a tool that is added ties REPLs that had been strangers', async () => {
  const [read, save] = [reader(), writer()];
  const [repl, other] = [rig({ read }), rig({ save })];
  await repl.want([['read', 'x']]);
  await other.call('save', 'x');
  expect(repl.endings()).toEqual([]);
  other.setTools({ read, save });
  await other.call('save', 'x');
  expect(repl.endings()).toEqual(['wasted:stale']);
});

test('a write in progress holds back reads after its tool has been removed', async () => {
  const [read, save] = [reader(), writer()];
  const other = rig({ save });
  await other.call('save', 'x');
  other.setTools({});
  await rig({ read, save }).want([['read', 'x']]);
  expect(read.calls).toEqual([]);
});
