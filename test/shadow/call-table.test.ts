import { expect, test } from 'vitest';
import { CallTable } from '../../sandbox/javascript/guest/shadow/call-table.js';

const long = 'x'.repeat(20_000);
const numbers = Array.from({ length: 5000 }, (_, index) => index / 3);

const distinct = () => [
  ...[3, 1, 4, 0, 2].flatMap((n) => [[long + n], [n + long], [long, n], [{ text: long + n }]]),
  [long + 1, long + 2],
  [long + 2, long + 1],
  ['$1'],
  ...[0, -0, NaN, '0', undefined, 1e-300].map((last) => [[...numbers, last]]),
  [Object.assign([...numbers], { length: 5001 })],
  [Object.assign([...numbers], { length: 5001, extra: 0 })],
  [Object.assign([...numbers], { extra: 0 })],
  [[...numbers]],
  [Float64Array.from(numbers)],
  [Float64Array.from(numbers).buffer],
  ...[[1], [1, 0], [0, 1], [1, 0, 0]].map((bytes) => [Uint8Array.from(bytes)]),
];

test('calls with long or numeric arguments are told apart, and found again', () => {
  const table = new CallTable();
  const calls = distinct().map((args) => table.find('f', args));
  expect(new Set(calls).size).toBe(calls.length);
  expect(distinct().map((args) => calls.indexOf(table.find('f', args)))).toEqual([...calls.keys()]);
});
