// The copy, through snapshots and through the shadow.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createRepl } from '../../src/index.js';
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
    const iterator = [1].values(), weak = new WeakMap(), mixed = { ok: 1, promise: Promise.resolve() };
    const hidden = new (class { #x })(); 0`);
  const cell = stream(repl, 'await llm(iterator.next().value); await llm(mixed.ok + 1);');
  await until(() => llm.calls.length > 0);
  expect(llm.inputs()).toEqual([2]);
  cell.abort();

  const resumed = await open({ snapshot: await repl.snapshot() });
  const { value, notes } = await resumed.run('[trapped, mixed, weak]');
  expect(value).toEqual([0, { ok: 1, promise: undefined }, undefined]);
  expect(notes).toEqual([expect.stringMatching(/: proxy, iterator, weak, mixed, hidden\.$/)]);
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
  await expect(createRepl({ snapshot: Buffer.from('sptc snapshot 2\n') })).rejects.toThrow(/version 2, which is newer/);
});

test('a stored version 1 snapshot opens', async () => {
  const repl = await open({ snapshot: readFileSync(new URL('fixtures/version-1.snapshot', import.meta.url)) });
  const { value } = await repl.run(
    '[counter.next(), shape.area(), shape instanceof Shape, index.get("a") === rows[0], text.length, when.getTime()]',
  );
  expect(value).toEqual([2, 9, true, true, 20_000, 0]);
});
