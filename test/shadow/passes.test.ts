import { describe, expect, test } from 'vitest';
import { createShadow, foresee } from './foresee.js';

const sure = (calls) =>
  calls
    .split(' ')
    .filter((call) => !call.endsWith('?'))
    .join(' ');

describe('a whole cell, with no result yet', () => {
  test.each([
    ['const a = await f(1); await f(a); await f(2)', '1 2'],
    ['console.log((await f(1)).trim() + (await f(2)).x.y(), `${await f(3)}`)', '1 2 3'],
    ['const [a, { b = 1, ...c }] = await f(1); await f(a); await f(b); await f(c); await f(2)', '1 2'],
    ['const xs = [await f(1), 5]; await f(xs.length); await f(xs[1]); await f(xs)', '1 2 5'],
    [
      'const xs = [await f(1)]; for (const x of [xs.includes(1), xs.join(), xs + "", JSON.stringify({ xs }), xs.sort(), typeof xs[0], xs[0] === 1, Math.max(...xs), new Set(xs).size]) await f(x)',
      '1',
    ],
    ['const xs = [1, 2].filter((n) => now(n)); await f(xs.length); await f([1].some((n) => now(3)))', '1 2 3'],
    ['let n = 0, m = 0; if (await f(1)) n++; await f(n); await f(m)', '1 0'],
    [
      'const o = { a: 1, b: 2 }, alias = o; const set = () => { alias.a = 3 }; if (await f(0)) set(); await f(o.a); await f(o.b)',
      '0 2',
    ],
    ['const o = {}; if (await f(1)) o.k = 1; await f(Object.keys(o).length); await f(o.other ?? 2)', '1 2'],
    ['const o = { a: 1 }; o[await f(0)] = 2; await f(o.a)', '0'],
    [
      'const s = new Set([1]); if (await f(0)) s.add(2); await f(s.has(1)); await f(s.has(2)); await f(s.size)',
      '0 true',
    ],
    ['const next = ((n) => () => ++n)(0); await f(next()); (await f(0)) && next(); await f(next())', '1 0'],
    ['let n = 0; for (const x of await f(1)) if (n++ > 3) var late = 1; await f(n); await f(late); await f(2)', '1 2'],
    ['let n = 0; (await f(1)).forEach(() => n++); await f(n)', '1'],
    ['for (const n of [1, 2]) { if (await f(n)) continue; await f(n * 10) } await f(3)', '1 2 3'],
    ['for (const n of [1, 2]) { if (await f(n)) break } await f(3)', '1 3'],
    [
      'outer: for (const a of [1, 2]) { for (const b of [0, 5]) if (await f(a + b)) continue outer; await f(9) }',
      '1 2',
    ],
    ['async function g(n) { if (await f(n)) return 1; await f(9); return 2 } await f(await g(1)); await g(2)', '1 2'],
    ['if (await f(1)) return; await f(2)', '1'],
    [
      'switch (await f(1)) { case 1: await f(2); break; default: await f(3) } switch (2) { case 2: await f(4); case 3: await f(5) }',
      '1 4 5',
    ],
    ['if (!(await f(1))) throw new Error("x"); await f(2)', '1 2'],
    [
      'const retry = async (n) => { for (let i = 0; i < 3; i++) try { return await f(n) } catch {} }; await retry(1); await retry(2)',
      '1 2',
    ],
    ['let done = false, i = 0; while (!done && i < 2) done = await f(i++); await f(5)', '0 5'],
    [
      'const walk = async (node) => { for (const child of await f(node)) await walk(child) }; await walk(1); await f(2)',
      '1 2',
    ],
    ['const q = [1, 2]; while (q.length) q.push(...(await f(q.shift())))', '1 2'],
    ['const q = [1, 2]; for (let i = 0; i < q.length; i++) for (const x of await f(q[i])) q.push(x)', '1 2'],
    ['await [1, 2].reduce((p, n) => p.then(() => f(n)), Promise.resolve()); await f(3).finally(() => f(4))', '1 2 3 4'],
    [
      'async function* g() { for (const n of [1, 2]) yield await f(n) } for await (const x of g()) await f(0)',
      '1 0 2 0',
    ],
    ['function* g(x) { yield 1; if (x) yield 2; yield 3 } for (const n of g(await f(0))) await f(n)', '0 1'],
    ['let i = 0; await Promise.all([0, 0].map(async () => { while (i < 4) await f(i++) }))', '0 1 2 3'],
    [
      'await new Promise((r) => setTimeout(r, 1e6)); await f(1); await f(Date.now()); await f(new Date(0).getTime())',
      '1 0',
    ],
    ['await f(await Promise.race([f(1), f(2)]))', '1 2'],
    [
      'const { f: ask } = tools, bound = f.bind(null, 2); await ask(1); await bound(); await f.call(null, 3); await [4].map((n) => f?.(n))[0]',
      '1 2 3 4',
    ],
    [
      'class A { #n = 1; async ask() { return f(this.#n++) } } class B extends A { async ask() { return super.ask() } } const b = new B(); await b.ask(); await b.ask()',
      '1 2',
    ],
    ['(await f(1)).x?.(await f(2)); await f(3)', '1 3'],
    ['const xs = [1, 2]; await f([...xs, xs.pop()])', '[1,2,2]'],
    ['await g(); function g() { return f(1) }', '1'],
    ['await f(1); nope(); await f(2)', '1'],
    ['await f(1); null.x; await f(2)', '1'],
    ['if (await f(1)) Math.random(); await f(Math.random())', '1'],
    ['await save({ path: "a", text: await f(1) }); await save(await f(2))', '1 save:{"path":"a"} 2 save:'],
  ])('%s', (source, calls) => expect(sure(foresee(source, { ended: true }))).toBe(calls));
});

describe('a cell that is still being written', () => {
  test.each([
    ['await f(1); await f(2', '1'],
    ['await f(1); await f(String(2)', '1'],
    ['const g = (a, b) => f(b ?? a); await g(String(1)', ''],
    ['await f(1); await f("unfini', '1'],
    ['const x = `${await f(1)} and ${await f(2)', '1 2'],
    ['const x = true ? await f(1)', '1'],
    ['for (const n of [1, 2]) { try { if (n) { await f(n)', '1 2'],
    ['for (let i = 0; i < 2; i++) { switch (i) { default: await f(i)', '0 1'],
    ['if (await f(1)', '1'],
    ['do { await f(1)', '1'],
    ['const r = { cursor: 0 }; for (const n of [1, 2]) { await f(r.cursor);', '0'],
    ['const c = { log: [] }; for (const n of [1, 2]) { c.log.push(n); await f(c);', '{"log":[1]}'],
    ['for (const n of [1, 2]) { await tools.f(Math.abs(7));', '7 7'],
    ['require("fs"); await f(1);', ''],
    ['while (true) { await f(1);', '1'],
    ['const s = { n: 0 }; while (s.n < 3) { await f(s.n);', '0'],
    ['let i = 0; while (i < 2) { await f(i++);', '0 1'],
    ['let last = 0; for (const n of [1, 2]) { await f(n + last);', '1'],
    ['const seen = []; for (const n of [1, 2]) { await f(seen.length + n);', '1'],
    ['for (let attempt = 0; attempt < 3; attempt++) { try { await f(1);', '1'],
    ['await Promise.all([1, 2].map(async (n) => { await f(n);', '1 2'],
    ['const r = await (async () => { await f(1);', '1'],
    ['(async function () { await f(1); })(', '1'],
    ['const later = async () => { await f(1);', ''],
    ['await f(await g()); async function g() { await f(1);', '1'],
    ['const xs: number[] = [1]; for (const n of xs) { await f(n as number)', '1'],
  ])('%s', (source, calls) => expect(sure(foresee(source))).toBe(calls));
});

describe('levels', () => {
  test.each([
    ['await f(1)\n', ''],
    ['await f(1)\nconst ', '1'],
    ['for (const n of [1, 2]) { await f(n);', ''],
    ['if (!(await f(1))) throw 1; await f(2);', '1'],
    ['const check = (x) => { if (x) throw 1 }; check(await f(1)); await f(2);', '1'],
    ['try { if (await f(1)) throw 1; await f(2) } catch {} await f(3);', '1 3'],
    ['if (await f(1)) { await f(2) } await f(3);', '1 3'],
    ['await f(1).then((r) => (r ? Promise.reject(r) : r)); await f(2);', '1'],
  ])('cautious: %j', (source, calls) => expect(sure(foresee(source, { level: 'cautious' }))).toBe(calls));

  test.each([
    ['if (await f(1)) await f(2); else await f(3);', '1 2? 3?'],
    ['(await f(1)) ? await f(2) : await f(3);', '1 2? 3?'],
    ['for (let n = 1; n < 99; n++) if (await f(n)) break;', '1 2? 3? 4?'],
    ['async function main() { await f(1);', '1?'],
    ['const main = async () => { await f(1) }; await main();', '1'],
  ])('aggressive: %s', (source, calls) => expect(foresee(source, { level: 'aggressive' })).toBe(calls));
});

test('results decide branches, feed later calls, and throw where the real call failed', () => {
  const source =
    'const { ok, next } = await f("a"); if (ok) await f(next); try { await f("b") } catch (e) { await f(e.message) }';
  expect(foresee(source, { ended: true, results: { a: { ok: true, next: 'c' }, b: new Error('d') } })).toBe('a c b d');
});

test('a pass leaves no trace in results, and a resumed pass none in earlier statements', () => {
  const shadow = createShadow();
  const heavy =
    'const xs = [0], m = new Map(), next = ((n) => () => n++)(0); let sum = 0; for (let i = 0; i < 3e6; i++) sum += i % 2;';
  shadow({ text: heavy, results: [['a', [1]]] });
  shadow({ text: 'await f("b"); const a = await f("a"); a.push(2); xs.push(next()); m.set(m.size, ++sum);' });
  for (const _ of [1, 2])
    expect(shadow({ text: _ === 1 ? 'await f([a, xs, [...m]]);' : ';' }).calls).toBe('b a [[1,2],[0,0],[[0,1500001]]]');
});

test.each([
  'r.list.push(1); r.list.sort().reverse(); r.b.c++; r.extra = 1',
  'delete r.list; delete r.b.c',
  'Object.defineProperty(r, "x", { value: 1, enumerable: true }); Object.assign(r.b, { c: 5 })',
  'Object.setPrototypeOf(r, { toJSON: () => 1 })',
  'r[await f("key")].push(1)',
])('a result that a pass changes by %s is whole for the next', (change) => {
  const shadow = createShadow();
  const value = { list: [2, 3], b: { c: 1, d: 2 }, z: 0 };
  const text = `const r = await f("r"); await f(JSON.stringify(r)); ${change};`;
  shadow({ text, results: [['r', value]] });
  expect(shadow({ text: ';' }).calls.split(' ')[1]).toBe(JSON.stringify(value));
});

test('private fields and settled promises that outlive a pass are as it found them', () => {
  const shadow = createShadow();
  shadow({
    text: `class A { #n = 0; static #all = 0; set #both(n) { this.#n = n; A.#all++ } a() { this.#both = this.#n + 1; return [this.#n, A.#all] } }
      class B extends A { #n = 10; b() { return ++this.#n } }
      const x = new B(), y = new B(), kept = Promise.resolve('k'), failed = Promise.reject('e');
      for (let i = 0; i < 3e6; i++);`,
  });
  const text = 'await f([x.a(), x.b(), y.b(), x.b(), await kept.then((k) => k + 1), await failed.catch((e) => e)]);';
  for (const more of [text, ';', ';']) expect(shadow({ text: more }).calls).toBe('[[1,1],11,11,12,"k1","e"]');
});

test.each([
  ['await f(1);', true],
  ['await f(1); null.x;', false],
  ['let s; for (const n of [1]) { await f(s);', false],
  ['for (let i = 0; i < 99; i++) await f(i);', false],
])('whether %j is evidence for retracting', (text, conclusive) => {
  expect(createShadow()({ text }).conclusive).toBe(conclusive);
});
