import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CellStream } from '../../sandbox/javascript/syntax/stream.js';

const STATEMENTS = [
  'const a = docs\n  .map((d) => d / 2)\n  .join("/")',
  'if (a) b()\nelse c()',
  'try { x(`${"}"} ${{ a: 1 }.a}`) } catch {}\nfinally { y() }',
  'do { z() } while (q)',
  'let r = /[)}]"/g.test(s) ? 1 : 2 // )\n',
  '/* f() { */ label: for (;;) break label',
  'class A { static m() {} }',
  'function f({ a = 1 }) { return a }',
  'k = (1)\n  in o',
];

function read(source, sizes) {
  const stream = new CellStream();
  const seen = [];
  for (let end = 0, i = 0; end < source.length; i++) {
    stream.read(source.slice(0, (end += sizes[i % sizes.length])), false);
    // A closed statement is never parsed again.
    expect(stream.closed.slice(0, seen.length).every((statement, index) => statement === seen[index])).toBe(true);
    seen.push(...stream.closed.slice(seen.length));
  }
  stream.read(source, true);
  return stream.closed.map(({ code, node, line }) => [line, code.slice(node.start, node.end)]);
}

test('any chunking gives the statements and lines of the whole', () => {
  const programs = fc.array(fc.tuple(fc.constantFrom(...STATEMENTS), fc.constantFrom(';', ';\n', '\n', '\r\n\n')), {
    minLength: 1,
    maxLength: 6,
  });
  const chunkings = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
  fc.assert(
    fc.property(programs, chunkings, (parts, sizes) => {
      const source = parts
        .map(([text, end], index) => text.replace(/\b(const|let|class|function) (\w)/, `$1 $2${index}`) + end)
        .join('');
      const trimmed = (statements) =>
        statements.filter(([, text]) => text !== ';').map(([line, text]) => [line, text.replace(/;$/, '')]);
      expect(trimmed(read(source, sizes))).toEqual(trimmed(read(source, [source.length])));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a cell that turns out to be TypeScript is read again as such', () => {
  const stream = new CellStream();
  const source = 'f<T>(x);\ninterface T { a: string; b(): void }\nconst y: T = g(1);\n';
  for (let end = 1; end <= source.length; end++) stream.read(source.slice(0, end), false);
  expect(stream.closed.map(({ code, node, line }) => [line, code.slice(node.start, node.end)])).toEqual([
    [1, 'f(x);'],
    [3, 'const y = g(1);'],
  ]);
});
