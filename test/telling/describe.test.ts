import { expect, test } from 'vitest';
import { languageNamed } from '../../src/languages/index.js';
import { describeSupplied } from '../../src/languages/supplied.js';
import { open } from '../support/repl.js';

const variables = {
  text: 'secret',
  rows: [1, 2],
  config: { secret: 1 },
  png: new Uint8Array(9),
  n: 7.5,
  ids: new Set([1]),
};
const items = (language, options) => describeSupplied(languageNamed(language), options, 100)().match(/(?<=^- ).*/gm);

test('the description has what the host supplied, and stays the same, also in a restored REPL', async () => {
  const options = { variables, prelude: 'const double = (n) => 2 * n', limits: { outputChars: 1234 } };
  const repl = await open(options);
  const text = repl.describe();
  expect(text).toMatch(/`rows`: an array of 2 items[^]*`function double\(n\)`[^]*at most 1234 characters/);
  expect(text).not.toContain('secret');
  await repl.run('rows = 1');
  const restored = await open({ ...options, snapshot: await repl.snapshot() });
  expect([repl.describe(), restored.describe()]).toEqual([text, text]);
});

test.each([
  ['javascript', ['an object of 1 keys', 'a Set of 1 items', 'of type number', 'of type Uint8Array, with 9 bytes']],
  ['python', ['a dict of 1 keys', 'a set of 1 items', 'a float', '9 bytes']],
])("variables have %s's types", (language, types) => {
  expect(items(language, { variables }).slice(0, 4)).toEqual(
    ['config', 'ids', 'n', 'png'].map((name, i) => `\`${name}\`: ${types[i]}`),
  );
});

test("a TypeScript prelude's helpers have their parameters and comments", () => {
  const prelude = `
    const KEY = 'secret', { a, b = 1 } = {}; // Not about batch.
    /**
     * Asks about all.
     */
    async function batch(prompts: string[], token = 'secret') { function inner() {} }
    // Adds.
    export const add = (x, ...rest) => x; class Box {}
    globalThis.late = function () {}
    function _own() {}`;
  expect(items('javascript', { prelude })).toEqual([
    '`KEY`',
    '`a`',
    '`b`',
    '`async function batch(prompts, token?)`: Asks about all.',
    '`function add(x, ...rest)`: Adds.',
    '`class Box`',
    '`function late()`',
  ]);
});

test("a Python prelude's helpers have their signatures and docstrings", () => {
  const prelude = `
    KEY: str = """secret
    def quoted(): pass"""
    @cache
    async def batch(
        prompts: list[str],  # all (of them
        token="secret",
    ) -> dict[str, int]:
        """Asks about
        all."""
        def inner(): pass
    class Box(Base): pass
    add = lambda x, y: x + y
    def _own(): pass`;
  expect(items('python', { prelude })).toEqual([
    '`KEY`',
    '`async def batch( prompts: list[str], token=..., ) -> dict[str, int]`: Asks about all.',
    '`class Box(Base)`',
    '`def add(x, y)`',
  ]);
});
