// A host that serves many users: their contexts, its own life, and callbacks that misbehave.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { gated, keepSandbox, logged, open, sandboxPids, stream, until } from '../support/repl.js';

keepSandbox();

test('every callback runs in the context of its own cell, through a queue that tenants share', async () => {
  const user = new AsyncLocalStorage();
  const strangers = [];
  const kinds = new Set();
  const note = (kind, caller) => (kinds.add(kind), user.getStore() === caller || strangers.push([kind, caller]), true);
  const look = tool({
    effect: 'read',
    concurrency: 1,
    resources: (_, { caller }) => note('resources', caller) && [caller],
    stamp: (_, { caller }) => note('stamp', caller),
    async execute(input, { caller, signal, speculative }) {
      note(speculative ? 'early' : 'real', caller);
      signal.addEventListener('abort', () => note('abort', caller));
      user.enterWith('whoever the tool says');
      await sleep(input === 'never' ? 60_000 : 2, undefined, { signal });
    },
  });
  const serve = async (caller) => {
    const repl = await open({ tools: { look }, caller, authorize: () => note('authorize', caller) });
    for (const name of ['call', 'cell', 'output']) repl.on(name, () => note(name, caller));
    const cell = user.run(caller, () => repl.cell());
    cell.write('await look(1); console.log(await look(2)); await look(crypto.randomUUID());');
    cell.write('if (crypto.randomUUID() === "") throw 1; return; ');
    await until(() => repl.events.length > 0);
    await cell.run();
    const call = user.run(caller, () => repl.call('look', 'never'));
    await sleep(20);
    call.abort();
  };
  await Promise.all(['alice', 'bob', 'carol'].map(serve));
  expect(strangers).toEqual([]);
  expect([...kinds].sort().join(' ')).toBe('abort authorize call cell early output real resources stamp');
});

test('a listener that rejects is a warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const repl = await open();
  repl.on('output', () => Promise.reject(new Error('closed')));
  expect((await repl.run('console.log(1); 2')).value).toBe(2);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/'output' listener threw: Error: closed/)]]);
});

test.each(['abort', 'dispose'])('nothing launches after a listener calls %s', async (action) => {
  const llm = gated();
  const repl = await open({ tools: { llm: llm.tool } });
  const cell = stream(repl, 'for (let i = 0; i < 30; i++) await llm(i);\n');
  repl.on('call', () => repl.events.length === 3 && (action === 'abort' ? cell.abort() : repl.dispose()));
  await until(() => repl.events.length >= 3);
  expect((await cell.run()).stats).toMatchObject({ launched: 3, wasted: 3 });
  await sleep(50);
  expect(llm.calls.map(({ call }) => call.signal.aborted)).toEqual([true, true]);
});

test("an abort of the parent reaches a child's prelude, and the launches that it kept for a retry", async () => {
  const [agent, llm] = [gated(), gated()];
  const call = (await open({ tools: { agent: agent.tool } })).call('agent', 1);
  const options = { tools: { llm: llm.tool }, parent: agent.calls[0].call };
  const cell = stream(await open(options), 'await llm("kept");');
  await until(() => llm.calls.length === 1);
  await cell.run({ source: 'null.x' });
  const starting = open({ ...options, prelude: 'await llm("prelude")' });
  await until(() => llm.calls.length === 2);
  call.abort();
  expect(llm.calls.map(({ call }) => call.signal.aborted)).toEqual([true, true]);
  expect((await (await starting).run('1')).error.name).toBe('AbortError');
});

test("the wait for a claim counts against neither a child's wallMs nor its timers", async () => {
  const save = logged(() => 'saved', { effect: 'write' });
  let waiting = false;
  const agent = tool({
    effect: 'pure',
    async execute(_, parent) {
      const child = await open({ tools: { save: save.tool }, parent, limits: { wallMs: 1000 } });
      child.on('call', () => (waiting = true));
      const { value, error } = await child.run(
        'await Promise.race([save(), new Promise((r) => setTimeout(r, 700, "late"))])',
      );
      return error?.message ?? value;
    },
  });
  const call = (await open({ tools: { agent } })).call('agent', 1);
  await until(() => waiting);
  await sleep(1200);
  expect([await call.run(), save.calls.length]).toEqual(['saved', 1]);
});

test.runIf(process.platform !== 'win32')('a cell outlives a SIGTERM to its sandbox', async () => {
  const wait = gated({ effect: 'write' });
  const result = (await open({ tools: { wait: wait.tool } })).run('await wait()');
  await until(() => wait.calls.length === 1);
  for (const pid of sandboxPids()) process.kill(pid, 'SIGTERM');
  await sleep(100);
  wait.calls[0].resolve('drained');
  expect((await result).value).toBe('drained');
});

test.runIf(process.platform !== 'win32')(
  'a frozen process is killed after wallMs, and the state comes back',
  async () => {
    const others = sandboxPids('real');
    const repl = await open({ dedicated: true, limits: { wallMs: 1000 }, variables: { n: 1 } });
    process.kill(
      sandboxPids('real').find((pid) => !others.includes(pid)),
      'SIGSTOP',
    );
    expect((await repl.run('n')).error.message).toMatch(/limits.wallMs is 1000.*stopped answering/);
    expect((await repl.run('n')).value).toBe(1);
  },
);

test('a URL from the host arrives as its text, wherever it is', async () => {
  const url = new URL('https://example.com/a');
  const value = { deep: [[[[[[{ url }]]]]]], map: new Map([[url, new Set([url])]]), query: new URLSearchParams('a=1') };
  value.self = value;
  const repl = await open({ tools: { link: logged(() => value).tool }, variables: { given: [url] } });
  const source =
    'const v = await link(); [v.deep.flat(9)[0].url, ...v.map.keys(), ...v.map.get(given[0]), v.query, v.self === v]';
  expect((await repl.run(source)).value).toEqual([url.href, url.href, url.href, 'a=1', true]);
  expect(value.deep.flat(9)[0].url).toBe(url);
});

test('an aborted cell names the writes that had failed, and a write that cannot be copied is not taken for one', async () => {
  const save = logged((input) => (input === 'odd' ? () => {} : JSON.parse('{')), { effect: 'write' });
  const wait = gated();
  const repl = await open({ tools: { save: save.tool, wait: wait.tool }, speculation: 'off' });
  const cell = stream(repl, 'save("a"); await save("odd").catch((e) => console.log(e.message)); await wait()');
  const result = cell.run();
  await until(() => wait.calls.length === 1);
  cell.abort();
  expect(await result).toMatchObject({
    output: expect.stringMatching(/The call itself succeeded/),
    notes: [expect.stringMatching(/^These writes had failed: save\('a'\) \([^)]*(\(.*\))?\)\.$/)],
  });
});

test('the new options are checked', async () => {
  await expect(createRepl({ scope: 1 })).rejects.toThrow(/scope must be a string/);
  await expect(createRepl({ language: 'cobol' })).rejects.toThrow(/language must be one of 'javascript'/);
  expect(() => tool({ effect: 'pure', stamp() {}, execute() {} })).toThrow(/stamp needs effect 'read'/);
});

test("a result's getters run in the context of its own cell", async () => {
  const user = new AsyncLocalStorage();
  const execute = () => sleep(5, Object.defineProperty({}, 'user', { get: () => user.getStore(), enumerable: true }));
  const tools = { who: tool({ effect: 'pure', concurrency: 1, execute }) };
  const ask = async () => (await (await open({ tools })).run('(await who()).user')).value;
  expect(await Promise.all(['a', 'b', 'c'].map((name) => user.run(name, ask)))).toEqual(['a', 'b', 'c']);
});
