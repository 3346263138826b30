import { expect, test } from 'vitest';
import { createScanners } from '../../src/languages/python/scanner.js';

const createScanner = createScanners(['llm', 'read-file']);

test.for([
  [['x = ll', 'm("a"', ')'], 'call'],
  [['x = [llm(\n', 'a', ')'], 'call'],
  [['tools["read-file"]', '("a")'], 'call'],
  [['print(f"{llm(a)}', '"'], 'call'],
  [['llm("a")\n', 'x = len(y)'], 'code'],
  [['for x in xs:\n  n += 1\n', 'p'], 'code'],
  [['x = llm(a) ', '+ 1'], 'call'],
  [['x = film(a', ')'], 'inert'],
  [['llm("a long', ' prompt'], undefined],
])('the last of the deltas %j is %s', ([deltas, trigger]) => {
  const scanner = createScanner();
  expect(deltas.map((delta) => scanner.scan(delta, false)).at(-1)).toBe(trigger);
});

test.for([
  ['print(1)', false],
  ['print(llm("a"))', false],
  ['llm(llm("a"))', true],
  ['[llm(x) for x in xs]', true],
  ['llm.map(xs)', true],
  ['ask = llm', true],
])('whether %j may make two calls', ([source, expected]) => {
  const scanner = createScanner();
  scanner.settle(source);
  expect(scanner.mayCallTwice).toBe(expected);
});
