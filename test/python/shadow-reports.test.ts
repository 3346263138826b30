// What one pass leaves to the next, and what a report says besides its wants.
import { describe, expect, test } from 'vitest';
import { useShadow } from './shadow-passes.js';

const openCell = useShadow();
const once = (text, options) => openCell(options)({ text, ended: true });
/** Long enough for a bookmark to follow it. */
const HEAVY = 'total = sum(i % 7 for i in range(100_000))\n';

describe('no effect of a pass survives into the next', () => {
  test.for([
    ['a list', 'xs = []', 'xs.append(1)', 'len(xs)'],
    ['a nested dict', 'd = {"a": {"n": 0}}', 'd["a"]["n"] += 1', 'd["a"]["n"]'],
    ['a default', 'import collections\nd = collections.defaultdict(list)', 'd[len(d)]', 'len(d)'],
    ['a slot', 'class A:\n __slots__ = ("n",)\na = A()\na.n = 0', 'a.n += 1', 'a.n'],
    ['a class', 'class A:\n n = 0', 'A.n += 1', 'A.n'],
    [
      'a closure',
      'def mk(n):\n def inc():\n  nonlocal n\n  n += 1\n  return n\n return inc\ni = mk(0)',
      'n = i()',
      'n',
    ],
    ['a generator', 'it = (n for n in range(1, 9))', 'n = next(it)', 'n'],
    ['a buffer', 'import io\nb = io.StringIO()', 'b.write("x")', 'len(b.getvalue())'],
    ['a heap', 'import heapq\nh = []', 'heapq.heappush(h, 5)', 'len(h)'],
    ['a cache', 'import functools\nxs = []\nh = functools.cache(lambda: xs.append(1))', 'h()', 'len(xs)'],
    ['random', 'import random\nrandom.seed(1)', 'n = random.random()', 'int(n * 10)'],
    ['a loop that runs as written', 'xs = []', 'for i in [xs]: i.append(1)', 'len(xs)'],
  ])('%s', async ([, before, change, count]) => {
    const pass = openCell();
    expect((await pass({ text: `${before}\n${HEAVY}r = f("a")\n${change}\nf(${count})\n` })).calls).toBe('a 1');
    expect((await pass({ results: { a: 'A' } })).calls).toBe('a 1');
    expect((await pass({ results: { a: 'B' } })).calls).toBe('a 1');
  });

  test('a result that the program has changed is whole again', async () => {
    const pass = openCell();
    await pass({ text: 'hits = f("a")\nhits.append(f("b"))\nf(len(hits))\n', results: { a: [1] } });
    expect((await pass({ results: { b: 'B' } })).calls).toBe('a b 2');
  });

  test('the shadow writes no file', async () => {
    await once('open("/tmp/note", "w").write("x")');
    expect((await once('import os\nf(os.path.exists("/tmp/note"))')).calls).toBe('false');
  });
});

test('heavy computation is done once, even after a pending call', async () => {
  // Each run of the statement leaves one more pattern in the cache of `re`, where no undo log sees it.
  const statement = 'x = [re.compile(f"run {len(re._cache)}"), sum(i % 7 for i in range(20_000)), f("b")]';
  const pass = openCell();
  const before = (await pass({ text: `import re\nf("a")\n${statement}\nf(len(re._cache))\n` })).wants.at(-1);
  await pass({ text: 'f("c")\n' });
  expect((await pass({ text: 'f(len(re._cache))\n' })).wants.at(-1).args).toEqual(before.args);
  expect((await pass({ results: { b: 'B' } })).wants.at(-1).args).toEqual([before.args[0] + 1]);
});

test('a delta that changes nothing makes no pass', async () => {
  const pass = openCell();
  await pass({ text: 'print(f("a"), le' });
  expect(await pass({ text: 'n(' })).toMatchObject({ unchanged: true });
});

test('identical calls are counted, and a guess gives its place back', async () => {
  const { wants } = await once('if f("a"): f("b")\nf("b")\nf("b")');
  expect(wants.map(({ occurrence, guess }) => [occurrence, guess])).toEqual([
    [0, false],
    [0, true],
    [0, false],
    [1, false],
  ]);
});

test('a failure is raised where the call is', async () => {
  const text = 'try:\n f("a")\nexcept ToolError as error:\n f(str(error))';
  expect((await openCell()({ text, ended: true, results: { a: new Error('no') } })).calls).toBe('a no');
});

test("a failure with a file's code is the matching OSError", async () => {
  const text = 'try:\n f("a")\nexcept PermissionError:\n f("b")\nexcept FileNotFoundError as error:\n f(error.code)';
  const results = { a: Object.assign(new Error('no'), { code: 'ENOENT' }) };
  expect((await openCell()({ text, ended: true, results })).calls).toBe('a ENOENT');
});

test('a write names the fields that are unknown', async () => {
  const { wants } = await once('save(path="p", text=f("a"))');
  expect(wants[1]).toMatchObject({ args: [{ path: 'p' }], unknownFields: ['text'] });
});

test('each want has its line, and the timers before it', async () => {
  const { wants } = await once(
    'import asyncio, time\nf(1)\ntime.sleep(1)\n\nx = [\n f(2)]\nawait asyncio.sleep(1)\nf(3)',
  );
  expect(wants.map(({ line, timers }) => [line, timers])).toEqual([
    [2, 0],
    [6, 1],
    [8, 2],
  ]);
});

test('the clock is known once the real run has read it', async () => {
  const pass = openCell();
  const text = 'import time, datetime\nf(time.time())\nf(datetime.datetime.now(datetime.UTC).year)';
  expect((await pass({ text, ended: true })).blocked[0].sources).toEqual([
    { kind: 'value', name: 'time.time', line: 2 },
  ]);
  expect((await pass({ ended: true, readings: [1500, 1e12] })).calls).toBe('1.5 2001');
});

describe('a blocked call names its true sources', () => {
  const call = (line) => ({ kind: 'call', tool: 'f', line });
  test.for([
    ['a = f(1)\nb = f(2)\nc = f(3)\nf([a.strip(), {"k": c}])', [call(1), call(3)]],
    ['a = f(1)\nb = f(2)\nif b:\n f(3)', [call(2)]],
    ['xs = []\nif f(1): xs.append(1)\nf(2)\nf(xs)', [call(2)]],
    ['import uuid\nf(1)\nname = uuid.uuid4().hex\nf(name)', [{ kind: 'value', name: 'uuid.uuid4', line: 3 }]],
  ])('%j', async ([text, sources]) => {
    expect((await once(text)).blocked).toEqual([{ cell: expect.any(Number), line: 4, tool: 'f', sources }]);
  });
});

test('a variable without a copy is asked for, unless the cell has given it a value first', async () => {
  const report = await once('mine = 1\nf(mine)\nf(docs)', { variables: ['mine', 'docs', 'other'] });
  expect(report).toMatchObject({ calls: '1', needs: ['docs'], conclusive: false });
  expect(report.blocked[0].sources).toEqual([{ kind: 'value', name: 'docs' }]);
});

test('what follows a function without a copy is a guess, since it could change anything', async () => {
  expect((await once('f(1)\nprepare()\nf(2)', { variables: ['prepare'] })).calls).toBe('1 2?');
});

test.for([
  ['f(1)\nf(2)', { conclusive: true, complete: true }],
  ['f(f(1))', { conclusive: true, complete: false }],
  ['if f(1): f(2)', { conclusive: true, complete: false }],
  ['f(1)\n1 / 0\nf(2)', { calls: '1', conclusive: false, stops: [{ why: 'error', line: 2 }] }],
  ['f(1)\nx = = 2', { calls: '', conclusive: false, stops: [{ why: 'error', line: 2 }] }],
  ['n = 0\nwhile True:\n n += 1\n f(n)', { conclusive: false, exhausted: false, stops: [{ why: 'ahead', line: 4 }] }],
  ['def deep(): deep()\nf(1)\ndeep()', { calls: '1', stops: [{ why: 'error', line: 3 }] }],
])('how the pass over %j ends', async ([text, report]) => {
  expect(await once(text)).toMatchObject(report);
});

test('an endless loop is cut off, whatever it catches, and is not run again for more text', async () => {
  const pass = openCell();
  const text = 'f(1)\nwhile True:\n try:\n  while True: pass\n except: pass\n finally: f(2)\nf(3)\n';
  expect(await pass({ text })).toMatchObject({ calls: '1', exhausted: true, stops: [{ why: 'time', line: 2 }] });
  expect(await pass({ text: 'f(4)\n' })).toMatchObject({ unchanged: true });
});

test('a native that never returns is interrupted, and the shadow goes on working', async () => {
  const report = await once('import re\nf(1)\nre.match("(a+)+b", "a" * 80)');
  expect(report).toMatchObject({ calls: '1', exhausted: true, stops: [{ why: 'time' }] });
  expect((await once('f(2)')).calls).toBe('2');
});
