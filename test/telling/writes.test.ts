import { expect, test } from 'vitest';
import { createRepl, formatResult, tool } from '../../src/index.js';
import { gated, keepSandbox, open, until } from '../support/repl.js';

keepSandbox();

const edit = tool({
  execute({ path }) {
    if (path.includes('bad')) throw new Error('The text was not found.');
  },
});
const rename = (paths) =>
  `for (const path of ${JSON.stringify(paths)}) await edit({ oldText: 'old', newText: 'new', path })`;

/** A tool that runs its input as a cell of a child REPL. */
function delegating(tools) {
  return tool({
    effect: 'pure',
    async execute(source, parent) {
      const child = await createRepl({ tools, parent });
      return (await child.run(source).finally(() => child.dispose())).value;
    },
  });
}

test('a cell that fails halfway names the writes that it made, and the one that failed', async () => {
  const repl = await open({ tools: { edit } });
  const result = await repl.run(rename(['a.js', 'b.js', 'bad.js', 'd.js']));
  expect(result.error.writes).toEqual(
    ['a.js', 'b.js'].map((path) => ({ tool: 'edit', args: [{ oldText: 'old', newText: 'new', path }] })),
  );
  expect(formatResult(result).split('\n').slice(1)).toEqual([
    "These writes had completed: edit({ oldText: 'old', newText: 'new', path: 'a.js' }), edit({ …, path: 'b.js' }).",
    "Note: These writes had failed: edit({ oldText: 'old', newText: 'new', path: 'bad.js' }) (The text was not found.).",
  ]);
  expect(await repl.run(rename(['a.js']))).toMatchObject({ notes: [] });
  expect((await repl.run('null.x')).error).not.toHaveProperty('writes');
});

test.each([128_000_000, 5000])(
  'long contents never crowd out a path, with journalBytes at %i',
  async (journalBytes) => {
    const repl = await open({ tools: { edit }, limits: { journalBytes } });
    const paths = Array.from({ length: 40 }, (_, i) => `packages/some-library/src/components/forms/field-${i}.tsx`);
    const text = formatResult(
      await repl.run(
        `for (const path of ${JSON.stringify(paths)}) await edit({ text: path.repeat(99), path }); null.x`,
      ),
    );
    expect(paths.filter((path) => !text.includes(path))).toEqual([]);
  },
);

test('a list that does not fit keeps its ends, and counts the rest', async () => {
  const repl = await open({ tools: { edit }, limits: { calls: 500, writeListChars: 200 } });
  const result = await repl.run('for (let i = 0; ; i++) await edit({ path: `${i}.js` })');
  const list = formatResult(result).split('completed: ')[1];
  expect([result.error.name, result.error.writes.length]).toEqual(['LimitError', 500]);
  expect(list).toMatch(/^edit\({ path: '0.js' }\).*'499.js' }\)\.$/);
  expect(list.match(/edit/g).length + Number(/(\d+) more/.exec(list)[1])).toBe(500);
  expect(list.length).toBeLessThanOrEqual(201);
});

test("an aborted cell's writes, with its children's, are in its result and once more in the next", async () => {
  const slow = gated({ effect: 'write' });
  const repl = await open({ tools: { edit, agent: delegating({ edit, slow: slow.tool }) } });
  const controller = new AbortController();
  const source = `await edit({ path: 'a' }); await agent('await edit({ path: "b" }); await slow("c")')`;
  const running = repl.run(source, { signal: controller.signal });
  await until(() => slow.calls.length === 1);
  controller.abort();
  const result = await running;
  expect(result.error.writes).toEqual([
    { tool: 'edit', args: [{ path: 'a' }] },
    { tool: 'edit', args: [{ path: 'b' }], via: 'agent' },
    { tool: 'slow', args: ['c'], via: 'agent', inFlight: true },
  ]);
  expect(formatResult(result).match(/'[abc]'/g)).toEqual(["'a'", "'b'", "'c'"]);

  const restored = await open({ snapshot: await repl.snapshot() });
  const note = /never have reached you.*completed.*'a'.*'b' }\) within agent.*may or may not.*slow\('c'\)/;
  for (const each of [repl, restored]) {
    expect((await each.run('1')).notes).toEqual([expect.stringMatching(note)]);
    expect((await each.run('1')).notes).toEqual([]);
  }
});

test('a resumed cell that fails names what it wrote before it was suspended', async () => {
  const tools = { edit, agent: delegating({ edit }), send: tool({ execute() {} }) };
  const first = await open({ tools, authorize: (call) => call.tool !== 'send' || 'suspend' });
  const { suspended } = await first.run(
    `await edit({ path: 'a' }); await agent('edit({ path: "b" })'); await send(); null.x`,
  );
  const { error } = await (await open({ tools, snapshot: suspended, authorize: () => true })).resume();
  expect(error.writes.map(({ tool, via }) => [tool, via])).toEqual([
    ['edit', undefined],
    ['edit', 'agent'],
    ['send', undefined],
  ]);
});

test.each([{ name: 'TimeoutError' }, { code: 'ETIMEDOUT' }, { code: 'ECONNRESET' }])(
  'a write that ends with %o is not said to have failed, even after a suspension',
  async (fields) => {
    const send = tool({ execute: () => Promise.reject(Object.assign(new Error('No answer.'), fields)) });
    const answers = [true, true, 'suspend', true];
    const repl = await open({ tools: { send }, authorize: () => answers.shift() });
    const inDoubt = (n) => ({ tool: 'send', args: [n], inFlight: true });
    expect((await repl.run('await send(1)')).error.writes).toEqual([inDoubt(1)]);
    await repl.run('await send(2).catch(() => {}); await send(3)');
    const resumed = await repl.resume();
    expect(resumed.error.writes).toEqual([inDoubt(2), inDoubt(3)]);
    expect(resumed.notes).toEqual([expect.stringContaining('may or may not have taken effect: send(2), send(3)')]);
  },
);

test('commands that differ only in their middles are told apart, and such text never crowds out a path', async () => {
  const repl = await open({ tools: { edit, run: tool({ execute() {} }) } });
  const loop = (count, call) => `for (let i = 0; i < ${count}; i++) await ${call}; null.x`;
  const text = "'word '.repeat(15) + `file-${i}.js` + ' word'.repeat(15)";
  expect(formatResult(await repl.run(loop(2, `run({ command: ${text} })`)))).toMatch(/file-0\.js.*file-1\.js/);
  const edits = formatResult(await repl.run(loop(60, `edit({ path: i + '.ts', text: ${text} })`)));
  expect(edits.match(/\d\.ts/g)).toHaveLength(60);
});
