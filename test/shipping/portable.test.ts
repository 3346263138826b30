// V8's own clone is the oracle.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../sandbox/process/pack.js';
import { fromPortable, toPortable } from '../../sandbox/process/portable.js';
import { keyOf } from '../../src/calls/call-key.js';

const copy = (value) => fromPortable(JSON.parse(Buffer.from(JSON.stringify(toPortable(value))).toString()));

/** A call's key loses nothing: types, the order of keys, holes, `-0` and aliases all count. */
function expectSameCopy(value) {
  const key = keyOf('', [unpack(pack(value))]);
  expect(key).toBeDefined();
  expect(keyOf('', [copy(value)])).toBe(key);
}

test('generated values are copied as V8 copies them', () => {
  const kinds = ['BigInt', 'BoxedValues', 'Date', 'Map', 'Set', 'NullPrototype', 'SparseArray', 'TypedArray'];
  const anything = fc.anything({ ...Object.fromEntries(kinds.map((kind) => [`with${kind}`, true])), maxDepth: 3 });
  fc.assert(
    fc.property(anything, (value) => expectSameCopy([value, { again: value }])),
    { seed: 1, numRuns: 500 },
  );
});

const cycle = { map: new Map(), set: new Set(), error: new TypeError('wrong', { cause: undefined }) };
cycle.map.set(cycle, cycle.set.add(cycle));
cycle.error.cause = cycle;

test.each(
  Object.entries({
    cycles: cycle,
    'inherited names': JSON.parse('{ "__proto__": { "a": 1 }, "toString": 2 }'),
    'a match': /(?<first>a)/d.exec('a'),
    'a hole and a name': Object.assign(new Array(2), { 0: 'a', name: 'b' }),
    'half of a pair': ['\ud800', '\0\n\u2028'],
    'an instance': new (class Row {
      n = 1;
    })(),
    'part of a buffer': [Buffer.from('abc'), new DataView(new Uint8Array([1, 2, 3]).buffer, 1), new ArrayBuffer(2)],
    'odd values': [new Date(NaN), /a/gu, -(2n ** 70n), Object(1n), Object.assign(new Error('a'), { name: 'Own' })],
    'a long list': new Array(300_000).fill(1),
  }),
)('%s', (_, value) => expectSameCopy(value));

test('what V8 refuses is refused', () => {
  const refused = [() => {}, Symbol('a'), Promise.resolve(), new WeakMap(), [].values(), new Proxy({}, {})];
  for (const value of refused) {
    expect(() => pack({ value })).toThrow('could not be cloned');
    expect(() => toPortable({ value })).toThrow('could not be cloned');
  }
});
