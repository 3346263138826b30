import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeValue, encodeValue, TooLargeError } from '../../sandbox/python/common/values.js';
import { python } from './support.js';

const beyondSafe = fc.bigInt().filter((value) => !Number.isSafeInteger(Number(value)));
const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\ud800', 'a\udfffé'));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { depthSize: 'small' },
    fc.oneof(fc.constant(null), fc.boolean(), fc.double(), fc.maxSafeInteger(), beyondSafe, text, fc.uint8Array()),
    fc.date({ min: new Date('0001-01-02'), max: new Date('9999-01-01'), noInvalidDate: true }),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(text, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    fc.array(fc.tuple(fc.integer(), tie('value')), { minLength: 1, maxLength: 3 }).map((entries) => new Map(entries)),
    fc.array(text, { maxLength: 3 }).map((items) => new Set(items)),
  ),
}));

test('any value comes back from Python as it went in', async () => {
  const values = fc.sample(value, { seed: 1, numRuns: 500 });
  const repl = await python({ variables: { values } });
  expect(await repl.get('values')).toEqual(values);
});

test('cycles and aliases cross', async () => {
  const node = { children: [] };
  node.children.push(node, node.children);
  const back = await (await python({ variables: { node } })).get('node');
  expect([back.children[0] === back, back.children[1] === back.children]).toEqual([true, true]);
});

test('bytes that are cut short, or hold too much, are refused', () => {
  const bytes = encodeValue([{ a: 'b'.repeat(100) }, 2n ** 80n, 0.5]);
  for (let length = 0; length < bytes.length - 1; length++)
    expect(() => decodeValue(bytes.subarray(0, length))).toThrow();
  expect(() => decodeValue(bytes, 50)).toThrow(TooLargeError);
});
