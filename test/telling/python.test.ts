import { afterAll, beforeAll, expect, test } from 'vitest';
import { createRepl, formatResult, tool } from '../../src/index.js';
import { open } from '../support/repl.js';

const tools = {
  save: tool({ execute() {} }),
  fetch: tool({ effect: 'read', blocking: false, execute: () => 'text' }),
  send: tool({ blocking: false, execute() {} }),
  fail: tool({ effect: 'read', execute: (code) => Promise.reject(Object.assign(new Error('no'), { code })) }),
};
let repl;
beforeAll(async () => void (repl = await createRepl({ language: 'python', tools, limits: { outputChars: 3000 } })));
afterAll(() => repl.dispose());

const shown = async (source, where = repl) => formatResult(await where.run(source));

test('a cell that fails names its writes', async () => {
  expect(await shown('for n in (2, 1, 0): save(path=f"{2 // n}.py")')).toContain(
    "These writes had completed: save({ path: '1.py' }), save({ path: '2.py' }).",
  );
});

test.each([
  ['ENOENT', 'FileNotFoundError'],
  ['EACCES', 'PermissionError'],
  ['EISDIR', 'IsADirectoryError'],
  ['ENOSPC', 'OSError'],
])('a tool that fails with %s raises a %s', async (code, name) => {
  const checks = `[isinstance(e, ToolError), e.errno == errno.${code}, e.code, str(e)]`;
  const { value } = await repl.run(`import errno\ntry: fail("${code}")\nexcept ${name} as e: seen = ${checks}\nseen`);
  expect(value).toEqual([true, true, code, 'no']);
  expect(await repl.run(`fail("${code}")`)).toMatchObject({ error: { name, message: 'no' }, notes: [] });
});

test('any other code raises a plain ToolError', async () => {
  expect((await repl.run('fail("EXPIRED")')).error.name).toBe('ToolError');
});

test('a restored REPL keeps such an error, and names the line of a helper', async () => {
  await repl.run('try: fail("ENOENT")\nexcept OSError as e: kept = e\ndef first(items):\n    return items[0]');
  const restored = await open({ language: 'python', tools, snapshot: await repl.snapshot() });
  const checks = '[isinstance(kept, FileNotFoundError), kept.errno == errno.ENOENT, str(kept)]';
  expect((await restored.run(`import errno\n${checks}`)).value).toEqual([true, true, 'no']);
  expect(await shown('first([])', restored)).toMatch(/line 4, in first\n +return items\[0]/);
});

test("a traceback that the program prints has no frame of the runtime's", async () => {
  const text = await shown(
    'import traceback\ntry: fail(1)\nexcept ToolError: traceback.print_exc()\ntraceback.print_stack()',
  );
  expect(text.match(/File "[^"]*"/g)).toEqual(Array(2).fill(expect.stringContaining('<cell')));
});

test.each([
  ['send(1)\n1', /^`send` gave a coroutine.*not made/],
  ['async def helper(): save(1)\nhelper()\n1', /^`helper` gave a coroutine/],
  ['replies = [fetch(n) for n in range(3)]\nlen(replies)', /^`fetch` gave a coroutine.*call\.$/],
  ['1 if fetch(1) else 2', /^`fetch`/],
])('a forgotten await gets a note: %j', async (source, note) => {
  expect((await repl.run(source)).notes).toEqual([expect.stringMatching(note)]);
});

test('a forgotten await names the writes that it may have reached', async () => {
  await repl.run('text = fetch(1)');
  expect((await repl.run('save(f"{text}")')).notes[1]).toMatch(/check what they wrote: save\('<coroutine object fetch/);
  expect(await repl.run('await text')).toMatchObject({ value: 'text', notes: [] });
});

test('text inside a value is shown as text, and bytes are counted', async () => {
  expect(await shown(String.raw`{"out": "it's\na \\n b", "n": "a\n"}`)).toBe(
    `{'out': """it's\na \\n b""", 'n': 'a\\n'}`,
  );
  for (const [size, source] of [
    [25_600, 'data'],
    [25_600, 'print(data)'],
    [256_000, '[data]'],
    [256_000, 'print([data])'],
  ])
    expect(await shown(`data = bytes(range(256)) * ${size / 256}\n${source}`)).toMatch(
      new RegExp(`^.{30,40}\\.\\.\\. ${size - 8} more bytes]?$`),
    );
});

test.each(['long', '[long]', '[[n] * 1000 for n in range(1000)] and [long]', 'raise ValueError(long)'])(
  'outputChars bounds the output together with %s',
  async (last) => {
    const text = await shown(`long = "x" * 500_000 + "end"\nprint(long)\n${last}`);
    expect([text.length <= 3000, text.match(/xend/g).length]).toEqual([true, 2]);
  },
);
