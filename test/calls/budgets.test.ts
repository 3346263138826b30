// What the host holds for a cell, and for how long.
import { expect, test } from 'vitest';
import { keyOf } from '../../src/calls/call-key.js';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

const wants = (...inputs) => inputs.map((input) => ['llm', input]);
const never = () => new Promise(() => {});

test('a finished pure result outlives its retraction, and is out of the way meanwhile', async () => {
  const llm = logged();
  const repl = rig({ llm }, { speculation: { maxAhead: 2 } });
  await repl.want(wants(1, 2));
  await repl.want(wants(3, 4));
  await repl.call('llm', 1);
  await repl.endCell();
  expect(llm.inputs()).toEqual([1, 2, 3, 4]);
  expect(repl.endings()).toEqual(['claimed', 'wasted:retracted', 'wasted:unclaimed', 'wasted:unclaimed']);
});

test('spare results count toward maxWasted', async () => {
  const llm = logged();
  const repl = rig({ llm }, { speculation: { maxWasted: 2 } });
  for (const input of [1, 2, 3, 4]) await repl.want(wants(input));
  expect(llm.inputs()).toEqual([1, 2]);
});

test('past its cap the journal lets go, launches stop, and the next cell starts afresh', async () => {
  const llm = logged(() => 'x'.repeat(4000));
  const repl = rig({ llm }, { limits: { journalBytes: 10_000 }, speculation: { maxInFlight: 1 } });
  await repl.want(wants(1, 2, 3, 4, 5, 6));
  expect(llm.inputs()).toEqual([1, 2, 3]);
  for (const input of [1, 2, 3, 4, 5, 6, 7, 8]) expect((await repl.call('llm', input)).value).toHaveLength(4000);
  expect([
    llm.calls.length,
    repl.cache.journal.entries,
    repl.cache.takeChanges().flatMap(({ outcomes }) => outcomes),
  ]).toEqual([8, [], []]);
  expect(repl.events.at(-1)).toMatchObject({ reason: 'budget', cause: { kind: 'budget', name: 'journalBytes' } });
  await repl.endCell();
  await repl.want(wants(9));
  expect(llm.calls.at(-1)).toMatchObject({ input: 9, early: true });
});

test.each([
  ['authorize', (hangs) => [{}, { authorize: ({ input }) => !hangs(input) || never() }]],
  [
    'a schema',
    (hangs) => [{ inputSchema: { '~standard': { validate: (value) => (hangs(value) ? never() : { value }) } } }],
  ],
  ['a tool', () => [{}]],
])('%s that never answers holds no budget past its cell', async (_, make) => {
  const hangs = (input) => input === 'hangs';
  const [definition, options] = make(hangs);
  const llm = logged((input) => hangs(input) && never(), definition);
  const repl = rig({ llm }, { ...options, speculation: { maxInFlight: 1 } });
  await repl.want(wants('hangs'));
  await repl.endCell();
  await repl.want(wants('next'));
  expect(llm.inputs()).toContain('next');
});

test('identical calls to a deterministic tool that are made at once share a failure, and a later one tries again', async () => {
  const llm = gated({ deterministic: true });
  const repl = rig({ llm });
  const results = [await repl.call('llm', 1), await repl.call('llm', 1), await repl.call('llm', 1)];
  llm.calls[0].reject(new Error('no'));
  await tick();
  expect([results, llm.calls.length]).toEqual([Array(3).fill({ error: 'no' }), 1]);
  await repl.call('llm', 1);
  expect(llm.calls).toHaveLength(2);
});

test('a retry gets the input that the program sent', async () => {
  const llm = gated();
  const repl = rig({ llm });
  await repl.want(wants('early'));
  await repl.call('llm', [1, 2]);
  llm.calls[1].input.pop();
  llm.calls[1].reject(new Error('429'));
  await tick();
  llm.calls[0].resolve();
  await tick();
  expect(llm.calls[2].input).toEqual([1, 2]);
});

test('the keys of large arguments are short, and lose nothing', () => {
  const numbers = Array.from({ length: 5000 }, (_, index) => index);
  const long = 'x'.repeat(50_000);
  const distinct = [
    numbers,
    numbers.with(0, -0),
    numbers.with(4999, '4999'),
    Object.assign([...numbers], { extra: 1 }),
    Float64Array.from(numbers),
    long,
    `${long}\ud800`,
    `${long}\ud801`,
    `${long}\ufffd`,
    [long, ''],
    ['', long],
  ].map((input) => keyOf('f', [input]));
  expect(new Set(distinct).size).toBe(distinct.length);
  for (const key of distinct) expect(key.length).toBeLessThan(100);
  expect(keyOf('f', [new Array(5000).fill(0).map((_, index) => index)])).toBe(distinct[0]);
});
