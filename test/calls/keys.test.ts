// Turns by key, and each key's own limits.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createLimiter } from '../../src/index.js';
import { LocalQueue } from '../../src/limits/local-queue.js';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

const byCaller = (options) => createLimiter({ key: ({ caller }) => caller, ...options });

async function callAll(repl, name, ...inputs) {
  for (const input of inputs) await repl.call(name, input);
}

async function finish({ calls }, count) {
  for (let index = 0; index < count; index++) {
    calls[index].resolve();
    await tick();
  }
}

test("behind another key's 1,000 calls, a call waits for one slot", async () => {
  const llm = gated({ limiter: byCaller({ concurrency: 4 }) });
  await callAll(rig({ llm }, { caller: 'big' }), 'llm', ...Array(1000).keys());
  await finish(llm, 10);
  await rig({ llm }, { caller: 'small' }).call('llm', 'small');
  llm.calls[10].resolve();
  await tick();
  expect(llm.inputs().slice(13)).toEqual([13, 'small']);
});

test('keys take turns, and all real calls go before any early one', async () => {
  const llm = gated({ limiter: byCaller({ concurrency: 1 }) });
  await callAll(rig({ llm }, { caller: 'a' }), 'llm', 'a1', 'a2', 'a3', 'a4');
  await rig({ llm }, { caller: 'c' }).want([['llm', 'early']]);
  await callAll(rig({ llm }, { caller: 'b' }), 'llm', 'b1', 'b2');
  await finish(llm, 6);
  expect(llm.inputs()).toEqual(['a1', 'b1', 'a2', 'b2', 'a3', 'a4', 'early']);
});

test('keys that come and go do not starve one that stays', async () => {
  const llm = gated({ limiter: byCaller({ concurrency: 1 }) });
  await callAll(rig({ llm }, { caller: 'stays' }), 'llm', 'stays', 'stays', 'stays');
  for (let index = 0; index < 4; index++) {
    await rig({ llm }, { caller: index }).call('llm', index);
    llm.calls[index].resolve();
    await tick();
  }
  expect(llm.inputs()).toEqual(['stays', 0, 'stays', 1, 2]);
});

test('a key at its own limit holds up no other', async () => {
  const perKey = (key) => ({ concurrency: key === 'paid' ? 2 : 1 });
  const llm = gated({ limiter: byCaller({ concurrency: 10, perKey }) });
  for (const caller of ['free', 'paid']) await callAll(rig({ llm }, { caller }), 'llm', caller, caller, caller);
  expect(llm.inputs()).toEqual(['free', 'paid', 'paid']);
  await finish(llm, 1);
  expect(llm.inputs().slice(3)).toEqual(['free']);
});

test("a key's rate is remembered while the key is idle", async () => {
  const llm = logged(undefined, { limiter: byCaller({ perKey: { rateLimit: { limit: 1, intervalMs: 1000 } } }) });
  for (const caller of ['a', 'a', 'b']) await rig({ llm }, { caller }).call('llm', caller);
  expect(llm.inputs()).toEqual(['a', 'b']);
  await tick(1000);
  expect(llm.inputs()).toEqual(['a', 'b', 'a']);
});

test("a real call at its key's limit takes the slot of that key's early call, and of no other's", async () => {
  const llm = gated({ limiter: byCaller({ concurrency: 2, perKey: { concurrency: 1 } }) });
  for (const caller of ['a', 'b']) await rig({ llm }, { caller }).want([['llm', caller]]);
  await callAll(rig({ llm }, { caller: 'a' }), 'llm', 'real', 'later');
  expect(llm.inputs()).toEqual(['a', 'b', 'real']);
  expect(llm.calls.map(({ call }) => call.signal.aborted)).toEqual([true, false, false]);
});

test("a call that holds its key's only slot does not deadlock with its child", async () => {
  const limiter = byCaller({ perKey: { concurrency: 1 } });
  const tools = { agent: gated({ limiter }), llm: logged(undefined, { limiter }) };
  await rig(tools, { caller: 'a' }).call('agent', 1);
  const child = rig(tools, { caller: 'a', parent: tools.agent.calls[0].call });
  expect(await child.call('llm', 1)).toEqual({ value: '<1>' });
});

test("key runs in its cell's async context", async () => {
  const [tenant, seen] = [new AsyncLocalStorage(), []];
  const llm = logged(undefined, {
    limiter: createLimiter({ concurrency: 1, key: () => void seen.push(tenant.getStore()) }),
  });
  await tenant.run('a', () => rig({ llm })).call('llm', 1);
  expect(seen).toEqual(['a']);
});

test.each([
  [{ key: ({ caller }) => caller.tenant }, /Cannot read properties of undefined/],
  [{ key: () => ({}) }, /The key must be a string, a number or undefined/],
  [{ key: async () => JSON.parse('"a"') }, /The key must be a string/],
  [{ key: () => 'a', perKey: () => ({ concurrency: 0 }) }, /perKey\(\)\.concurrency must be a whole number/],
  [{ key: () => 'a', perKey: async () => ({}) }, /What perKey gives must be/],
])('a call whose limits cannot be known fails, and says why: %#', async (options, message) => {
  const llm = logged(undefined, { limiter: createLimiter({ concurrency: 1, ...options }) });
  const repl = rig({ llm });
  await repl.want([['llm', 1]]);
  const { error } = await repl.call('llm', 1);
  expect(error).toMatch(/^llm was not called, because its limiter's key or perKey failed\./);
  expect([error, llm.calls]).toEqual([expect.stringMatching(message), []]);
});

test.each([
  [{ perKey: { concurrency: 1 } }, 'createLimiter.perKey needs key(call)'],
  [{ key: 'tenant' }, 'createLimiter.key must be a function'],
  [{ key() {}, perKey: 2 }, 'createLimiter.perKey must be { concurrency, rateLimit }'],
  [{ key() {}, perKey: { rateLimit: { limit: 1 } } }, 'createLimiter.perKey.rateLimit.intervalMs must be'],
])('%o is refused at once', (options, message) => {
  expect(() => createLimiter(options)).toThrow(message);
});

test('however calls come and go, no limit is passed and no slot is left idle', async () => {
  const step = fc.record({ key: fc.nat(2), early: fc.boolean(), ends: fc.option(fc.nat(), { freq: 2 }) });
  const limit = fc.integer({ min: 1, max: 4 });
  const property = fc.asyncProperty(limit, limit, fc.array(step, { size: 'medium' }), async (all, each, steps) => {
    const queue = new LocalQueue({ concurrency: all, key: (key) => key, perKey: { concurrency: each } });
    const calls = [];
    for (const { key, early, ends } of steps) {
      if (ends === null) {
        const ticket = {
          speculative: early,
          priority: early ? 0 : 1,
          consult: (ask) => ask(key),
          queued() {},
          sponsoredAt: 0,
          dueAt: 0,
          revoke() {},
        };
        const call = { key, running: false };
        call.lease = queue.acquire(ticket, () => (call.running = true));
        calls.push(call);
      } else calls.splice(ends % calls.length, 1)[0]?.lease.release();
      await turn();
      const ofKeys = [0, 1, 2].map((key) => calls.filter((call) => call.key === key));
      const possible = ofKeys.reduce((sum, { length }) => sum + Math.min(each, length), 0);
      expect(calls.filter(({ running }) => running)).toHaveLength(Math.min(all, possible));
      for (const own of ofKeys) expect(own.filter(({ running }) => running).length).toBeLessThanOrEqual(each);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
