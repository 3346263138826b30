import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { codeArgumentReader } from '../../src/streaming/code-argument.js';
import { FenceReader } from '../../src/streaming/fences.js';
import { split } from './wire.js';

describe('code in a JSON argument', () => {
  const read = (json, size) => split(json, size).map(codeArgumentReader());
  const hex = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

  test('comes out whole, in well-formed pieces, wherever it is split', () => {
    const code = fc.string({ unit: fc.oneof(fc.constantFrom(...'"\\\n:u{😀\ufeff'), fc.string({ unit: 'binary' })) });
    const size = fc.integer({ min: 1, max: 13 });
    const property = fc.property(code, fc.jsonValue(), size, fc.boolean(), (code, other, size, ascii) => {
      const plain = JSON.stringify({ before: { code: 'no', other }, why: 'code', code, after: other }, null, size % 3);
      const pieces = read(ascii ? plain.replace(/[^\n -~]/g, hex) : plain, size);
      expect(pieces.join('')).toBe(code);
      expect(pieces.every((piece) => piece.isWellFormed())).toBe(true);
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });

  test('comes out as soon as it is written', () => {
    expect(['{"co', 'de" : "a\\', 'nb\\u00', 'e9"', '}'].map(codeArgumentReader())).toEqual(['', 'a', '\nb', 'é', '']);
  });

  test.each(['{"code":5,"a":"b"}', '{"a":[{"code":"b"}]}', '{"a":"\\"code\\":\\"b"}', '{code:"b"}', '{"code":"\\x"}'])(
    'is not found in %s',
    (json) => expect(read(json, 3).join('')).toBe(''),
  );
});

describe('fenced blocks', () => {
  function reader() {
    const blocks = [];
    const fences = new FenceReader((language) => {
      const block = { language, code: '', closed: false };
      blocks.push(block);
      return { write: (code) => (block.code += code), end: () => (block.closed = true) };
    });
    return { blocks, fences };
  }

  test.each([
    ['several', 'One:\n```js\na\n```\nTwo:\n``` TS title\nb\n\nc\n```', ['js', 'a\n'], ['ts', 'b\n\nc\n']],
    ['backticks in code', '```js\nf(`\n`, "```");\n``\n```x\n```\n', ['js', 'f(`\n`, "```");\n``\n```x\n']],
    ['a longer fence', '````repl\n/*\n```\n*/\n`````\n', ['repl', '/*\n```\n*/\n']],
    ['tildes', '~~~js\n```\n~~~\n', ['js', '```\n']],
    ['a quoted block', '````md\n```js\na\n```\n````\n', ['md', '```js\na\n```\n']],
    ['a list item', '1. Run:\n   ```js\n   if (a)\n     b\n   ```\n', ['js', 'if (a)\n  b\n']],
    ['an indented fence in code', '```js\n    ```\n```\n', ['js', '    ```\n']],
    ['CRLF', '```js\r\na\r\n```\r\n', ['js', 'a\r\n']],
    ['inline code', '```js a``` and ```js\nb\n'],
  ])('%s', (_name, text, ...expected) => {
    for (let size = 1; size <= text.length; size++) {
      const { blocks, fences } = reader();
      for (const piece of split(text, size)) fences.write(piece);
      fences.endLine();
      expect(blocks).toEqual(expected.map(([language, code]) => ({ language, code, closed: true })));
    }
  });

  test('pass on code before its line ends', () => {
    const { blocks, fences } = reader();
    fences.write('```js\nawait f(');
    expect(blocks).toEqual([{ language: 'js', code: 'await f(', closed: false }]);
  });
});
