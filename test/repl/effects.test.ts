// No failure, effect or output is lost, and none is made up.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gated, keepSandbox, logged, open, until } from '../support/repl.js';

keepSandbox();

async function setUp(options = {}) {
  const save = logged(
    async (input) => {
      if (input !== 'ok') throw new Error('disk full');
    },
    { effect: 'write' },
  );
  const look = logged(() => Promise.reject(new Error('not found')), { effect: 'read' });
  const repl = await open({
    tools: { save: save.tool, look: look.tool },
    prelude: 'const later = () => new Promise((r) => setTimeout(r, 40))',
    ...options,
  });
  return { repl, save };
}

test.each([
  'const p = save(1); await later(); await p.then(() => {}, () => {})',
  'const p = save(1); await later(); await p?.["then"](null, (0, String))',
  'const p = save(1); await later(); await p.finally(later).catch(() => {})',
  'const p = save(1); await later(); try { await p } catch ({ message = "" }) { message.length }',
  'const ps = [1, 2, 3].map((n) => save(n)); await later(); await Promise.allSettled(ps)',
  'const ps = [1, 2, 3].map((n) => look(n)); await later(); try { await Promise.all(ps) } catch {}',
  'const p = look(1); await later(); await Promise.race([1, p])',
  'const ps = [1, 2].map(async (n) => { try { await save(n) } catch (e) { await later(); throw e } }); await later(); await later(); await later(); for (const p of ps) await p.catch(() => {})',
  'const p = (async () => { throw new Error("mine") })(); await later(); await p.then(null, () => {})',
  'const p = Promise.reject("text"), n = 0; await later(); const q = Promise.reject({ message: "m" }); await later(); const u = Promise.reject(); await later(); for (const r of [p, q, u]) await r.catch(() => {})',
  'const p = Promise.reject({ message: 42 }); await later(); await p.catch(() => {})',
  'const p = save(1); await later(); await (async () => { try { await p } finally { return } })()',
  'const p = save(1); await later(); await p.catch((e) => { e.message = "changed" })',
])('handled late: %s', async (source) => {
  const { error, notes } = await (await setUp()).repl.run(source);
  expect([error, notes]).toEqual([undefined, []]);
});

test.each([
  'save(1); await later(); try { await save(2) } catch {}',
  'save(1); await later(); try { await look(2) } catch ({ message }) {}',
  'for (const n of [1, 2]) { const p = save(n); await later(); if (n === 2) await p.catch(() => {}) }',
  'save(1).catch((e) => { throw e }); 0',
  'async function wrap(n) { try { await save(n) } catch { throw new Error("disk full") } } wrap(1); await later(); try { await wrap(2) } catch {}',
  'save(1); await later(); try { throw new Error("disk full") } catch {}',
])('not handled: %s', async (source) => {
  expect((await (await setUp()).repl.run(source)).error.message).toBe('Unhandled promise rejection: disk full');
});

test.each([
  ['await Promise.all([save(1), save(2), save(3)]).catch(() => {})', undefined, ' (2 times)'],
  ['await Promise.race([1, save(1)])', undefined, ''],
  ['save(1); null.x', 'TypeError', ''],
  ['save(1); await later(); while (true);', 'LimitError', ''],
])('a write that fails unseen is named: %s', async (source, name, times) => {
  const { error, notes } = await (await setUp({ limits: { cpuMs: 500 } })).repl.run(source);
  expect([error?.name, notes]).toEqual([
    name,
    [`A call to save on line 1 failed, and the cell never saw it: Error: disk full${times}`],
  ]);
});

test('a function shows its handlers as they were written', async () => {
  const source = '(p) => { try { p.then(f, (e) => p) } catch ({ code }) {} }';
  expect((await (await open()).run(`const show = ${source}; String(show)`)).value).toBe(source);
});

test("the getters of a cell's value print and write as the cell does", async () => {
  const { repl, save } = await setUp();
  const result = await repl.run('({ get n() { console.log("read"); save("ok"); return 1 } })');
  expect([result.value, result.output, save.inputs()]).toEqual([{ n: 1 }, 'read\n', ['ok']]);
  expect((await repl.run('({ get n() { save(1); return 1 } })')).error.message).toMatch(/disk full/);
});

test('a getter that repl.get runs cannot call a tool, and what it prints comes with the next cell', async () => {
  const { repl } = await setUp();
  await repl.run(
    'const loud = { get n() { console.log("read"); return 1 } }, busy = { get n() { save("ok"); return 1 } }',
  );
  expect(await repl.get('loud')).toEqual({ n: 1 });
  await expect(repl.get('busy')).rejects.toThrow(/tried to call a tool/);
  expect((await repl.run('console.log("next")')).output).toBe('read\nnext\n');
});

test.each([
  ['for (;;) { n++; save("ok") }', 'LimitError', 11],
  ['for (;;) try { n++; save("ok") } catch {}', 'LimitError', 11],
  // The async function swallows the error, so that only giving up the isolate can end the loop.
  ['for (;;) (async () => save("ok"))(n++)', 'SandboxError', 0],
])('limits.calls stops a loop that never awaits: %s', async (source, name, n) => {
  const { repl } = await setUp({ variables: { n: 0 }, limits: { calls: 10, cpuMs: 600_000 }, speculation: 'off' });
  expect((await repl.run(source)).error).toMatchObject({ name, message: expect.stringMatching(/limits.calls is 10/) });
  expect(await repl.get('n')).toBe(n);
});

test('a loop that sends arguments faster than they are answered is made to wait', async () => {
  const save = gated({ effect: 'write' });
  const repl = await open({ tools: { save: save.tool } });
  const result = repl.run('const text = "x".repeat(1e7); for (let i = 0; i < 20; i++) save(text); "sent"');
  await until(() => save.calls.length >= 13);
  await sleep(200);
  expect(save.calls).toHaveLength(13);
  await until(() => (save.calls.forEach(({ resolve }) => resolve()), save.calls.length === 20));
  expect((await result).value).toBe('sent');
});

test('results that the program is slow to take in hold up later calls, but never one that it is blocked on', async () => {
  const tools = { page: logged(() => 'x'.repeat(1e6)).tool, now: logged(() => 1, { blocking: true }).tool };
  const repl = await open({ tools, speculation: 'off' });
  const { value } =
    await repl.run(`const sizes = Array.from({ length: 150 }, (_, i) => page(i).then((text) => text.length));
    for (const end = Date.now() + 500; Date.now() < end; );
    now() + (await Promise.all(sizes)).length`);
  expect(value).toBe(151);
});

test('a URL leaves a cell as its text, wherever it is', async () => {
  const { repl, save } = await setUp();
  const nest = 'new Map([[1, [[[[[{ url: new URL("https://example.com/") }]]]]]]])';
  const expected = new Map([[1, [[[[[{ url: 'https://example.com/' }]]]]]]]);
  expect((await repl.run(`await save(${nest}).catch(() => {}); ${nest}`)).value).toEqual(expected);
  expect(save.inputs()).toEqual([expected]);
});

test.each(['wallMs', 'abort'])('a write that is in flight when its cell ends by %s is named', async (how) => {
  const save = gated({ effect: 'write' });
  const repl = await open({ tools: { save: save.tool }, limits: how === 'wallMs' ? { wallMs: 1000 } : {} });
  const cell = repl.cell();
  const result = cell.run({ source: 'await save("a.txt")' });
  await until(() => save.calls.length === 1);
  if (how === 'abort') cell.abort();
  expect((await result).notes).toEqual([
    "These writes had started, and may or may not have taken effect: save('a.txt').",
  ]);
});
