import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { describe } from '../../src/languages/python/describe.js';

const define = (options = {}) => ({ effect: 'write', execute() {}, ...options });
const stubs = (tools) => /^(`{3,})python\n([^]*)\n\1$/m.exec(describe(tools))[2];
const hasPython = spawnSync('python3', ['--version']).status === 0;

/** Compiles each source with python3, and gives the docstrings of its functions. */
function docstrings(sources) {
  const script = `
import ast, json, sys, warnings
warnings.simplefilter("error")
def read(source):
    compile(source, "stubs", "exec")
    return [ast.get_docstring(node) for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
print(json.dumps([read(source) for source in json.load(sys.stdin.buffer)]))`;
  const { stdout, stderr } = spawnSync('python3', ['-c', script], { input: JSON.stringify(sources), encoding: 'utf8' });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('declares tools from their schemas and descriptions', () => {
  const tools = {
    search: define({
      description: 'Finds pages.',
      inputSchema: z.object({ query: z.string().describe('Keywords.'), limit: z.int().min(1).default(5) }),
      outputSchema: z.array(z.object({ url: z.string(), kind: z.enum(['page', 'file']).optional() })),
    }),
    'read-file': define({ inputSchema: { type: 'string', description: 'A path.' } }),
    bare: define({ blocking: false }),
  };
  expect(stubs(tools)).toBe(`\
class SearchOutputItem(TypedDict):
    url: str
    kind: NotRequired[Literal["page", "file"]]

async def bare(*args, **kwargs) -> Any: ...

# Call this one as tools["read-file"](...)
def _(input: str, /) -> Any:
    """input: A path."""

def search(query: str, limit: int = 5) -> list[SearchOutputItem]:
    """Finds pages.

    query: Keywords.
    limit: (minimum=1)
    """`);
});

test.each([
  [
    'a required key after an optional one',
    z.object({ a: z.int().optional(), b: z.string() }),
    'a: int = ..., *, b: str',
  ],
  ['a first key that may be a dict', z.object({ a: z.record(z.string(), z.boolean()) }), '*, a: dict[str, bool]'],
  ['a key that is a keyword', z.object({ from: z.string() }), 'input: FInput, /'],
  ['any keys', z.record(z.string(), z.number()), '**kwargs: float'],
  [
    "a host's function",
    {
      type: 'object',
      properties: { flag: { default: false }, data: { format: 'binary' }, more: { items: { type: 'integer' } } },
      required: ['data'],
      'x-positional': ['data'],
      'x-rest': 'more',
    },
    'data: bytes, *more: int, flag: Any = False',
  ],
  ['no keys', z.object({}), ''],
  ['a list', z.array(z.string().nullable()), 'input: list[str | None], /'],
])('the parameters for %s', (_, inputSchema, parameters) => {
  expect(stubs({ f: define({ inputSchema }) })).toContain(`def f(${parameters}) -> Any`);
});

test('the text does not depend on the order of the tools, and says when there are none', () => {
  const [a, b] = [define({ description: 'A' }), define({ description: 'B' })];
  expect(describe({ a, b })).toBe(describe({ b, a }));
  expect(describe({})).toMatch(/has no tools\.$/);
});

test('recursive schemas end, and a part that is referred to many times is written once', () => {
  const tree = { type: 'object', properties: { children: { type: 'array', items: { $ref: '#' } } } };
  expect(stubs({ f: define({ outputSchema: tree }) })).toContain(
    'class FOutput(TypedDict):\n    children: NotRequired[list[FOutput]]',
  );
  const both = { properties: { next: { allOf: [{ $ref: '#' }, { properties: { n: { type: 'integer' } } }] } } };
  expect(stubs({ f: define({ outputSchema: both }) })).toContain('next: NotRequired[Any]\n    n: NotRequired[int]');
  const pair = (level) => ({ prefixItems: Array(2).fill({ $ref: `#/$defs/d${level + 1}` }), type: 'array' });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, level) => [`d${level}`, pair(level)]));
  expect(stubs({ deep: define({ inputSchema: { $ref: '#/$defs/d0', $defs } }) }).length).toBeLessThan(3000);
});

const PIECES = ['"', '"""', '\\', '\\N', '\n', '\r', '\0', '\f', '\ud800', '```', '#', ' ', 'a', 'é', 'ﬁ', '1', '-'];
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 }),
  fc.constantFrom('class', 'None', '__debug__', 'kwargs', 'input', 'name', 'limit', '_'),
);

test.skipIf(!hasPython)('the stubs compile, whatever the names, descriptions and schemas', () => {
  const value = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }));
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.record({ type: fc.constantFrom('string', 'integer', 'odd'), description: text, default: value }),
      fc.record({ enum: fc.array(value, { maxLength: 2 }) }),
      fc.record({ $ref: fc.constantFrom('#', '#/properties/name', '#/items', 'other.json') }),
      fc.record({ items: tie('schema'), pattern: text }),
      fc.dictionary(fc.constantFrom('anyOf', 'allOf'), fc.array(tie('schema'), { maxLength: 2 })),
      fc.record({
        type: fc.constant('object'),
        properties: fc.dictionary(text, tie('schema'), { maxKeys: 3 }),
        required: fc.array(text),
        additionalProperties: fc.boolean(),
      }),
    ),
  }));
  const tool = fc.record({ description: text, inputSchema: schema, outputSchema: schema }).map(define);
  const sets = fc.sample(fc.dictionary(text, tool, { minKeys: 1, maxKeys: 3 }), { seed: 1, numRuns: 500 });
  expect(docstrings(sets.map(stubs)).map(({ length }) => length)).toEqual(sets.map((set) => Object.keys(set).length));
});

test.skipIf(!hasPython)('a description is the docstring, character for character', () => {
  const descriptions = ['Matches \\d+ and C:\\', 'Say "hi"', 'Has """ and \\n and """"', '```py\nf()\n```'];
  const read = docstrings(descriptions.map((description) => stubs({ f: define({ description }) })));
  expect(read.map(([docstring]) => docstring.trimEnd())).toEqual(descriptions);
});
