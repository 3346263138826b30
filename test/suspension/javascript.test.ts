import { expect, test } from 'vitest';
import { createRepl } from '../../src/index.js';
import { gated, logged, sandboxPids, until } from '../support/repl.js';
import { desk } from './desk.js';
import { suspendsIn } from './either-language.js';

suspendsIn('javascript');

test('a blocking tool is suspended, with a result and a timer waiting behind it', async () => {
  const at = desk({ tools: { send: logged((input) => `sent ${input}`, { effect: 'write', blocking: true }).tool } });
  const first = await (
    await at.open()
  ).run(`const seen = [];
    setTimeout(() => seen.push('timer'), 0);
    const noted = note(1).then(() => seen.push('note'));
    try { seen.push(send(1), send(2)); console.log('sent') } finally { console.log('finally', Date.now() > 0) }
    await noted; await new Promise((resolve) => setTimeout(resolve, 20)); [seen.slice(0, 2), seen.slice(2).sort()]`);
  expect(await at.finish(first)).toMatchObject({
    rounds: 2,
    output: 'sent\nfinally true\n',
    value: [
      ['sent 1', 'sent 2'],
      ['note', 'timer'],
    ],
  });
});

test.each([
  ['is not awaited', `send(1); 'done'`, { value: 'done' }],
  ['outlasts an error', `send(1); throw new RangeError('no')`, { error: { name: 'RangeError' } }],
  ['is made by a timer', `setTimeout(() => send(1), 2); 'done'`, { value: 'done' }],
  ["is made by the value's getter", `({ get a() { send(1); return 2 } })`, { value: { a: 2 } }],
  [
    'follows a rejection that is handled later',
    `const bad = Promise.reject(new Error('x')); await send(1); await bad.catch(() => 'handled')`,
    { value: 'handled' },
  ],
])('a call that %s is suspended', async (_, source, expected) => {
  const at = desk();
  expect(await at.finish(await (await at.open()).run(source))).toMatchObject({ rounds: 1, ...expected });
  expect(at.send.inputs()).toEqual([1]);
});

test('values of every kind are recorded as they were', async () => {
  const values = [undefined, -0, NaN, null, '\ud800', [undefined, 1], new Map([[1n, new Date(5)]]), new Uint8Array(2)];
  const at = desk({ tools: { get: logged((n) => values[n]).tool }, variables: { count: values.length } });
  const source = `const all = []; for (let n = 0; n < count; n++) await note(all[n] = await get(n)); await send(1); all`;
  expect((await at.finish(await (await at.open()).run(source))).value).toEqual(values);
});

test('a deterministic tool still shares its execution after resuming', async () => {
  const hash = logged(Math.random, { deterministic: true });
  const at = desk({ tools: { hash: hash.tool }, speculation: 'off' });
  const first = await (await at.open()).run(`const a = await hash(1); await send(1); a === await hash(1)`);
  expect([(await at.finish(first)).value, hash.calls.length]).toEqual([true, 1]);
});

test('an early result that is kept for the resumed cell is counted once, and not as waste', async () => {
  let counted = 0;
  let approved = false;
  const paid = logged((input, { report }) => (report({ cents: 1 }), input));
  const authorize = ({ tool, claiming }) => (tool === 'send' ? approved || 'suspend' : claiming || ++counted > 0);
  const at = desk({ tools: { paid: paid.tool }, authorize });
  const repl = await at.open();
  const cell = repl.cell();
  cell.write('await send(1); await paid(2);\n');
  await until(() => repl.events.some(({ type }) => type === 'settled'));
  const first = await cell.run();
  expect(first.stats).toMatchObject({ reported: { cents: 1 }, reportedWasted: { cents: 0 } });
  approved = true;
  expect([(await at.resume(first)).value, paid.inputs(), counted]).toEqual([2, [2], 1]);
});

test('a change to a built-in is named if the cell uses it', async () => {
  const repl = await desk().open();
  await repl.run(`Array.prototype.sum = function () { return 1 }`);
  expect((await repl.run(`await send([].sum())`)).error.message).toContain('cannot hold: Array.prototype.sum.');
  expect((await repl.run(`await send([].length)`)).error.name).toBe('SuspendedError');
});

test('a cell after one that was stopped, on a large state, can be suspended', async () => {
  const at = desk({ limits: { calls: 2 } });
  const repl = await at.open();
  const [, stopped, first] = await Promise.all([
    repl.run(`const rows = Array.from({ length: 40_000 }, (_, n) => ({ n, text: 'row ' + n + '.'.repeat(30) }))`),
    repl.run(`for (;;) { rows.pop(); await note(1) }`),
    repl.run(`await send(rows.length)`),
  ]);
  expect([stopped.error.name, (await at.finish(first)).value]).toEqual(['LimitError', 'sent 39997']);
});

async function draining(options = {}, cellOptions = {}) {
  const slow = gated({ effect: 'write' });
  const at = desk({ tools: { slow: slow.tool }, ...options });
  const repl = await at.open();
  const result = repl.run(`await Promise.all([slow(1), send(2)])`, cellOptions);
  await until(() => slow.calls.length > 0 && at.waiting().length > 0);
  return { at, slow, repl, result };
}

test('the wait for calls in flight ends with an abort, or at wallMs', async () => {
  const controller = new AbortController();
  const aborted = await draining({}, { signal: controller.signal });
  controller.abort();
  const late = await draining({ limits: { wallMs: 1500 } });
  for (const [{ result, slow, repl }, name] of [
    [aborted, 'AbortError'],
    [late, 'LimitError'],
  ]) {
    const { error, suspended, notes } = await result;
    expect([error.name, suspended, slow.calls[0].call.signal.aborted]).toEqual([name, undefined, true]);
    expect(notes.join()).toContain('may or may not have taken effect: slow(1)');
    expect((await repl.run('1')).value).toBe(1);
  }
});

test('a sandbox that dies after the REPL is opened from the bytes loses nothing', async () => {
  const { at, slow, result } = await draining();
  slow.calls[0].resolve('done');
  const others = sandboxPids('real');
  const repl = await at.open({ snapshot: (await result).suspended, dedicated: true });
  for (const pid of sandboxPids('real')) if (!others.includes(pid)) process.kill(pid, 'SIGKILL');
  at.answer();
  expect([(await repl.resume()).value, slow.calls.length]).toEqual([['done', 'sent 2'], 1]);
});

test('an early call that is put off only waits for the real one', async () => {
  const llm = logged();
  const asked = [];
  const authorize = ({ speculative }) => (asked.push(speculative), speculative ? 'suspend' : true);
  const open = (await desk({ tools: { llm: llm.tool }, authorize }).open()).cell();
  open.write('await llm(1);\n');
  await until(() => asked.length > 0);
  expect([(await open.run()).value, asked, llm.calls[0].early]).toEqual(['<1>', [true, false], false]);
});

test('a direct call and a prelude have nothing to resume, and fail', async () => {
  const at = desk();
  await expect((await at.open()).call('send', 1).run()).rejects.toMatchObject({ name: 'SuspendedError' });
  await expect(at.open({ prelude: 'await send(1)' })).rejects.toThrow(/prelude failed: SuspendedError/);
});

test('bytes that are damaged, newer or of another language are refused', async () => {
  const repl = await desk().open();
  const bytes = Buffer.from((await repl.run('await send(1)')).suspended);
  for (const length of [17, 30, bytes.length - 5])
    await expect(createRepl({ snapshot: bytes.subarray(0, length) })).rejects.toThrow(/truncated/);
  const newer = Buffer.from(bytes.toString('latin1').replace('suspension 1', 'suspension 2'), 'latin1');
  await expect(createRepl({ snapshot: newer })).rejects.toThrow(/version 2, which is newer/);
  await expect(createRepl({ snapshot: bytes, language: 'python' })).rejects.toThrow(/language: 'javascript'/);
  await expect(repl.resume({ suspended: await repl.snapshot() })).rejects.toThrow(/not those of a suspended cell/);
  await expect(repl.resume({ suspended: 'text' })).rejects.toThrow(/resume.suspended must be/);
});
