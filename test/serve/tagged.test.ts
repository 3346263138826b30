import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromTagged, toTagged } from '../../src/integrations/serve/tagged.js';

const overTheWire = (value) => fromTagged(JSON.parse(JSON.stringify(toTagged(value))));
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);

const key = fc.oneof(fc.string(), fc.constantFrom('$int', '$bytes', '$map', '$object', '$ref', '__proto__', '\ud800'));
const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      fc.constant(null),
      fc.boolean(),
      fc.double(),
      fc.bigInt(),
      key,
      fc.uint8Array(),
      fc.date({ noInvalidDate: true }),
    ),
    fc.array(tie('value')),
    fc.array(tie('value')).map((items) => new Set(items)),
    fc.array(fc.tuple(tie('value'), tie('value')), { maxLength: 3 }).map((pairs) => new Map(pairs)),
    fc.array(fc.tuple(key, tie('value')), { maxLength: 2 }).map(Object.fromEntries),
  ),
}));

test('every value comes back as it was', () => {
  fc.assert(
    fc.property(values, (value) => void expect(overTheWire(value)).toStrictEqual(value)),
    { seed: 1, numRuns: 500 },
  );
  expect(overTheWire(nested(200))).toEqual(nested(200));
});

test('the written form is the documented one', () => {
  const value = [new Uint8Array([0, 255]), -255n, NaN, -0, 2 ** 60, new Map([[1, 2]]), new Set([1]), { $int: 1 }];
  expect(toTagged(value)).toEqual([
    { $bytes: 'AP8=' },
    { $int: '-0xff' },
    { $float: 'NaN' },
    { $float: '-0' },
    { $float: '1152921504606847000' },
    { $map: [[1, 2]] },
    { $set: [1] },
    { $object: [['$int', 1]] },
  ]);
  expect(fromTagged({ $int: '-18446744073709551617' })).toBe(-(2n ** 64n) - 1n);
});

test('what would not arrive whole is refused, without being written out', () => {
  const loop = [];
  loop.push(loop);
  const doubled = Array.from({ length: 60 }).reduce((half) => [half, half], 'text');
  expect(() => toTagged(loop)).toThrow('holds itself');
  expect(() => toTagged(doubled)).toThrow('limited to 128000000 bytes');
  expect(() => toTagged(new Array(2 ** 32 - 1))).toThrow('limited to 128000000 bytes');
  expect(() => toTagged(nested(201))).toThrow('nest only 200 deep');
  expect(() => toTagged({ pattern: /a/ })).toThrow('type RegExp');
  expect(() => toTagged(new Float32Array(1))).toThrow('type Float32Array');
  expect(() => fromTagged(nested(100_000))).toThrow('nest only 200 deep');
  expect(() => fromTagged(JSON.parse('[9007199254740993]'))).toThrow('Send it as $int or $float');
});

test.each([
  { $bytes: 'not base64' },
  { $bytes: 1 },
  { $int: '' },
  { $int: 1 },
  { $float: 'one' },
  { $date: '2026-02-30T00:00:00.000Z' },
  { $set: 'text' },
  { $map: [[1]] },
  { $object: [[1, 2]] },
])('%j is malformed', (json) => {
  expect(() => fromTagged(json)).toThrow('malformed');
});
