// What a pass over a finished cell wants. `f` blocks, `g` is awaited, `save` writes, and `?` marks a guess.
import { describe, expect, test } from 'vitest';
import { useShadow } from './shadow-passes.js';

const openCell = useShadow();
const foresee = async (text, { level, results } = {}) =>
  (await openCell({ level })({ text, ended: true, results })).calls;
const wants = (rows) =>
  test.for(rows)('%j', async ([source, calls, options]) => expect(await foresee(source, options)).toBe(calls));

describe('nothing is wanted with an argument that depends on a pending result', () => {
  test.for([
    'f"{r}!"',
    '"%s" % r',
    '"%s %s" % (1, r)',
    '"{}".format(r)',
    '"{x}".format(x=[r])',
    '",".join([r])',
    '",".join(x for x in [r])',
    'r is None',
    'isinstance(r, str)',
    'json.dumps({"a": r})',
    'json.dumps([r], default=str)',
    're.sub("a", "b", r)',
    're.sub("a", lambda m: r, "a")',
    'len(r)',
    'r in ["a"]',
    '"a" in [r]',
    '[r] == ["a"]',
    '{r: 1}',
    '{r}',
    'str([r])',
    'type(r).__name__',
    'r.sources',
    'not r',
    '1 if r else 2',
    'sorted([r, "a"])',
    'max("ab", key=lambda x: r)',
    'sum([r, 1])',
    'bool(r)',
    'list(r)',
    '[*r]',
    'dict(r)',
    'len([x for x in "ab" if r])',
    'collections.Counter([r])',
    'textwrap.dedent(r)',
    '"abc"[r:]',
    '0 < r < 2',
    'hash(r)',
    'list(zip("ab", r))',
    '"a".replace("a", r)',
    'f"{1:{r}}"',
    'any(x == r for x in "ab")',
    'next(x for x in "ab" if r)',
    'len({**r})',
    'len([1] + r)',
    'len(set([r, "a"]))',
    'copy.deepcopy([r])',
    'repr(ValueError(r))',
    '[r].count("a")',
    '[r.a] == [r.b]',
    'hasattr(r, "x")',
    'list(filter(None, [r]))',
    'string.Template("$a").substitute(a=r)',
  ])('%s', async (argument) => {
    const imports = 'import collections, copy, json, re, string, textwrap';
    expect(await foresee(`${imports}\nr = f("a")\nf(${argument})\nf("z")`)).toBe('a z');
  });
});

describe('what lies beside a pending result stays known', () => {
  test.for([
    ['len([r, r])', '2'],
    ['[r, "k"][1]', 'k'],
    ['{"a": r, "b": "k"}["b"]', 'k'],
    ['list({"k": r})[0]', 'k'],
    ['False and r', 'false'],
    ['len(f.map([r, r]))', '2'],
    ['[x for x, _ in zip("k", [r])][0]', 'k'],
    ['dict(a=r, b="k").get("b")', 'k'],
  ])('%s', async ([argument, value]) => {
    expect(await foresee(`r = f("a")\nf(${argument})`)).toBe(`a ${value}`);
  });
});

describe('a call under an undecided branch or exit is a guess, and what it changes is unknown', () => {
  wants([
    ['if f("a"):\n f("b")\nelif f("c"):\n f("d")\nelse:\n f("e")\nf("z")', 'a b? c? d? e? z'],
    ['x = y = 1\nif f("a"):\n x = 2\nf(x)\nf(y)', 'a 1'],
    ['for x in "ab":\n if f(x): continue\n f(x * 2)\nf("z")', 'a aa? b bb? z'],
    ['for x in "abc":\n if f(x): break\nf(x)\nf("z")', 'a b? c? z'],
    ['for x in "ab":\n if f(x): break\nelse:\n f("none")', 'a b? none?'],
    ['def h(x):\n if f(x): return 1\n f("rest")\n return 1\nf(h("a"))\nf("z")', 'a rest? z'],
    ['n = 0\nwhile f(n):\n n += 1\nf(n)\nf("z")', '0 1? 2? 3? z'],
    ['if not f("a"): raise ValueError\nf("b")', 'a b'],
    ['if not f("a"): raise ValueError\nf("b")', 'a b?', { level: 'cautious' }],
    ['assert f("a")\nf("b")', 'a b?', { level: 'cautious' }],
  ]);
});

describe('a container is known as far as no unknown has changed it', () => {
  wants([
    ['xs = ["p"]\nif f("a"): xs.append("q")\nxs.append("r")\nfor x in xs: f(x)\nf(len(xs))', 'a p'],
    ['xs = []\nys = xs\nxs += f("a")\nf(ys)\nf("z")', 'a z'],
    ['g1 = {"x": [], "y": []}\ng1[f("a")].append(1)\nf(g1["x"])\nfor k in g1: f(k)', 'a x y'],
    ['import collections\nd = collections.defaultdict(list)\nd[f("a")].append(1)\nf(len(d))\nf(d["x"])', 'a'],
    ['d = {"x": 1}\nd[f("a")] = 2\nf(d["x"])\nf(d.get("y"))', 'a'],
    ['d = {}\nd.setdefault(f("a"), []).append(1)\nf(d)\nf("x" in d)', 'a'],
    ['rows = [{"n": 1, "m": 2}]\nrows[f("a")]["n"] = 5\nf(rows[0]["n"])\nf(rows[0]["m"])', 'a 2'],
    ['seen = set()\nfor x in "ab":\n if x not in seen:\n  if f(x): seen.add(x)\nf("a" in seen)', 'a b'],
    ['q = ["a", "b"]\nwhile q:\n q.extend(f(q.pop(0)))', 'a b'],
    ['q = ["a", "b"]\nwhile len(q) > 0:\n q.extend(f(q.pop(0)))', 'a b c', { results: { a: ['c'] } }],
  ]);
});

describe('closures, classes and generators', () => {
  wants([
    [
      'def mk():\n n = 0\n def inc():\n  nonlocal n\n  n += 1\n  return n\n return inc\ni = mk()\nf(i())\nif f("a"): i()\nf(i())',
      '1 a',
    ],
    ['n = 0\ndef inc():\n global n\n n += 1\nif f("a"): inc()\nf(n)', 'a'],
    [
      'from dataclasses import dataclass, field\n@dataclass\nclass A:\n    name: str\n    seen: list = field(default_factory=list)\n    def ask(self, x):\n        self.seen.append(f(self.name + x))\n        return len(self.seen)\nclass B(A):\n    def ask(self, x):\n        self.__p = x\n        return super().ask(self.__p)\nb = B("n")\nf(b.ask("1"))\nf(repr(b))\nc = A(f("q"))\nf(len(c.seen))\nif f("a"): b.name = "m"\nb.ask("2")',
      'n1 1 q 0 a',
    ],
    ['def gen():\n for x in "ab":\n  yield f(x)\nfor r in gen(): f("k")', 'a k b k'],
    ['def gen():\n for x in "ab":\n  if f(x): yield x\nf(next(gen()))\nf("z")', 'a z'],
    ['def gen():\n for x in "ab":\n  if f(x): yield x\nf(list(gen()))', 'a b'],
    ['f(any(f(x) for x in "abc"))', 'a b? c?'],
    ['s = set(f(x) for x in "abc")', 'a b c'],
    ['m = max("abc", key=f)', 'a b c'],
    ['it = iter("abc")\nif f("q"): next(it)\nf(next(it))', 'q'],
  ]);
});

describe('a handler is a guess where a result may not parse, and nothing that depends on that is trusted', () => {
  wants([
    [
      'import json\nok = 0\ntry:\n json.loads(f("a"))\n ok += 1\n f("b")\nexcept ValueError:\n f("h")\nf(ok)\nf("z")',
      'a b h? z',
    ],
    ['try:\n r = f("a")\n n = 1\nexcept Exception:\n n = f("h")\nf(n)', 'a 1'],
    ['def ok(r):\n try:\n  int(r)\n except ValueError:\n  return False\n return True\nf(ok(f("a")))\nf("z")', 'a z'],
    ['def ok(r):\n try:\n  int(r)\n  return True\n except ValueError:\n  return False\nf(ok(f("a")))\nf("z")', 'a z'],
    [
      'good = []\nfor x in "ab":\n try: int(f(x))\n except ValueError: continue\n good.append(x)\n f(x * 2)\nf(good)',
      'a aa b bb',
    ],
    ['for i in range(2):\n try: n = int(f("a"))\n except ValueError: continue\n break\nf("z")', 'a a? z'],
    ['for i in range(3):\n try:\n  n = int(f("a"))\n  break\n except ValueError: continue\nf("z")', 'a z'],
    [
      'try:\n 1 / 0\nexcept KeyError: f("k")\nexcept ZeroDivisionError as e: f(str(e))\nelse: f("e")\nfinally: f("z")',
      'division by zero z',
    ],
    ['for x in "ab":\n try:\n  if f(x): continue\n except: f("no")\n finally: f("fin")', 'a fin? b fin?'],
  ]);
});

describe('`with`, `match` and `:=`', () => {
  wants([
    [
      'import contextlib\n@contextlib.contextmanager\ndef cm():\n f("in")\n yield "v"\n f("out")\nwith cm() as v: f(v)',
      'in v out',
    ],
    [
      'match f("a"):\n case {"k": v}: f(v)\n case _: f("b")\nmatch [1, 2]:\n case [x, y] if x > 1: f("no")\n case [x, *r]: f(r)',
      'a b? [2]',
    ],
    ['if (m := f("a")) and (n := 1): pass\nf(n)\nf([y := x for x in "ab"] and y)', 'a b'],
  ]);
});

describe('tasks and threads', () => {
  wants([
    [
      'import asyncio\nasync def w(x):\n async with s:\n  return await g(await g(x))\ns = asyncio.Semaphore(1)\nasync def main():\n return await asyncio.gather(*[w(x) for x in "ab"])\nf(len(asyncio.run(main())))',
      'a b 2',
    ],
    [
      'import asyncio\nasync with asyncio.TaskGroup() as tg:\n ts = [tg.create_task(g(x)) for x in "ab"]\nf(ts[0].result())',
      'a b A',
      { results: { a: 'A' } },
    ],
    ['async def it():\n for x in "ab": yield await g(x)\nf(len([r async for r in it()]))', 'a b 2'],
    [
      'import asyncio\nq = asyncio.Queue()\nasync def w():\n while True:\n  x = await q.get()\n  await g(x)\n  q.task_done()\nws = [asyncio.create_task(w()) for _ in range(2)]\nfor x in "abc": await q.put(x)\nawait q.join()\nf("z")',
      'a b c z',
    ],
    [
      'from concurrent.futures import *\nwith ThreadPoolExecutor(2) as p:\n fs = {p.submit(f, x): x for x in "ab"}\n for u in as_completed(fs):\n  u.result()\n  f(fs[u] * 2)',
      'a b aa bb',
    ],
    [
      'import threading\nout = {}\nlock = threading.Lock()\ndef w(x):\n r = f(x)\n with lock: out[x] = r\nts = [threading.Thread(target=w, args=(x,)) for x in "ab"]\nfor t in ts: t.start()\nfor t in ts: t.join()\nf(len(out))',
      'a b 2',
    ],
  ]);
});

describe('natives with state, and the world outside', () => {
  wants([
    [
      'import functools\n@functools.lru_cache(maxsize=None)\ndef h(x): return f(x)\nfor x in "aba": f(h(x))',
      'a A b A',
      { results: { a: 'A' } },
    ],
    [
      'import random\nrandom.seed(1)\nxs = [1,2,3]\nrandom.shuffle(xs)\nf(xs)\nif f("a"): random.random()\nf(random.random())',
      '[2,3,1] a',
    ],
    [
      'import time, uuid, os, datetime\nf(time.time())\nf(str(uuid.uuid4()))\nf(datetime.datetime.now().year)\nf(os.path.join("a", "b"))\nf(time.perf_counter())',
      'a/b',
    ],
    [
      'import io, csv\nb = io.StringIO()\nw = csv.writer(b)\nw.writerow([1])\nf(b.getvalue().strip())\nw.writerow([f("a")])\nf(b.getvalue())',
      '1 a',
    ],
    ['import io, csv\nfor row in csv.DictReader(io.StringIO("a,b\\n1,2")): f(row["b"])', '2'],
  ]);
});

describe('a write is reported whatever is known of its input', () => {
  wants([
    ['save(f("a"))\nsave(path="p", text=f("b"))', 'a save: b save:{"path":"p"}'],
    ['t = {"x": lambda: save("w")}\nt[f("a")]()', 'a save:w?'],
  ]);
});

describe('a helper that has run as written is transformed again when it meets an unknown', () => {
  wants([
    [
      'def h(xs):\n return [x is None for x in xs]\nf(h([1]))\nn = h([None])\nf(n)\nm = h([f("a")])\nf(m)',
      '[false] [true] a',
    ],
  ]);
});

describe('recursion on an unknown ends', () => {
  wants([
    ['def walk(n):\n for c in f(n): walk(c)\nwalk("a")\nf("z")', 'a z'],
    ['def walk(n):\n return n if f(n) else walk(f(n)) + walk(f(n))\nwalk("a")\nf("z")', 'a a? a? z'],
  ]);
});

describe('unpacking, and the rest of the library', () => {
  wants([
    ['import sys\nf("a")\nsys.stdout.flush()\nf("b")\nsys.exit()\nf("c")', 'a b'],
    ['import collections\nP = collections.namedtuple("P", "x y")\nf(P(f("a"), "k").y)', 'a k'],
    ['xs = ["p"]\nxs += f("a")\nboth = sum([xs, ["q"]], [])\nf(both[0])\nf(len(both))', 'a p'],
    [
      'import asyncio\nasync def h(x): return await asyncio.to_thread(f, x)\nawait asyncio.gather(*map(h, "ab"))',
      'a b',
    ],
    ['a, b = f("a")\nf(a)\nx, *y = ["k", b]\nf(x)', 'a k'],
    ['import heapq\nh = [3]\nheapq.heappush(h, 1)\nf(heapq.heappop(h))\nheapq.heappush(h, f("a"))\nf(h[0])', '1 a'],
    [
      'import itertools\nfor b in itertools.batched("abc", 2): f("".join(b))\nfor x in itertools.islice(itertools.count(), 2): f(x)',
      'ab c 0 1',
    ],
    ['import enum\nclass E(enum.Enum):\n A = enum.auto()\n B = 5\nf(E(5).name)\nf(E(f("a")).name)', 'B a'],
    ['import functools\nf(functools.reduce(lambda a, b: f(a + b), "abc"))\nfunctools.partial(f, "p")()', 'ab p'],
    ['globals()["v"] = "k"\nf(v)\nf("v" in globals())\nf("w" in dir())', 'k true false'],
  ]);
});
