// One limiter over several hosts, while Redis is well.
import { describe, expect, test } from 'vitest';
import { needsRedis } from '../support/redis-server.js';
import { gated, logged } from '../support/repl.js';
import { eventually, fleet, host, sleep } from './hosts.js';

const key = ({ caller }) => caller;
const started = (tool, ...inputs) => eventually(() => expect(tool.inputs()).toEqual(inputs));

/** A gated tool for each host, whose calls all go in one list. */
function onEachHost(limiters) {
  const tools = limiters.map((limiter) => gated({ limiter }));
  const calls = [];
  for (const tool of tools) tool.calls.push = (call) => calls.push(call);
  return { tools, calls, inputs: () => calls.map(({ input }) => input) };
}

async function finish({ calls }, count) {
  for (let index = 0; index < count; index++) {
    calls[index].resolve();
    await eventually(() => expect(calls.length).toBeGreaterThan(index + 1));
  }
}

describe.runIf(needsRedis('redisLimiter'))('redisLimiter', () => {
  test('3,000 calls on three hosts fill the slots, pass no limit, and leave nothing behind', async () => {
    const { limiter, tickets, command } = await fleet();
    const [running, most] = [{}, {}];
    const count = (names, change) => {
      for (const name of names) most[name] = Math.max(most[name] ?? 0, (running[name] = (running[name] ?? 0) + change));
    };
    const work = async (_, { caller }) => (count(['all', caller], 1), await sleep(1), count(['all', caller], -1), 1);
    const results = [];
    for (let index = 0; index < 3; index++) {
      const llm = logged(work, { limiter: limiter({ concurrency: 8, key, perKey: { concurrency: 5 } }) });
      for (const repl of ['a', 'b'].map((caller) => host({ llm }, { caller })))
        results.push(...(await Promise.all(Array.from({ length: 500 }, (_, input) => repl.call('llm', input)))));
    }
    await eventually(() => expect(results.filter(({ value }) => value)).toHaveLength(3000));
    expect(most.all).toBe(8);
    expect(Math.max(most.a, most.b)).toBeLessThanOrEqual(5);
    await eventually(async () => expect(await tickets()).toBe(0));
    const left = await command('KEYS', 'sptc:1:limiter:quota:*');
    expect(left.filter((name) => !/:(state|hosts|line:real)$/.test(name))).toEqual([]);
  });

  test.each([
    ['the rate', { rateLimit: { limit: 3, intervalMs: 200 } }],
    ["a key's rate", { key, perKey: { rateLimit: { limit: 3, intervalMs: 200 } } }],
  ])('%s holds over all hosts', async (_, options) => {
    const { limiter } = await fleet();
    const times = [];
    for (let index = 0; index < 2; index++) {
      const repl = host({ llm: logged(() => times.push(performance.now()), { limiter: limiter(options) }) });
      for (let input = 0; input < 5; input++) void repl.call('llm', input);
    }
    await eventually(() => expect(times).toHaveLength(10));
    // A loaded machine can only stretch the whole.
    expect(times[9] - times[0]).toBeGreaterThanOrEqual(400);
  });

  test("behind another key's 1,000 calls on another host, a call waits for one slot", async () => {
    const { limiter, tickets } = await fleet();
    const llm = onEachHost([1, 2].map(() => limiter({ concurrency: 2, key })));
    const big = host({ llm: llm.tools[0] }, { caller: 'big' });
    await Promise.all(Array.from({ length: 1000 }, (_, input) => big.call('llm', input)));
    await started(llm, 0, 1);
    await eventually(async () => expect(await tickets()).toBe(130));
    await host({ llm: llm.tools[1] }, { caller: 'small' }).call('llm', 'small');
    await eventually(async () => expect(await tickets()).toBe(131));
    llm.calls[0].resolve();
    await started(llm, 0, 1, 'small');
  });

  test('keys take turns, and all real calls go before any early one', async () => {
    const { limiter, tickets } = await fleet();
    const llm = onEachHost([1, 2].map(() => limiter({ concurrency: 1, key })));
    const [a, b, c] = ['a', 'b', 'c'].map((caller, index) => host({ llm: llm.tools[index % 2] }, { caller }));
    for (const input of ['a1', 'a2', 'a3', 'a4']) await a.call('llm', input);
    await started(llm, 'a1');
    await c.want([['llm', 'early']]);
    for (const input of ['b1', 'b2']) await b.call('llm', input);
    await eventually(async () => expect(await tickets()).toBe(7));
    await finish(llm, 6);
    expect(llm.inputs()).toEqual(['a1', 'b1', 'a2', 'b2', 'a3', 'a4', 'early']);
  });

  test.each([{ concurrency: 3 }, { key, perKey: { concurrency: 3 } }])(
    "under %o, a real call takes the slot of another host's youngest unclaimed early call",
    async (options) => {
      const { limiter, command } = await fleet();
      const llm = onEachHost([limiter(options), limiter(options)]);
      const early = host({ llm: llm.tools[0] });
      await early.want([1, 2, 3].map((input) => ['llm', input]));
      await started(llm, 1, 2, 3);
      await early.call('llm', 3);
      await eventually(async () => expect(await command('ZCARD', 'sptc:1:limiter:quota:early')).toBe(2));
      await host({ llm: llm.tools[1] }).call('llm', 'real');
      await started(llm, 1, 2, 3, 'real');
      expect(llm.calls.map(({ call }) => call.signal.aborted)).toEqual([false, true, false, false]);
      expect(early.endings()).toEqual(['wasted:preempted']);
    },
  );

  test("a claim promotes a call's children", async () => {
    const { limiter, tickets, command } = await fleet();
    const [agent, llm] = [gated(), gated({ limiter: limiter({ concurrency: 1 }) })];
    await host({ llm }).call('llm', 'running');
    await started(llm, 'running');
    const repl = host({ agent });
    await repl.want([1, 2].map((input) => ['agent', input]));
    for (const { call, input } of agent.calls) await host({ llm }, { parent: call }).call('llm', `child ${input}`);
    await eventually(async () => expect(await tickets()).toBe(3));
    await repl.call('agent', 2);
    await eventually(async () => expect(await command('ZCARD', 'sptc:1:limiter:quota:waiting:real:')).toBe(1));
    llm.calls[0].resolve();
    await started(llm, 'running', 'child 2');
  });

  test.each([{ concurrency: 2 }, { key, perKey: { concurrency: 2 } }])(
    'under %o, calls that hold every slot do not deadlock with their children',
    async (options) => {
      const { limiter } = await fleet();
      const hosts = [limiter(options), limiter(options)].map((limiter) => ({
        agent: gated({ limiter }),
        llm: logged(undefined, { limiter }),
      }));
      for (const tools of hosts) await host(tools).call('agent', 1);
      for (const { agent } of hosts) await started(agent, 1);
      const results = [];
      for (const tools of hosts) results.push(await host(tools, { parent: tools.agent.calls[0].call }).call('llm', 1));
      await eventually(() => expect(results).toEqual([{ value: '<1>' }, { value: '<1>' }]));
    },
  );

  test("an early failure on one host narrows that tool's launches on another, and no other tool's", async () => {
    const { limiter, command } = await fleet();
    const failing = logged(() => Promise.reject(new Error('429')), { limiter: limiter() });
    await host({ llm: failing }).want([['llm', 1]]);
    await eventually(async () => expect(await command('GET', 'sptc:1:limiter:quota:state')).toContain('"rounds":1'));
    const shared = limiter();
    const tools = { llm: gated({ limiter: shared }), search: gated({ limiter: shared }) };
    const repl = host(tools);
    await repl.want(['llm', 'search'].flatMap((name) => [1, 2, 3].map((input) => [name, input])));
    await started(tools.search, 1, 2, 3);
    await started(tools.llm, 1);
    await repl.call('llm', 2);
    await started(tools.llm, 1, 2);
    expect(tools.llm.calls[1].early).toBe(false);
  });

  test('names, keys and key prefixes stay apart, whatever is in them', async () => {
    const { limiter, client } = await fleet();
    const options = { key, perKey: { concurrency: 1 } };
    const limiters = [{ name: 'a' }, { name: 'a:waiting' }, { name: 'a', client: client({ keyPrefix: 'mine:' }) }];
    const llm = onEachHost(limiters.map((more) => limiter({ ...options, ...more })));
    const callers = ['', 'a:b', '\ud800', '\0', '"}', '__proto__', 'é'];
    for (const tool of llm.tools) for (const caller of callers) await host({ llm: tool }, { caller }).call('llm', 1);
    await eventually(() => expect(llm.calls).toHaveLength(21));
  });
});
