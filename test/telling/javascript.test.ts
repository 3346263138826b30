import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createRepl, formatResult, tool } from '../../src/index.js';
import { logged, open, stream, until } from '../support/repl.js';

const llm = logged();
const tools = {
  llm: llm.tool,
  save: tool({ execute() {} }),
  missing: tool({
    effect: 'read',
    execute: () => Promise.reject(Object.assign(new Error('gone'), { code: 'ENOENT' })),
  }),
};
let repl;
beforeAll(async () => void (repl = await createRepl({ tools, variables: { a: 1, b: 2 } })));
afterAll(() => repl.dispose());

const shown = async (source, where = repl) => formatResult(await where.run(source));

describe('final braces', () => {
  test.each([
    ['{ a, b }', { a: 1, b: 2 }],
    ['{}', {}],
    ['// counts\n{ a: 1 }; // done', { a: 1 }],
    ['```ts\n{ n: a as number, ...{ b }, "t": `${a}}` }\n```', { n: 1, b: 2, t: '1}' }],
    ['const c = a + b\n{ a, c }', { a: 1, c: 3 }],
    ['for (const x of []) {}\n{ one: await llm(1), two: /}/.source }', { one: '<1>', two: '}' }],
    ['{ const c = 5; c }', 5],
    ['{ String(a) }', '1'],
    ['const t: number = 3;\n{ String(t) }', '3'],
    ['const t: number = 3;\n{ a, t }', { a: 1, t: 3 }],
    ['if (a)\n{ a, b }', 2],
    ['{ a }\nb', 2],
  ])('%j gives %j', async (source, value) => {
    expect(await repl.run(source)).toEqual(expect.objectContaining({ value, notes: [] }));
  });

  test('errors keep their places', async () => {
    expect((await repl.run('{ a: 1, b: nothing }')).error).toMatchObject({ line: 1, column: 12 });
    expect((await repl.run('{ a: 1, b: 2, c: ! }')).error).toMatchObject({ name: 'SyntaxError', column: 20 });
    expect((await repl.run('if (a)\n{ a: 1, b: 2 }')).error).toMatchObject({ name: 'SyntaxError', line: 2 });
  });

  test.each(['', 'const k = 1\n'])(
    'the shadow launches the calls of a literal that is still open, after %j',
    async (start) => {
      const before = llm.calls.length;
      const cell = stream(repl, `${start}{ "x": await llm('x'), y: await llm('y'),`);
      await until(() => llm.calls.length === before + 2);
      cell.write(' z: 1 };');
      expect(await cell.run()).toMatchObject({ value: { x: '<x>', y: '<y>', z: 1 }, stats: { claimed: 2, wasted: 0 } });
    },
  );
});

describe('a forgotten await', () => {
  test.each([
    'const r = llm(1)\nr.length',
    'const r = llm(1)\nJSON.stringify({ r })',
    'const r = llm(1)\nconst { text } = r',
    'const all = [1, 2].map(async (n) => llm(n))\nall.join()',
    'const r = llm(1)\nfor (const x of r);',
    '\nawait llm(1).text',
    '\nif (llm(1)) 1',
    'const r = tools.llm(1)\nr === ""',
    'async function load() {}\nObject.keys({ ...load() })',
    '\n[1].filter(async (n) => false)',
    '\n[1].forEach(async (n) => llm(n)); 1',
  ])('gets a note: %j', async (source) => {
    expect((await repl.run(source)).notes).toEqual([expect.stringMatching(/^On line 2, .*await/)]);
  });

  test.each([
    'const p = llm(1); console.log(p, [p]); await p.then(String).finally(() => {})',
    'let p; p ??= llm(1); if (p) await Promise.allSettled([p, ...[p].concat(p).flat()])',
    'save(1); [1].forEach(async (n) => save(n))',
    'function f(llm) { return !llm(1) } f(String)',
  ])('is not imagined in %j', async (source) => {
    expect((await repl.run(source)).notes).toEqual([]);
  });

  test('names the writes that it may have reached, also from an earlier cell', async () => {
    await repl.run('const text = llm(1)');
    expect((await repl.run('await save(`# ${text}`)')).notes).toEqual([
      expect.stringMatching(/^On line 1, a promise/),
      expect.stringMatching(/check what they wrote: save\('# \[object Promise]'\)/),
    ]);
  });
});

describe('errors', () => {
  test("name an earlier cell's helper and its line, also after a restore", async () => {
    const first = await open({
      tools,
      prelude: 'const twice = async (text) => {\n  await llm(1);\n  return 2 * count(text);\n}',
    });
    await first.run('\nfunction count(text: string) {\n  const found = text.match(/\\d+/);\n  return +found[0];\n}');
    expect((await first.run('\nawait twice("none")')).error.traceback).toBe(`Traceback (most recent call last):
  line 2: await twice("none")
  line 3 of the prelude, in twice: return 2 * count(text);
  line 4 of cell 1, in count: return +found[0];`);
    const restored = await open({ tools, snapshot: await first.snapshot() });
    expect(await shown('count("none")', restored)).toContain(
      'line 3 of a restored function, in count: return +found[0];',
    );
  });

  test("a tool's error has its code", async () => {
    expect(await shown('await missing().catch((error) => error.code)')).toBe('ENOENT');
  });

  test.each(['null.x', 'await missing()', 'structuredClone(() => {})', 'new URL("?")'])(
    "show no frame of the runtime's, however %j is printed",
    async (source) => {
      for (const print of [
        'console.log(e.stack)',
        'console.log({ e })',
        'e',
        '({ stack: e.stack })',
        'throw Error(e.stack)',
      ]) {
        const text = await shown(`try { ${source} } catch (e) { ${print} }`);
        expect(text).toContain('Error');
        expect(text).not.toMatch(/sptc:|isolated-vm|node:|file:/);
      }
    },
  );
});

describe('the console', () => {
  test.each(['{ text }', 'new (class { text = text })', '"%d%% of", 5, { text }'])(
    'unfolds the text in %s',
    async (args) => {
      expect(await shown(`const text = 'one\\n' + 'two '.repeat(30); console.log(${args})`)).toContain('`one\ntwo two');
    },
  );

  test('counts bytes, and leaves a string as it is', async () => {
    expect(await shown('console.log(new Uint8Array(9000))')).toMatch(/^Uint8Array\(9000\) .{0,30} 8992 more bytes ]$/);
    expect(await shown(String.raw`console.log("'a\\nb'", [])`)).toBe(String.raw`'a\nb' []`);
  });

  test('keeps to the limits that the host sets, as the value and the error do', async () => {
    const limited = await open({ limits: { outputChars: 500, logDepth: 4, logItems: 2 } });
    expect(await shown('console.log([[[[1, 2, 3]]]])', limited)).toMatch(/\[ 1, 2, ... 1 more item ]/);
    for (const last of ['long', '[long, () => {}]', 'throw Error(long)']) {
      const text = await shown(`const long = 'x'.repeat(50000) + 'end'; console.log(long); ${last}`, limited);
      expect([text.length <= 500, text.match(/xend/g).length]).toEqual([true, 2]);
    }
  });
});
