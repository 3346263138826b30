import { describe, expect, test } from 'vitest';
import { createShadow, foresee } from './foresee.js';

const sure = (calls) => calls.split(' ').filter((call) => !call.endsWith('?'));

const STATE = `
  class Bin { #items = []; add(x) { this.#items.push(x) } get size() { return this.#items.length } }
  const a = [1], b = [2], p = { n: 0, tags: a }, q = { n: 0, tags: b }, s = new Set(), bin = new Bin();
  const lists = { a, b }, rows = [p, q], byKey = new Map([['a', a], ['b', b]]), sets = { a: s }, bins = { a: bin };
  const grid = [new Uint8Array(1)], promised = { a: Promise.resolve(a) };
  const TABLE = { a: ['x'], b: ['y'] }, untouched = [7];
  const k = await f('key'), i = await f('index');`;

/** Each change, and an expression that it alters when `k` is "a" and `i` is 0. */
const CHANGES = [
  ['lists[k].push(3)', 'a'],
  ['lists[k].push(...(k ? [3] : []))', 'a'],
  ['lists[k][0] = 3', 'a'],
  ['lists[k][i] = 3', 'a'],
  ['lists[k].length = 0', 'a'],
  ['lists[k].pop()', 'a'],
  ['lists[k].length = i', 'a'],
  ['grid[i][0]++', 'grid[0][0]'],
  ['(await promised[k]).push(3)', 'a'],
  ['new (class { #a = a; #b = b; add() { (i ? this.#b : this.#a).push(3) } })().add()', 'a'],
  ['lists[k]?.unshift(3)', 'a'],
  ['(lists[k] ??= []).push(3)', 'a'],
  ['(lists[k] || (lists[k] = [])).push(3)', 'a'],
  ['(lists[k] ?? untouched.slice()).push(3)', 'a'],
  ['lists[k] = lists[k] || []; lists[k].push(3)', 'a'],
  ['rows[i].n++', 'p.n'],
  ['rows[i].n += 2', 'p.n'],
  ['rows[i].extra = 1', 'Object.keys(p)'],
  ['rows[i].tags.push(3)', 'a'],
  ['delete rows[i].n', 'p'],
  ['delete rows[i]?.n', 'p'],
  ['Object.assign(rows[i], { n: 5 })', 'p.n'],
  ['Object.assign(rows[i], { [k]: 5 })', 'p'],
  ['Reflect.set(rows[i], "n", 5)', 'p.n'],
  ['Object.defineProperty(rows[i], "n", { value: 5 })', 'p.n'],
  ['[rows[i].n] = [5]', 'p.n'],
  ['Array.prototype.push.call(lists[k], 3)', 'a'],
  ['byKey.get(k).push(3)', 'a'],
  ['if (!byKey.has(k)) byKey.set(k, []); byKey.get(k).push(3)', 'a'],
  ['rows.at(i).n = 5', 'p.n'],
  ['rows.find((_, at) => at === i).n = 5', 'p.n'],
  ['rows.filter((_, at) => at === i).forEach((row) => row.n++)', 'p.n'],
  ['for (const row of rows.filter((_, at) => at === i)) row.n++', 'p.n'],
  ['for (const row of rows.slice(i)) row.n++', 'p.n'],
  ['rows.toSorted(() => i)[0].n++', 'p.n'],
  ['[...rows].sort(() => i).shift().n++', 'p.n'],
  ['rows.reduce((x, y) => (i ? y : x)).n++', 'p.n'],
  ['const { [k]: list } = lists; list.push(3)', 'a'],
  ['const { tags } = rows[i]; tags.push(3)', 'a'],
  ['{ const { tags } = rows[i]; tags.push(3) }', 'a'],
  ['const { list = a } = i || {}; list.push(3)', 'a'],
  ['(i ? b : a).push(3)', 'a'],
  ['(i ? q.tags : p.tags).push(3)', 'a'],
  ['(i ? [b] : [a])[0].push(3)', 'a'],
  ['(i || a).push(3)', 'a'],
  ['(k.missing ?? a).push(3)', 'a'],
  ['const list = lists[k]; list.push(3)', 'a'],
  ['{ const row = rows[i], list = row.tags; { const rows = [], row = 0; list.push(3) } }', 'a'],
  ['{ let from = lists; const list = from[k]; from = {}; list.push(3) }', 'a'],
  ['let list = a; if (i) list = b; list.push(3)', 'a'],
  ['{ let list = a; if (i) list = b; list.push(3) }', 'a'],
  ['{ let list; switch (k) { case "a": list = a; break; default: list = b } list.push(3) }', 'a'],
  ['const box = { list: b }; if (!i) box.list = a; box.list.push(3)', 'a'],
  ['const chosen = []; if (!i) chosen.push(p); for (const row of chosen) row.n++', 'p.n'],
  ['const held = [lists[k]]; held[0].push(3)', 'a'],
  ['const held = {}; held[k] = a; held.a.push(3)', 'a'],
  ['const held = new Map(); held.set(k, a); held.get("a").push(3)', 'a'],
  ['const held = { [k]: a }; Object.values(held)[0].push(3)', 'a'],
  ['const held = { a: [] }; held[k].push(p); held.a[0].n++', 'p.n'],
  ['const add = (list, x) => list.push(x); add(lists[k], 3)', 'a'],
  ['function pick() { if (i) return b; return a } pick().push(3)', 'a'],
  ['async function pick() { if (!i) return a; return b } (await pick()).push(3)', 'a'],
  ['sets[k].add(3)', 's.size'],
  ['bins[k].add(3)', 'bin.size'],
  ['bin[k + "dd"](3)', 'bin.size'],
  ['({ a: (x) => a.push(x), b() {} })[k](3)', 'a'],
  ['const handlers = { a: (x) => a.push(x) }, handle = handlers[k]; handle(3)', 'a'],
];

describe.each(['cautious', 'balanced'])('at %s, a change through an unknown', (level) => {
  test.each(CHANGES)('%s', (change, altered) => {
    const before = sure(foresee(`${STATE} await f([${altered}]);`, { level, ended: true })).at(-1);
    const shadow = createShadow(level);
    const text = `${STATE} ${change}; await f(untouched); await f(TABLE); await f([${altered}]);`;
    const independent = ['key', 'index', '[7]', '{"a":["x"],"b":["y"]}'];
    expect(sure(shadow({ text, ended: true }).calls)).toEqual(independent);
    const results = [
      ['key', 'a'],
      ['index', 0],
    ];
    const after = sure(shadow({ ended: true, results }).calls);
    expect(after.slice(0, -1)).toEqual(independent);
    expect(after.at(-1)).not.toBe(before);
  });
});

test.each([
  'TABLE[k].join()',
  'const both = { TABLE, lists }, pick = { name: "lists" }; both[pick.name][k].push(1)',
  'const words = TABLE[k]; lists[k].push(words.length)',
  '{ const words = TABLE[k], list = lists[k]; list.push(1) }',
  'TABLE[k]; const fresh = {}; (fresh[k] ??= []).push(1)',
  'TABLE[k]; const fresh = new Map(); if (!fresh.has(k)) fresh.set(k, []); fresh.get(k).push(1)',
  'TABLE[k]; const reply = await f(k); reply.items.push(1); for (const row of reply.rows) row.n = 1',
  'TABLE[k]; k.split(",").sort(); JSON.parse(k).push(1)',
])('a lookup holds up nothing: %s', (code) => {
  expect(sure(foresee(`${STATE} ${code}; await f(TABLE);`, { ended: true })).at(-1)).toBe('{"a":["x"],"b":["y"]}');
});

test.each([
  ['{ x: [], y: [] }', 'groups[label].push(item);'],
  ['{}', '(groups[label] ??= []).push(item);'],
  ['{ x: { items: [] } }', 'const group = groups[label]; group.items.push(item);'],
  ['{ x: [] }', 'file(groups[label], item);'],
  ['new Map([["x", []]])', 'groups.get(label).push(item);'],
])('a loop that files items in %s by %s fans out at every point of its stream', (groups, change) => {
  const shadow = createShadow();
  const start = `const groups = ${groups}, items = [1, 2, 3].map((n) => ({ tags: [n] })), file = (to, x) => to.push(x);
    for (const item of items) { const label = await f(item.tags.join());`;
  for (const text of [start, ...change, '}']) expect(sure(shadow({ text }).calls)).toEqual(['1', '2', '3']);
});

test('the keys of a container stay known while its parts are changed', () => {
  const text = 'const g = { x: [], y: [] }; for (const n of [1, 2]) { g[await f(n + Object.keys(g))].push(n);';
  expect(foresee(text)).toBe('1x,y 2x,y');
});

test('an open loop is expected to fill the empty groups that it reads', () => {
  expect(foresee('const g = { x: [], y: [] }; for (const n of [1, 2]) { await f(n + g.x.join());')).toBe('1');
});

test('very many changes to very many objects still hold up what depends on them, and nothing else', () => {
  const text = `const rows = Array.from({ length: 20000 }, () => ({ n: 0 })), k = await f(1);
    for (let i = 0; i < 20000; i++) { rows[i].n = 0; rows[k].n++ }
    await f(rows[19999].n); await f(2);`;
  expect(createShadow()({ text, ended: true })).toEqual({ calls: '1 2', conclusive: true });
});
