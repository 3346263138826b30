// The copy, through snapshots and through the shadow.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createRepl } from '../../src/index.js';
import { encodeSnapshot } from '../../src/repl/sandbox/snapshot.js';
import { gated, keepSandbox, logged, open, stream, until } from '../support/repl.js';

keepSandbox();

const STATES = [
  [
    'computed keys',
    'const k = "m"; class A { [k]() { return 1 } *[Symbol.iterator]() { yield 2 } } const a = new A()',
    '[a.m(), ...a, Object.getOwnPropertyNames(A.prototype)].join()',
  ],
  [
    'primitives',
    'const a = [undefined, null, -0, NaN, 1n, "\\ud800", , true]; a.extra = 1',
    'a.map(String).join() + (6 in a) + a.extra + 1 / a[2]',
  ],
  [
    'cycles and aliases',
    'const a = { list: [] }; a.list.push(a); const b = { same: a.list }',
    '[b.same === a.list, a.list[0] === a].join()',
  ],
  [
    'collections',
    'const k = {}; const m = new Map([[k, new Set([k])]]); const d = new Date(5), r = /a/gy; r.lastIndex = 2',
    '[m.get(k).has(k), +d, r.flags, r.lastIndex].join()',
  ],
  [
    'bytes',
    'const bytes = Uint8Array.from({ length: 3000 }, (_, i) => i); const view = new Uint16Array(bytes.buffer, 2, 1)',
    '(bytes[2] = 9, view[0] + bytes[2999])',
  ],
  [
    'attributes',
    'const s = Symbol("s"); const o = Object.freeze({ [s]: 1, get x() { return 2 }, __proto__: { y: 3 } })',
    '[o[s], o.x, o.y, Object.isFrozen(o)].join()',
  ],
  ['a __proto__ key', 'const o = JSON.parse(\'{"__proto__":{"x":1}}\')', '[Object.keys(o), o.x].join()'],
  [
    'errors',
    'class Oops extends TypeError { code = 1 }; const e = new Oops("m", { cause: 2 })',
    '[e instanceof Oops, e instanceof TypeError, e.message, e.code, e.cause].join()',
  ],
  [
    'shared closures',
    'const make = () => { let n = 0; return { inc: () => ++n, get n() { return n }, dec() { n-- } } }; const a = make(), b = make(); a.inc()',
    '(a.inc(), a.inc(), a.dec(), b.inc(), [a.n, b.n, make().n].join())',
  ],
  [
    'closures of every form',
    'const fs = ((n) => [({ a }) => a + n++, (a = n) => a, async function (a) { return a + n }, function () { "use strict"; return n }, x => ({ n }), (a) => (b) => n + b])(1)',
    '[fs[0]({ a: 1 }), fs[1](), await fs[2](1), fs[3](), fs[4]().n, fs[5]()(1)].join()',
  ],
  [
    'loop closures',
    'const fs = []; for (let i = 0; i < 3; i++) fs.push(() => i++)',
    '[fs[1](), fs[1](), fs[2]()].join()',
  ],
  [
    'nested declarations',
    'function outer(x) { return inner; function inner(n) { return n ? inner(n - 1) + x : 0 } } const f = outer(2); f.tag = 1',
    'f(3) + f.name + f.tag',
  ],
  [
    'classes',
    'class A { static made = 0; static { A.made++ } arrow = () => this.v; constructor(v) { this.v = v; A.made++ } get double() { return this.v * 2 } async m() { return this.v } } class B extends A { async m() { return await super.m() + 1 } } const b = new B(4)',
    '[await b.m(), b.arrow(), b.double, b instanceof A, A.made, new B(1).arrow()].join()',
  ],
  [
    'a class in a closure',
    'const K = ((base) => class { static of() { return base } plus(n) { return base + n } })(10); const k = new K(); k.bound = k.plus.bind(k, 5)',
    '[K.of(), k.plus(1), k.bound()].join()',
  ],
  [
    'old-style classes',
    'function P(x) { this.x = x } P.prototype.get = function () { return this.x }; const p = new P(1)',
    'p.get() + new P(2).get() + String(p instanceof P)',
  ],
  ['a class with private fields', 'class C { #n = 1; next() { return this.#n++ } }', 'new C().next()'],
  [
    'private fields',
    'let made = 0; class C { #n = ++made; #self = this; open = 1; constructor({ by } = { by: ++made }) { this.by = by } next() { return this.#self.#n++ + this.#double() } #double() { return this.by * 2 } } const c = new C(); c.next(); delete c.open',
    '[c.next(), c.next(), made, Object.keys(c), new C({ by: 5 }).next()].join()',
  ],
  [
    'private fields of several classes',
    'let runs = 0; class A extends Map { #a; constructor(a) { super([[1, ++runs]]); this.#a = a } get a() { return this.#a } } class B extends A { constructor() { super(++runs) } } class C extends B { #a = "c"; constructor([x], y = 2)\n{ super(); this.x = x + y } get c() { return this.#a } } const c = new C([1])',
    '[c.a, c.c, c.get(1), c.x, runs, new C([2]).x].join()',
  ],
  [
    'static private members',
    'class Ids { static #last = 0; static #all = [Ids]; static #bump() { return ++Ids.#last } static next() { return Ids.#bump() + Ids.#all.length } static peek = () => Ids.#last } Ids.next()',
    '[Ids.next(), Ids.peek()].join()',
  ],
  [
    'closures over private names',
    'let early; class C { #n = 1; inc = () => ++this.#n; bound = this.#get.bind(this); #get() { return this.#n } adder(k) { return () => this.#n + Object.values({ k })[0] + k++ } own() { return this.#n } } early = C.prototype.own; const c = new C(), add = c.adder(10)',
    '[c.inc(), c.bound(), add(), add(), early.call(c), new C().inc()].join()',
  ],
  [
    'a long chain of private links',
    'class N { #next; constructor(next) { this.#next = next } get next() { return this.#next } } let head; for (let i = 0; i < 5000; i++) head = new N(head)',
    '(() => { let n = 0; for (let at = head; at; at = at.next) n++; return n })()',
  ],
  [
    'settled promises',
    'const memo = new Map([["a", (async () => ({ inner: Promise.resolve(2) }))()]]), all = Promise.all([1, memo.get("a")]), failed = Promise.reject(new RangeError("no")); await failed.catch(() => {})',
    '[await (await memo.get("a")).inner, (await all)[1] === await memo.get("a"), await failed.catch((e) => e.message), all instanceof Promise].join()',
  ],
  [
    'sparse arrays',
    'const a = [1]; a[2e8] = "x"; a[5] = 2; a.name = "n"; a.length = 3e8; const b = new Array(5000)',
    '[a.length, a[2e8], a[5], a[0], 1 in a, a.name, b.length].join()',
  ],
  [
    'frozen, sealed and odd arrays',
    'const f = Object.freeze([1, , 2]), s = Object.seal([1]), g = Object.defineProperty([0, 1, 2], 1, { get: () => 7 }), long = Object.assign(new Array(20000).fill(0), { tag: 1 })',
    '[Object.isFrozen(f), f[2], Object.isSealed(s), Object.isFrozen(s), g[1], g[2], long.tag].join()',
  ],
  [
    'computed fields',
    'const S = Symbol("s"); let k = "a"; class A { [S] = 1; [k] = 2 } k = "b"',
    '[new A()[S], Object.keys(new A())].join()',
  ],
  [
    'repeated strings, long keys and huge numbers',
    'const s = "ab".repeat(100), list = [s, s, s], o = { [s]: s }, big = [-(7n ** 500n), 7n ** 500n], texts = [0, 1, 2, 1].map((i) => s.repeat(100) + i)',
    '[list[2] === s, o[s] === s, big[0] === -big[1], big[1] % 1000n, texts.map((t) => t.at(-1))].join()',
  ],
  [
    'buffers',
    'const z = new Uint8Array(40000); z[39999] = 255; z[13000] = 1; const r = new ArrayBuffer(4, { maxByteLength: 16 })',
    '[z[39999], z[13000], z[12999], r.resizable, r.maxByteLength].join()',
  ],
  [
    'URLs',
    'class U extends URL {} const u = new U("http://a.example/?q=1"), params = u.searchParams; let e; try { atob("*") } catch (x) { e = x }',
    '[u instanceof U, params === u.searchParams, params.get("q"), e.name].join()',
  ],
  [
    'generator functions',
    'function* g() { yield 1; yield* [2] } const o = { *[Symbol.iterator]() { yield 3 } }',
    '[...g(), ...o].join()',
  ],
  [
    'built-ins and tools',
    'const { max } = Math, ask = tools.echo, url = new URL("https://a.example/?q=1"); globalThis.implicit = 2',
    'max(1, implicit) + typeof ask + url.searchParams.get("q")',
  ],
  [
    'TypeScript',
    'enum Colour { Red, Green } const pick = <T,>(xs: T[], i: Colour): T => xs[i]',
    'pick(["r", "g"], Colour.Green)',
  ],
  [
    'long strings',
    'const long = "ab".repeat(400000), parts = [long, long.slice(1)]',
    'parts[0].length + parts[1].slice(0, 3)',
  ],
  [
    'a large state',
    'const rows = Array.from({ length: 60000 }, (_, id) => ({ id, text: "row " + id })), last = rows.at(-1)',
    'last.text + (last === rows[59999])',
  ],
];

test.each(STATES)('%s: survive a snapshot twice, and reach the shadow', async (_, setup, probe) => {
  const echo = logged((input) => input);
  const tools = { echo: echo.tool };
  const repl = await open({ tools });
  expect((await repl.run(`${setup}; undefined`)).error).toBeUndefined();
  const once = await open({ tools, snapshot: await repl.snapshot() });
  await once.run('0');
  const twice = await open({ tools, snapshot: await once.snapshot() });

  const cell = stream(repl, `await echo(${probe});`);
  await until(() => echo.calls.length === 1);
  const { value, error, stats } = await cell.run();
  expect([error, stats.claimed]).toEqual([undefined, 1]);
  expect(await twice.run(probe)).toMatchObject({ value, notes: [] });
});

test('what cannot be copied is named, runs no model code, and blocks only what depends on it', async () => {
  const llm = logged();
  const repl = await open({ tools: { llm: llm.tool } });
  await repl.run(`let trapped = 0;
    const proxy = new Proxy({}, new Proxy({}, { get: () => void trapped++ })), getter = { get x() { trapped++ } };
    const iterator = [1].values(), weak = new WeakMap(), mixed = { ok: 1, promise: new Promise(() => {}) };
    const species = new (class extends Promise { static get [Symbol.species]() { trapped++ } })((ok) => ok()); 0`);
  const cell = stream(repl, 'await llm(iterator.next().value); await llm(mixed.ok + 1);');
  await until(() => llm.calls.length > 0);
  expect(llm.inputs()).toEqual([2]);
  cell.abort();

  const resumed = await open({ snapshot: await repl.snapshot() });
  const { value, notes } = await resumed.run('[trapped, mixed, weak]');
  expect(value).toEqual([0, { ok: 1, promise: undefined }, undefined]);
  expect(notes).toEqual([expect.stringMatching(/: proxy, iterator, weak, mixed, species\.$/)]);
});

test('a large variable is copied while the real run waits', async () => {
  const llm = gated();
  const repl = await open({ tools: { llm: llm.tool } });
  await repl.run('const rows = Array.from({ length: 60000 }, (_, id) => ({ id }))');
  const result = repl.run('for (const row of rows.slice(0, 3)) await llm(row.id)');
  await until(() => llm.calls.length === 3);
  for (const call of llm.calls) call.resolve();
  expect((await result).stats.claimed).toBe(2);
});

test('a truncated, foreign or newer snapshot is refused', async () => {
  const bytes = await (await open({ variables: { x: 1 } })).snapshot();
  await expect(createRepl({ snapshot: bytes.subarray(0, -3) })).rejects.toThrow(/truncated or damaged/);
  await expect(createRepl({ snapshot: bytes.subarray(0, 5) })).rejects.toThrow(/truncated, or is not an sptc snapshot/);
  await expect(createRepl({ snapshot: Buffer.from('sptc snapshot 3\n') })).rejects.toThrow(/version 3, which is newer/);
});

test('a snapshot of another language is refused by name', async () => {
  const snapshot = await encodeSnapshot({ segments: [], texts: [] }, 'bash');
  await expect(createRepl({ snapshot })).rejects.toThrow(/of a bash REPL, and cannot be opened in a javascript one/);
});

test('strict functions and stacks come back as they were', async () => {
  const repl = await open();
  await repl.run(
    'class A { make() { return function () { return this } } } const f = new A().make(), e = new Error("m")',
  );
  await repl.run('"use strict"; function g() { return this } const h = () => { undeclared = 1 }');
  const once = await open({ snapshot: await repl.snapshot() });
  await once.run('0');
  const twice = await open({ snapshot: await once.snapshot() });
  const probe = 'let name; try { h() } catch (x) { name = x.name } [typeof f(), typeof g(), name, e.stack]';
  const { value } = await repl.run(probe);
  expect(value.slice(0, 3)).toEqual(['undefined', 'undefined', 'ReferenceError']);
  expect(await twice.run(probe)).toMatchObject({ value, notes: [] });
});

test.each(['version-1-rich', 'version-2'])('the stored snapshot %s opens whole', async (name) => {
  const snapshot = readFileSync(new URL(`fixtures/${name}.snapshot`, import.meta.url));
  const repl = await open({ snapshot, tools: { echo: logged().tool } });
  const { value, notes } =
    await repl.run(`[holes.length, 1 in holes, holes.extra, bytes[2999], view[0], big, url.search,
    error instanceof Oops, error.code, pair.inc(), pair.n, new Hidden().next(), bound(), await ask(1), map.get(key).has(key),
    Object.isFrozen(frozen), frozen[symbol], text.length, pattern.lastIndex]`);
  expect(value).toEqual([
    3,
    false,
    1,
    183,
    770,
    2n ** 300n,
    '?q=1',
    true,
    7,
    2,
    2,
    1,
    3,
    '<1>',
    true,
    true,
    1,
    20_000,
    2,
  ]);
  expect(notes).toEqual([]);
  if (name === 'version-2') expect((await repl.run('[hidden.next(), await settled]')).value).toEqual([2, 5]);
});

test('a stored version 1 snapshot opens', async () => {
  const repl = await open({ snapshot: readFileSync(new URL('fixtures/version-1.snapshot', import.meta.url)) });
  const { value } = await repl.run(
    '[counter.next(), shape.area(), shape instanceof Shape, index.get("a") === rows[0], text.length, when.getTime()]',
  );
  expect(value).toEqual([2, 9, true, true, 20_000, 0]);
});
