// What models really write.
import { format } from 'node:util';
import { describe, expect, test } from 'vitest';
import { tool } from '../../src/index.js';
import { keepSandbox, logged, open, stream, until } from '../support/repl.js';

keepSandbox();

const tools = () => ({
  llm: logged().tool,
  fail: tool({
    effect: 'pure',
    execute: () => Promise.reject(Object.assign(new Error('no such file'), { code: 'ENOENT' })),
  }),
  uncopyable: tool({ execute: () => ({ secret() {} }) }),
  'read-file': tool({ execute: () => 'dash' }),
  read_file: tool({ execute: () => 'underscore' }),
  Map: tool({ execute: () => 'tool' }),
});

describe.each(['off', 'balanced'])('at %s', (speculation) => {
  const run = async (source) => stream(await open({ tools: tools(), speculation }), source).run();

  test.each([
    ['```js\nconst a = await llm(`x`);\na\n```', '<x>'],
    ['\n````typescript title="a"\r\nconst a: string = "```";\r\na\r\n````\r\n', '```'],
    ['\uFEFFconst t = `a\r\nb`;\r\nt', 'a\nb'],
    ['"x😀😀😀"', 'x😀😀😀'],
    ['async () => { return await llm(1) }', '<1>'],
    ['async function () { return 2 }', 2],
    ['export default async function () { return 3 }', 3],
    ['const n = 4; export default async () => n;', 4],
    ['export const x = 5; export function f() { return x } export class A {} export { x as y }; f()', 5],
    ['await Promise.race([llm(1), new Promise((r) => setTimeout(r, 30000))])', '<1>'],
    ['llm(2)', '<2>'],
    ['```js\n1\n```\nThat prints one.', 1],
    ['// go\nasync function () { return 2 }', 2],
    ['async ({ llm: ask }) => ask(1)', '<1>'],
    ['let n = 0; export default function main() { n++ }\nmain(); n', 1],
    ['main();\nasync function main() { return llm(1) }', '<1>'],
    ['[new Set<string>(["a"]).size, await llm<string>("a")]', [1, '<a>']],
    ['const [number, f] = [2, 1]; f<number>(0)', true],
    ['function o(a) { function f({}) { return a } function f({}) { return a + 1 } return f(0) } o(1)', 2],
    ['((a) => new { K: class { a = a }, m() { return a } }.K().a)(1)', 1],
    ['const u = new URL("http://a.b/c"); [await llm(u), { u }]', ['<http://a.b/c>', { u: 'http://a.b/c' }]],
    ['let o = {}; for (let i = 0; i < 5000; i++) o = { o }; await llm(o).catch((e) => e.toolName)', 'llm'],
    [
      'const p = fail(), q = Promise.reject({}); await new Promise((r) => setTimeout(r, 30)); try { await p } catch ({ message }) {} try { await q } catch { 1 }',
      1,
    ],
    ['const Object = 1; Error.prepareStackTrace = () => { throw 1 }; await llm(Object)', '<1>'],
    ['setInterval(() => new Promise((r) => setTimeout(r, 0)).then(() => llm(1)), 1); 1', 1],
    ['"import fs from \'fs\'" + /require("x")/.source', 'import fs from \'fs\'require("x")'],
    ['typeof process + typeof require', 'undefinedundefined'],
    [
      'enum E { A, B }; class P<T> { constructor(private x: T) {} }; [E.B, new P<number>(2)["x"], 3 satisfies number]',
      [1, 2, 3],
    ],
    ['const [a, b, c] = [1, 2, 3]; [a ? (b) : c, a < b > (c)]', [2, false]],
    [
      'const u = new URL("../b?x=1", "https://bücher.example/a/c"); u.searchParams.append("y", "é"); u.href',
      'https://xn--bcher-kva.example/b?x=1&y=%C3%A9',
    ],
    ['new URLSearchParams({ a: "b c" }).toString() + atob(btoa("ok"))', 'a=b+cok'],
    [
      'const d = new TextDecoder(), b = new TextEncoder().encode("😀"); d.decode(b.subarray(0, 2), { stream: true }) + d.decode(b.subarray(2))',
      '😀',
    ],
    ['const m = new Map([[1, {}]]), c = structuredClone(m); c.get(1) !== m.get(1) && c instanceof Map', true],
    ['await new Promise((r) => queueMicrotask(() => setTimeout(r, 1, performance.now() > 0)))', true],
    ['/^[\\da-f]{8}-[\\da-f]{4}-4[\\da-f]{3}-[89ab][\\da-f]{3}-[\\da-f]{12}$/.test(crypto.randomUUID())', true],
    [
      '[await tools["read-file"](), await read_file(), await tools.Map(), new Map().size]',
      ['dash', 'underscore', 'tool', 0],
    ],
    ['const llm = 1; [llm, await tools.llm(llm)]', [1, '<1>']],
    ['const llm = await tools.llm(2); llm', '<2>'],
    [
      'await fail().catch((e) => [e.message, e.toolName, e.code, /\\.[jt]s\\b/.test(e.stack)])',
      ['no such file', 'fail', 'ENOENT', false],
    ],
    [
      'await uncopyable().catch((e) => e.message)',
      'The result of uncopyable cannot be copied: It holds a function or a host object. The call itself succeeded.',
    ],
    ['await llm(llm(1)).catch((e) => e.message)', expect.stringMatching(/arguments of llm cannot be copied.*await/)],
    [
      'const p = fail(); await llm(1); await new Promise((r) => setTimeout(r, 20)); try { await p } catch { "late" }',
      'late',
    ],
    ['await llm(Object.keys(JSON.parse(\'{"__proto__":1}\')))', '<__proto__>'],
    ['await llm({ get x() { throw new Error("getter") } }).catch((e) => e.message)', expect.stringContaining('getter')],
    ['({ get x() { throw 1 } })', '{ x: [Getter] }'],
  ])('%j', async (source, value) => {
    const result = await run(source);
    expect(result.error).toBeUndefined();
    expect(result.value).toEqual(value);
  });

  test.each([
    ['llm("x").then(console.log); 0', '<x>\n'],
    ['[1, 2].forEach(async (n) => console.log(await llm(await llm(n))))', '<<1>>\n<<2>>\n'],
    ['setTimeout(() => console.log("soon"), 50); setTimeout(() => console.log("late"), 5000)', 'soon\n'],
    ['const a = llm("x"); console.log(a)', 'Promise { <pending> } (did you forget `await`?)\n'],
  ])('the output of %j', async (source, output) => {
    expect(await run(source)).toMatchObject({ output });
  });

  test('a timer that is cancelled leaves a note, and an interval does not hold the cell', async () => {
    expect((await run('setTimeout(() => {}, 30000); setInterval(() => llm(1), 300); 0')).notes).toEqual([
      expect.stringMatching(/2 timers.*cancelled/),
    ]);
  });

  test.each([
    'import fs from "fs"',
    'import type { A } from "a"; import fs from "fs"; let x: A',
    'await import("fs")',
    'const fs = require("fs")',
    'await fetch("x")',
    'process.env.HOME',
    'ls -la',
    'import os\nfor i in range(3):\n  print(i)',
    'await tools.nope()',
    'git status && npm test',
    'cat ./a.txt | grep x',
    '```python\nfor x in y:\n  print(x)\n```',
  ])('%j says what is available', async (source) => {
    expect((await run(source)).error.message).toMatch(/Available: .* the tools llm, fail/);
  });

  test('values print as Node prints them', async () => {
    const values = `(() => { const c = { n: 1n }; c.c = c; class P { x = -0 };
      return ['%s|%d', 'a', 2, c, new Map([[{}, new Set([1])]]), new P(), P, function f() {}, [, 1], Symbol('s'), -0, null,
        Array.from({ length: 120 }, (_, i) => i), { a: { b: { c: { d: 1 } } } }, new Date(0), /x/g] })()`;
    expect((await run(`console.log(...${values})`)).output).toBe(`${format(...eval(values))}\n`);
    expect((await run('console.log(new RangeError("x", { cause: 1 }))')).output).toMatch(
      /^RangeError: x\n +at .*cell-1:1:\d+\)? \{\n +\[cause\]: 1\n\}\n$/,
    );
  });

  test('a cell that throws keeps what it assigned, and a stray rejection is reported on its own cell', async () => {
    const repl = await open({ tools: tools(), speculation });
    expect((await repl.run('const a = 1; null.x; const b = 2')).error.name).toBe('TypeError');
    expect((await repl.run('fail(); a')).error.message).toBe('Unhandled promise rejection: no such file');
    expect((await repl.run('setTimeout(() => { throw new Error("timer") })')).error.message).toBe('timer');
    expect(await repl.run('a')).toMatchObject({ value: 1, notes: [] });
  });

  test('patched built-ins disturb neither calls, output nor checkpoints', async () => {
    const echo = logged((input) => input);
    const repl = await open({ tools: { echo: echo.tool }, speculation });
    await repl.run(`const kept = { list: [1, new Map([[2, 3]])] };
      Array.prototype.toJSON = () => 'x'; Object.prototype.toJSON = () => 'y'; Object.prototype.error = 1; Object.prototype.timeout = 1;
      JSON.stringify = JSON.parse = Promise.all = Map.prototype.get = () => { throw 1 }; Promise = JSON = null; 0`);
    const result = await stream(repl, 'console.log("a", 1, [2]); await echo([kept.list[0], { b: 2 }])').run();
    expect(result).toMatchObject({ output: 'a 1 [ 2 ]\n', value: [1, { b: 2 }] });
    const resumed = await open({ snapshot: await repl.snapshot() });
    expect(await resumed.get('kept')).toEqual({ list: [1, new Map([[2, 3]])] });
    expect({}.error).toBeUndefined();
  });
});

test.each([
  '```js\nawait llm(1);\nawait llm(2);\n',
  '\uFEFFawait llm(1);\r\nawait llm(2);\r\n',
  'async () => {\n  await llm(1);\n  await llm(2);',
  'export default async function () {\n  await llm(1);\n  await llm(2);',
  'export const x = await llm(1);\nenum E { A = 2 }\nawait llm(E.A);',
  'await Promise.race([llm(1), new Promise((r) => setTimeout(r, 30000))]);\nawait tools["llm"](new URL("a:2").pathname * 1);',
])('speculation works through %j', async (source) => {
  const llm = logged();
  stream(await open({ tools: { llm: llm.tool } }), source);
  await until(() => llm.calls.length === 2);
  expect(llm.inputs()).toEqual([1, 2]);
});
