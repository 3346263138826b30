import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createRepl, formatResult, tool } from '../../src/index.js';
import { python, valueOf } from './support.js';

const echo = (definition = {}) => tool({ execute: (_, { args }) => args, ...definition });
const object = { type: 'object', properties: { query: {}, limit: {} } };
let given;
const tools = {
  echo: echo(),
  later: echo({ blocking: false }),
  search: echo({ inputSchema: object }),
  typed: tool({ inputSchema: z.object({ a: z.number().optional() }), execute: (input) => input }),
  call: echo({ inputSchema: { ...object, 'x-positional': ['limit'], 'x-rest': 'more' } }),
  'read-file': echo(),
  filter: echo(),
  give: tool({ execute: () => given }),
  fail: tool({ execute: () => Promise.reject(Object.assign(new RangeError('no such file'), { code: 'ENOENT' })) }),
};

let repl;
beforeAll(async () => void (repl = await createRepl({ language: 'python', tools })));
afterAll(() => repl.dispose());

test('a cell prints, keeps its variables, and gives its last expression as Python prints it', async () => {
  await repl.run('import sys\nn = 2');
  const result = await repl.run('print("é", n)\nprint("oh", end="", file=sys.stderr)\n{"n": n, "ok": [True, None]}');
  expect(result).toMatchObject({ output: 'é 2\noh', value: { n: 2, ok: [true, null] } });
  expect(formatResult(result)).toBe("é 2\noh\n{'n': 2, 'ok': [True, None]}");
  expect(await valueOf(repl, 'print(1)')).toBeUndefined();
  expect(await valueOf(repl, 'from fractions import Fraction\n[Fraction(1, 3)]')).toBe('[Fraction(1, 3)]');
  expect(await valueOf(repl, 'sys.exit(0)\n1')).toBeUndefined();
});

test.each([
  ['echo(1, "a")', [1, 'a']],
  ['echo(1, key="a")', [1, { key: 'a' }]],
  ['search("a", 2)', [{ query: 'a', limit: 2 }]],
  ['search("a", limit=2)', [{ query: 'a', limit: 2 }]],
  ['search({"query": "a"})', [{ query: 'a' }]],
  ['typed()', {}],
  ['echo({frozenset([1]): (2,)}) == [{frozenset([1]): [2]}]', true],
  ['call({"a": 1}, 2, 3, query=4)', [{ limit: { a: 1 }, more: [2, 3], query: 4 }]],
  ['search.map("ab")', [[{ query: 'a' }], [{ query: 'b' }]]],
  ['tools["read-file"](1) + tools.echo(2)', [1, 2]],
  ['tools.filter(*filter(None, [0, 2]))', [2]],
  ['await later(1) + await echo(2) + await later.map([3])', [1, 2, [3]]],
])('%s', async (source, expected) => {
  expect(await valueOf(repl, source)).toEqual(expected);
});

describe('values', () => {
  test('leave Python whole', async () => {
    const source = `from collections import Counter, OrderedDict
ordered = OrderedDict(a=1, b=2); ordered.move_to_end("a")
echo(2**53 - 1, -2**53, 0.5, float("nan"), b"\\0\\xff", "\\ud800", (1,), {1}, {1: 2}, Counter("aa"), [*ordered], {"__proto__": 1})`;
    expect(await valueOf(repl, source)).toEqual([
      2 ** 53 - 1,
      -(2n ** 53n),
      0.5,
      NaN,
      new Uint8Array([0, 255]),
      '\ud800',
      [1],
      new Set([1]),
      new Map([[1, 2]]),
      { a: 2 },
      ['b', 'a'],
      JSON.parse('{"__proto__": 1}'),
    ]);
  });

  test('enter it whole', async () => {
    const shared = [1];
    given = [
      undefined,
      2,
      new Number(2),
      -0,
      10n ** 30n,
      Buffer.from('a'),
      new Map([[[1], 2]]),
      new Date(5),
      shared,
      shared,
    ];
    expect((await repl.run('v = give()\nprint(v[:-2], v[-1] is v[-2])')).output).toBe(
      `[None, 2, 2.0, -0.0, ${10n ** 30n}, b'a', {(1,): 2}, datetime.datetime(1970, 1, 1, 0, 0, 0, 5000, tzinfo=datetime.timezone.utc)] True\n`,
    );
  });

  test('that cannot cross are refused by name', async () => {
    expect((await repl.run('echo([object()])')).error.message).toMatch(/arguments of echo .* type object cannot leave/);
    expect((await repl.run('echo(later(1))')).error.message).toContain('Did you forget `await`?');
    given = /a/;
    expect((await repl.run('give()')).error.message).toContain('no value for a JavaScript RegExp');
    await expect(repl.set('pattern', [/a/])).rejects.toThrow(/variable pattern .* RegExp/);
    await expect(repl.set('class', 1)).rejects.toThrow('a Python identifier');
  });

  test('are given by variables, a prelude and set, and read by get', async () => {
    const other = await python({ variables: { docs: ['a'] }, prelude: 'def size(): return len(docs)' });
    await other.set('docs', ['a', 'b']);
    await other.run('größe = size()');
    expect([await other.get('größe'), await other.get('missing')]).toEqual([2, undefined]);
    await expect(other.get('size')).rejects.toThrow(/variable size .* type function cannot leave/);
  });
});

describe('errors', () => {
  test("a tool's failure is a ToolError", async () => {
    const source =
      'try: fail()\nexcept ToolError as error: seen = [str(error), error.name, error.code, error.tool_name]\nseen';
    expect(await valueOf(repl, source)).toEqual(['no such file', 'RangeError', 'ENOENT', 'fail']);
    expect(await repl.run('\nfail()')).toMatchObject({
      error: { name: 'FileNotFoundError', message: 'no such file', toolName: 'fail', line: 2 },
      notes: [],
    });
    expect((await repl.run('search("a", query="b")')).error).toMatchObject({ name: 'TypeError', message: /multiple/ });
  });

  test("a traceback has the model's lines and no others", async () => {
    const other = await python();
    await other.run('import json\ndef parse(text):\n    return json.loads(text)');
    expect(formatResult(await other.run('kept = 1\nparse("")'))).toBe(`Traceback (most recent call last):
  File "<cell 2>", line 2, in <module>
    parse("")
  File "<cell 1>", line 3, in parse
    return json.loads(text)
JSONDecodeError: Expecting value: line 1 column 1 (char 0) (line 2)`);
    expect(await other.get('kept')).toBe(1);
  });

  test.each([
    ['print(1)\nx = (1 2)', 2],
    ['```python\nprint(1)\nreturn 1\n```', 3],
    ['print(1)\n(yield)', 2],
  ])('%j runs nothing', async (source, line) => {
    expect(await repl.run(source)).toMatchObject({ output: '', error: { name: 'SyntaxError', line } });
  });

  test.each(['import numpy', '!pip install x', 'const a = 1', 'import os\nos.system("ls")'])(
    '%j is told what there is',
    async (source) => {
      expect((await repl.run(source)).error.message).toMatch(
        /Available: the standard library .* the tools echo, later/,
      );
    },
  );

  test.each([
    ['open("data.csv")', "The host's can be reached only through tools"],
    ['later(1)', 'a coroutine, which has not run'],
    ['reply = later(1)\nreply.upper()', 'Put `await` before the call'],
    ['from multiprocessing.dummy import Pool\nPool(2)', 'use concurrent.futures.ThreadPoolExecutor'],
    ['import concurrent.futures as f\nf.ProcessPoolExecutor()', 'use concurrent.futures.ThreadPoolExecutor'],
    ['import datetime\necho(datetime.datetime.now())', 'Use isoformat()'],
    ['fail()', 'The tool failed with RangeError.\nFileNotFoundError: no such file'],
  ])('%j is told what is wrong', async (source, advice) => {
    const text = formatResult(await repl.run(source));
    expect(text).toContain(advice);
    expect(text).not.toContain('sptc_');
  });

  test('a variable that hides a tool is pointed out, and can be deleted', async () => {
    expect((await repl.run('search = 1')).notes).toEqual([expect.stringContaining('`search` hides the tool')]);
    expect(await valueOf(repl, 'tools.search("a")')).toEqual([{ query: 'a' }]);
    expect((await repl.run('search("a")')).notes).toEqual([expect.stringContaining('`del search`')]);
    expect(await valueOf(repl, 'del search\nsearch("a")')).toEqual([{ query: 'a' }]);
  });
});

const CLEAN = 'text = """a\n```\nb"""\nif text:\n    print(repr(text), "\\d")\n1 / 0';
test.each([
  ['a fence', `\`\`\`python\n${CLEAN}\n\`\`\`\nThat's all.`, 7],
  ['a fence that ends on the last line', `~~~\n${CLEAN}~~~`, 7],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n'), 6],
  ['a byte-order mark', `\uFEFF${CLEAN}`, 6],
  ['indentation', `# note\n${CLEAN.replace(/^/gm, '  ')}`, 7],
])('a cell with %s runs as the clean one does', async (_, source, line) => {
  expect(await repl.run(source)).toMatchObject({
    output: "'a\\n```\\nb' \\d\n",
    error: { name: 'ZeroDivisionError', line },
  });
});

test.each(['sys.stdout = None', 'sys.stdout.close()'])('%s does not silence later cells', async (source) => {
  await repl.run(`import sys\n${source}`);
  expect((await repl.run('print(1)')).output).toBe('1\n');
});

test('the standard streams are not terminals, so nothing is coloured, and they keep their order', async () => {
  const source =
    'import os, sys\nprint(1)\nprint(2, file=sys.stderr)\nprint(3)\n[*map(os.isatty, [0, 1, 2]), sys.stdout.isatty()]';
  expect(await repl.run(source)).toMatchObject({ output: '1\n2\n3\n', value: [false, false, false, false] });
  expect((await repl.run('input()')).error).toMatchObject({ name: 'EOFError', message: 'EOF when reading a line' });
});

test('random differs from cell to cell until the program seeds it', async () => {
  const draw = () => valueOf(repl, 'import random\nrandom.random()');
  expect(await draw()).not.toBe(await draw());
  await repl.run('random.seed(1)');
  expect([await draw(), await draw()]).toEqual([0.13436424411240122, 0.8474337369372327]);
});

test("no tool takes a built-in's name, and the model is told how to call one that has it", async () => {
  const names = await valueOf(repl, 'import builtins\n[name for name in vars(builtins) if name[0] != "_"]');
  const taken = names.filter((name) => (!(name in tools) && name !== 'display') || name === 'filter');
  const other = await python({ tools: Object.fromEntries(taken.map((name) => [name, echo()])) });
  expect(other.describe().match(/^def [^_]\w*/gm)).toBeNull();
  expect(other.describe()).toContain('# Call this one as tools["list"](...)');
  expect(await valueOf(other, 'max = tools["list"](list("ab"))\nisinstance(max, list) and max')).toEqual([['a', 'b']]);
});
