import { describe, expect, test } from 'vitest';
import { SHADOW_TOOLS, createPasses } from './foresee.js';

const TOOLS = [...SHADOW_TOOLS, { name: 'g', blocking: false, deterministic: false, write: false }];

/** Runs a pass over these lines, with the results of `f` by input. */
function run(lines, { level = 'balanced', ended = true, results = {}, maxAhead = 50 } = {}) {
  const outcomes = Object.entries(results).map(([input, value]) => ({
    call: { tool: 'f', args: [input] },
    from: 0,
    outcomes: [{ value }],
  }));
  return createPasses(TOOLS, level, maxAhead)({ text: lines.join('\n'), ended, outcomes });
}

function spell(sources) {
  return sources
    .map(({ kind, tool, name, line }) => `${tool ?? name ?? kind}@${line}`)
    .sort()
    .join(' ');
}

function sourcesOfG(lines, options) {
  const places = run(lines, options).blocked.filter(({ tool }) => tool === 'g');
  expect(places).toHaveLength(1);
  return spell(places[0].sources);
}

describe('with a pending on line 1 and b on line 2, g is held up by', () => {
  test.each([
    ['await g(a)', 'f@1'],
    ['await g(`${a} ${b.x.trim()}`)', 'f@1 f@2'],
    ['const o = { a, b }; await g(o.b)', 'f@2'],
    ['const o = { a, inner: { b } }; await g(JSON.stringify(o.inner))', 'f@2'],
    ['const [x, y] = await Promise.all([a, b]); await g(y)', 'f@2'],
    ['let x = a; x = b; await g(x)', 'f@2'],
    ['let x = a; await g(x); x = b', 'f@1'],
    ['const xs = []; xs.push(a); await g(xs.join()); xs.push(b)', 'f@1'],
    ['const xs = [a]; await g(xs.length + b)', 'f@2'],
    ['const m = new Map(); m.set("a", a).set("b", b); await g(m.get("a"))', 'f@1'],
    ['const id = (x) => x; const p = id(a), q = id(b); await g(p)', 'f@1'],
    ['function second(x, y) { return y } await g(second(a, b))', 'f@2'],
    ['const ask = (x) => tools.g(x); await ask(b)', 'f@2'],
    ['const { g: ask } = tools; await [a].map((x) => ask(x))[0]', 'f@1'],
    ['await Promise.all([{ a, b }].map(({ b }) => g(b)))', 'f@2'],
    ['await Promise.resolve(a).then(g)', 'f@1'],
    ['await g(await new Promise((resolve) => setTimeout(() => resolve(b))))', 'f@2'],
    [
      'class A { #x; constructor(x, y) { this.#x = x; this.y = y } ask() { return g(this.#x) } } new A(a, b).ask()',
      'f@1',
    ],
    ['function* both() { yield b } for (const x of both()) await g(x)', 'f@2'],
    ['if (a) await g(1)', 'f@1'],
    ['if (a) console.log(1); if (b) await g(1)', 'f@2'],
    ['if (a) return; await g(1)', 'f@1'],
    ['if (!a) throw 1; await g(b)', 'f@2'],
    ['for (const x of b) await g(x)', 'f@2'],
    ['for (const n of [1, 2]) { if (a) continue; console.log(n) } await g(b)', 'f@2'],
    ['for (const n of [1, 2]) { await g(n); if (b) break }', 'f@2'],
    ['let n = 0; if (a) n++; await g(n)', 'f@1'],
    ['const groups = { x: [] }; groups[b].push(1); await g(groups.x)', 'f@2'],
    ['const groups = {}; (groups[a] ??= []).push(1); for (const k in groups) await g(k)', 'f@1'],
    ['const m = new Map([[1, { n: 0 }]]); m.get(b).n++; for (const [, { n }] of m) await g(n)', 'f@2'],
    ['const xs = [{ n: 1, a }, { n: 2, b: 0 }]; xs.sort(() => b); await g(xs[0].n)', 'f@2'],
    ['await g([1, 2].filter((n) => n > a))', 'f@1'],
    ['await g([1, 2].reduce((sum, n) => sum + b, 0))', 'f@2'],
    ['const c = await now(a);\nawait g(c)', 'now@3'],
    ['let last = 0; for (const n of [1, 2]) last = await g(last + n)', 'g@3'],
    ['await g(Date.now())', 'Date.now@3'],
    [
      'const day = new Date();\nawait g([day.getDay(), performance.now(), eval("1")])',
      'Date@3 eval@4 performance.now@4',
    ],
    ['const flag = true; await g(flag ? a : 1)', 'f@1'],
    ['const flag = false; await g([flag ? a : 1, b])', 'f@2'],
    ['const flag = true; await g(flag ? a : b)', ''],
  ])('%s', (code, sources) => {
    expect(sourcesOfG(['const a = await f(1);', 'const b = await f(2);', code])).toBe(sources);
  });
});

test('a call that has its result is no source', () => {
  const lines = ['const a = await f("a");', 'const b = await f("b");', 'await g(a + b);'];
  expect(sourcesOfG(lines, { results: { a: 1 } })).toBe('f@2');
  expect(run(lines, { results: { a: 1, b: 2 } }).blocked).toEqual([]);
});

test('at cautious, a check that may throw is a source', () => {
  const lines = ['const check = (x) => { if (!x) throw 1 };', 'check(await f(1));', 'await g(1);'];
  expect(sourcesOfG(lines, { level: 'cautious' })).toBe('f@2');
});

test('unfinished code is a source', () => {
  const lines = ['let last = 0;', 'for (const n of [1, 2]) {', 'await g(n + last);'];
  expect(sourcesOfG(lines, { ended: false })).toBe('unfinished@2');
});

test('a long cell has sources for its first lines while it streams, and for all once it has ended', () => {
  const pass = createPasses(TOOLS, 'balanced', 500);
  const pair = (n) => `const r${n} = await f(${n});\nawait g(r${n});\n`;
  let blocked;
  for (let n = 0; n < 60; n++) ({ blocked } = pass({ text: pair(n), ended: false, outcomes: [] }));
  expect(spell(blocked[0].sources)).toBe('f@1');
  for (const { line, sources } of blocked) expect(['', `f@${line - 1}`]).toContain(spell(sources));
  ({ blocked } = pass({ text: '', ended: true, outcomes: [] }));
  expect(blocked.map(({ sources }) => spell(sources))).toEqual(Array.from({ length: 60 }, (_, n) => `f@${2 * n + 1}`));
});

test('a function that is itself unknown is a place without a tool', () => {
  expect(run(['const name = await f(1);', 'await [() => 1][name]();']).blocked).toEqual([
    { cell: 1, line: 2, sources: [{ kind: 'call', tool: 'f', line: 1 }] },
  ]);
});

test('a cell whose helpers multiply is given up, and gets no source', () => {
  const helpers = Array.from({ length: 40 }, (_, i) => `const h${i + 1} = (x) => (x ? 1 : h${i}(x) + h${i}(x));`);
  expect(sourcesOfG(['const h0 = () => 1;', ...helpers, 'await g(h40(1) + (await f(1)));'])).toBe('');
});

describe('stops', () => {
  const stops = (lines, options) => structuredClone(run(lines, options).stops);

  test('there is none when a pass reaches the end', () => expect(stops(['await f(1);'])).toEqual([]));

  test('an error names its statement', () => {
    expect(stops(['await f(1);', 'null.x;', 'await f(2);'])).toEqual([{ cell: 1, why: 'error', line: 2 }]);
  });

  test('maxAhead names the call that went past it', () => {
    const lines = ['f(1);', 'f(2);', 'f(3);', 'f(4);'];
    expect(stops(lines, { maxAhead: 2 })).toEqual([{ cell: 1, why: 'ahead', line: 3 }]);
  });

  test.each(['f', 'save'])('large arguments to %s stop a pass at about 64 MB', (tool) => {
    const lines = ['const text = "x".repeat(2 ** 20);', `for (let i = 0; i < 1e5; i++) ${tool}(i + text);`];
    const report = run(lines, { maxAhead: 1e6 });
    expect(report.wants).toHaveLength(64);
    expect(structuredClone(report.stops)).toEqual([{ cell: 1, why: 'ahead', line: 2 }]);
  });
});
