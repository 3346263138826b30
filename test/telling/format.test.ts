import { expect, test } from 'vitest';
import { formatResult } from '../../src/index.js';
import { gap } from '../../sandbox/process/clip.js';

const shown = (result) => formatResult({ output: '', notes: [], ...result });

test.each([1, 7, 60, 300, 2000, 100_000])('the whole text keeps within outputChars of %i', (outputChars) => {
  const long = 'é😀'.repeat(50_000);
  const error = { name: 'Error', message: long, traceback: long, writes: [{ tool: 'save', args: [long] }] };
  for (const result of [{}, { value: long }, { output: long, value: [long] }, { error, notes: Array(30).fill(long) }]) {
    const text = shown({ ...result, limits: { outputChars } });
    expect([text.length <= outputChars, text.isWellFormed()]).toEqual([true, true]);
  }
});

test('long output gives way to the error and the notes, and its gap counts all that is missing', () => {
  const output = `${'a'.repeat(250)}${gap(9500, 500)}${'a'.repeat(250)}`;
  const error = { name: 'Error', message: 'no' };
  const text = shown({ output, error, notes: ['Look.'], limits: { outputChars: 500 } });
  const [, head, missing, tail] = /^(a+)\n\[… (\d+) .*\n(a+)\nError: no\nNote: Look.$/.exec(text);
  expect(head.length + Number(missing) + tail.length).toBe(10_000);
});

test('a value is cut only by limits that can be set', () => {
  expect(shown({ value: 'x'.repeat(90_000) })).toHaveLength(90_000);
  expect(shown({ value: [[[1]], 2, 3], limits: { valueDepth: 1, valueItems: 2 } })).toBe(
    '[ [ [Array] ], 2, ... 1 more item ]',
  );
  expect(shown({ value: Array(5000).fill(1), limits: { valueItems: Infinity } })).not.toContain('more items');
});

test.each([
  'one\ntwo',
  `it's "quoted"\n\tand \`ticked\`, with \\n and \\\\ as text\n`,
  `${'a long line of a file '.repeat(9)}\n`.repeat(5),
  `const text = 'a\\n' +\n  'b'; // Uint8Array(99) [ 1, 2 ]\n${'x'.repeat(99)}`,
])('text of several lines inside a value is shown as it is: %j', (text) => {
  expect(shown({ value: { name: "it's", nested: [{ text }] } })).toContain(`text: \`${text}\``);
});

test('a string of millions of escapes is shown too', () => {
  expect(shown({ value: [`${'\\'.repeat(5_000_000)}\nend`] })).toMatch(/\\\nend`\s*]$/);
});

test('a single line keeps its escapes', () => {
  expect(shown({ value: ['a\n', 'a\\nb'] })).toBe(String.raw`[ 'a\n', 'a\\nb' ]`);
});

test('bytes are counted, not listed', () => {
  const data = new Uint8Array(50_000).fill(200);
  expect(shown({ value: data })).toBe(`Uint8Array(50000) [ ${'200, '.repeat(8)}... 49992 more bytes ]`);
  expect(shown({ value: { data, buffer: data.buffer } }).length).toBeLessThan(250);
  expect(shown({ value: Uint8Array.of(1, 2) })).toBe('Uint8Array(2) [ 1, 2 ]');
});

test('an image in base64 is counted inside an object, and other long strings are not', () => {
  const data = `iVBORw0KGgo${'A'.repeat(5005)}`;
  expect(shown({ value: [data] })).toContain("'iVBORw0KGgoAAAAA'... 5000 more characters of base64");
  expect(shown({ value: data })).toBe(data);
  expect(shown({ value: [data.slice(1)] })).toContain(data.slice(1));
});
