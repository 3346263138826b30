// Whatever the REPL loses, hides or cannot copy, it says so.
import { expect, test } from 'vitest';
import { gated, keepSandbox, logged, open, until } from '../support/repl.js';

keepSandbox();

const OUT_OF_MEMORY = '{ const hoard = []; for (;;) hoard.push(new Array(1e5).fill(1.5)) }';
/** Slices share their characters in the isolate, and do not once they are restored. */
const slices = (
  count,
) => `const text = Array.from({ length: 2e4 }, (_, i) => String.fromCharCode(1000 + (i % 9000))).join('');
  const parts = Array.from({ length: ${count} }, (_, i) => text.slice(i, i + 1e4)); 0`;

test('a checkpoint that cannot be restored gives way to an older one, and is no snapshot', async () => {
  const repl = await open({ limits: { memoryMb: 32 }, durable: true });
  await repl.run('let kept = 1');
  expect((await repl.run(slices(3000))).notes).toEqual([]);
  await expect(repl.snapshot()).rejects.toThrow(/A snapshot of it would not open/);
  await repl.run(OUT_OF_MEMORY);
  const { value, notes } = await repl.run('[kept, typeof parts]');
  expect(value).toEqual([1, 'undefined']);
  expect(notes.join(' ')).toMatch(
    /could not be restored, so the REPL goes on from an older one.*were lost: text, parts/,
  );
});

test.each([slices(9000), 'const rope = "ab".repeat(5e5), parts = Array.from({ length: 500 }, (_, n) => n + rope); 0'])(
  'a copy stops at the memory limit: %#',
  async (source) => {
    const repl = await open({ limits: { memoryMb: 32 }, durable: true });
    const { error, notes } = await repl.run(source);
    expect([error, notes]).toEqual([undefined, [expect.stringMatching(/to be checkpointed.*a crash would go back/)]]);
    await expect(repl.snapshot()).rejects.toThrow(/too large to copy/);
    expect((await repl.run('parts.length = 0')).notes).toEqual([]);
  },
);

test.each([
  'const byId = []; byId[2e8] = "x"',
  'const row = "abc".repeat(3000), rows = new Array(1e4).fill(row)',
  'const zeros = new Float64Array(1e6)',
])('what is small in the isolate is small as a copy: %s', async (source) => {
  const repl = await open();
  await repl.run(`${source}; 0`);
  const bytes = await repl.snapshot();
  // Gzip ends with the length of what it holds.
  expect(Buffer.from(bytes).readUInt32LE(bytes.length - 4)).toBeLessThan(200_000);
});

test('a snapshot taken after a loss carries the notes, and get does not pass an old value off as new', async () => {
  const repl = await open({ limits: { memoryMb: 64 }, variables: { total: 2 } });
  await repl.run(`total = 3; ${OUT_OF_MEMORY}`);
  await repl.run('const open = [1].values()');
  await repl.run(OUT_OF_MEMORY);
  const resumed = await open({ snapshot: await repl.snapshot() });
  expect((await resumed.run('total')).notes).toEqual([expect.stringMatching(/now undefined: open\.$/)]);
  await expect(repl.get('open')).rejects.toThrow(/open may not be as it was left/);
  expect([await repl.get('open'), await repl.get('total')]).toEqual([undefined, 2]);
});

test.each([
  ['llm.batch = () => {}', 'tools.llm.batch'],
  ['Array.prototype.last = function () {}', 'Array.prototype.last'],
  ['Object.assign(Math, { tau: 6 })', 'Math.tau'],
  ['delete JSON.parse', 'JSON.parse'],
])('a restore names a change to a built-in or a tool: %s', async (source, path) => {
  const tools = { llm: logged().tool };
  const repl = await open({ tools });
  await repl.run(`${source}; 0`);
  const { notes } = await (await open({ tools, snapshot: await repl.snapshot() })).run('0');
  expect(notes).toEqual([`The sandbox was restored without these changes to built-ins and tools: ${path}.`]);
});

test.each([
  ['const llm = 1', 'await llm(1)', 'await tools.llm(1)', /hides the tool of that name.*`tools.llm`/],
  ['const tools = []', 'await tools.llm(1)', 'await globalThis.tools.llm(1)', /hides the object that holds the tools/],
  ['let URL = "a"', 'new URL("http://a.example")', 'new globalThis.URL("http://a.example")', /`globalThis.URL`/],
])(
  'a declaration that hides a name says so, and again when that fails a cell: %s',
  async (first, later, remedy, told) => {
    const repl = await open({ tools: { llm: logged().tool } });
    expect((await repl.run(first)).notes).toEqual([expect.stringMatching(told)]);
    expect((await repl.run(later)).error.message).toMatch(told);
    const { error, notes } = await repl.run(remedy);
    expect([error, notes]).toEqual([undefined, []]);
  },
);

test.each(['{ format() {} }', '[Promise.resolve()]', '{ get n() { throw new Error("no") } }'])(
  'get rejects what it cannot copy: %s',
  async (source) => {
    const repl = await open();
    await repl.run(`const report = ${source}; 0`);
    await expect(repl.get('report')).rejects.toThrow(/The variable report cannot be copied out of the sandbox/);
  },
);

test.each([
  ['function f() { return await llm(1) }', /make the function around it `async`/],
  ['[1].map((x) => await llm(x))', /make the function around it `async`/],
  ['function f(xs: string[]) { for await (const x of xs); }', /make the function around it `async`/],
  ['function f() { yield 1 }', /only in a generator/],
  ['let a; let a', /only once in a scope/],
  ['[1].forEach(() => { continue })', /not from a callback/],
  ['const s = "a\nb"', /must end on its own line/],
  ["const s = 'it's'", /A quote inside the string/],
  ['const s = “a”', /Curly quotes/],
  ['f(1,\n2', /The `\(` on line 1 is not closed/],
  ['if (a and b) {}', /Write `&&`/],
])('a common syntax error says what to do: %s', async (source, advice) => {
  const { error } = await (await open()).run(source);
  expect(error).toMatchObject({ name: 'SyntaxError', message: expect.stringMatching(advice) });
});

test('an await that reads as a call gets the same advice', async () => {
  const { error } = await (await open()).run('function f() { return await (1) } f()');
  expect(error.message).toMatch(/make the function around it `async`/);
});

test('get refuses a copy that is far larger than the isolate', async () => {
  const repl = await open({ limits: { memoryMb: 32, resultBytes: 1e6 } });
  await repl.run('const rows = Array(50).fill("x".repeat(1e6)); 0');
  await expect(repl.get('rows')).rejects.toThrow(/larger than limits.memoryMb/);
});

test('a cell that is aborted does not count as having told of a loss', async () => {
  const wait = gated();
  const repl = await open({ tools: { wait: wait.tool }, limits: { memoryMb: 64 } });
  await repl.run('const open = [1].values()');
  await repl.run(OUT_OF_MEMORY);
  const cell = repl.cell();
  const result = cell.run({ source: 'await wait()' });
  await until(() => wait.calls.length === 1);
  cell.abort();
  await result;
  await expect(repl.get('open')).rejects.toThrow(/may not be as it was left/);
});
