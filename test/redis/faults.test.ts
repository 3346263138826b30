// Hosts that die, and a Redis that is down, slow or has lost its data.
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { redisLimiter, redisScope } from '../../src/integrations/redis/index.js';
import { needsRedis } from '../support/redis-server.js';
import { gated, logged } from '../support/repl.js';
import { eventually, fleet, host, sleep, store } from './hosts.js';

const started = (tool, ...inputs) => eventually(() => expect(tool.inputs()).toEqual(inputs));

async function startDoomed({ url }) {
  const doomed = fork(new URL('doomed-host.js', import.meta.url), [url]);
  onTestFinished(() => void doomed.kill('SIGKILL'));
  await once(doomed, 'message');
  return doomed;
}

const OUTAGES = {
  down: { begin: ({ kill }) => kill(), end: ({ restart }) => restart(), options: {} },
  slow: { begin: ({ freeze }) => freeze(), end: ({ thaw }) => thaw(), options: { timeoutMs: 500 } },
};

const LOSSES = {
  'restarts empty': ({ redis }) => redis.restart(),
  'restarts from an old copy': ({ redis }) => redis.restart(),
  'is flushed': ({ command }) => command('FLUSHALL'),
  'drops its connections': ({ command }) => command('CLIENT', 'KILL', 'TYPE', 'normal'),
};

describe.runIf(needsRedis('faults in Redis'))('faults', () => {
  describe.each(Object.entries(OUTAGES))('while Redis is %s', (_, { begin, end, options }) => {
    test('nothing launches and real calls wait, and then all goes on', async () => {
      const { redis, limiter, warn } = await fleet();
      const llm = logged(undefined, { limiter: limiter(options) });
      const repl = host({ llm });
      await repl.answer('llm', 'before');
      await begin(redis);
      await repl.want([['llm', 'early']]);
      await repl.call('llm', 'real');
      await eventually(() =>
        expect(warn).toHaveBeenCalledWith(expect.stringMatching(/cannot use Redis/), { code: 'SPTC_REDIS' }),
      );
      await sleep(300);
      expect(llm.inputs()).toEqual(['before']);
      await end(redis);
      await started(llm, 'before', 'real', 'early');
    });

    test('real calls and writes fail at their deadline without running, and what needs no Redis goes on', async () => {
      const { redis, limiter, scope } = await fleet();
      const { reader, writer } = store();
      const tools = {
        llm: logged(undefined, { limiter: limiter({ ...options, waitMs: 50 }) }),
        save: writer(),
        notify: logged(undefined, { effect: 'write', resources: () => [] }),
        read: reader(),
      };
      const repl = host(tools, { scope: scope({ ...options, waitMs: 50 }) });
      await begin(redis);
      for (const name of ['llm', 'save']) {
        const { error } = await repl.answer(name, 'x');
        expect(error).toMatch(new RegExp(`^${name} was not called, because Redis is unavailable \\([\\w ]+\\)\\.$`));
      }
      expect(await repl.answer('notify', 'x')).toEqual({ value: '<x>' });
      expect([await repl.answer('read', 'x'), tools.llm.calls]).toEqual([{ value: 0 }, []]);
      await end(redis);
      await eventually(async () => expect(await repl.answer('save', 'x')).toEqual({ value: 1 }));
      await eventually(async () => expect(await repl.answer('llm', 'x')).toEqual({ value: '<x>' }));
    });

    test('a fallback serves real calls only, and its calls count once Redis is back', async () => {
      const { redis, limiter, tickets } = await fleet();
      const llm = gated({
        limiter: limiter({ ...options, concurrency: 3, waitMs: undefined, fallback: { concurrency: 2 } }),
      });
      const repl = host({ llm });
      await begin(redis);
      await repl.want([['llm', 'early']]);
      for (const input of [1, 2, 3, 4]) await repl.call('llm', input);
      await started(llm, 1, 2);
      await end(redis);
      await started(llm, 1, 2, 3);
      expect(await tickets()).toBe(5);
      llm.calls[0].resolve();
      await started(llm, 1, 2, 3, 4);
    });

    test('no read is claimed unchecked or launched, and then reads launch again', async () => {
      const { redis, scope } = await fleet();
      const read = store().reader();
      const repl = host({ read }, { scope: scope(options) });
      await repl.want([['read', 'x']]);
      await eventually(() => expect(read.calls).not.toEqual([]));
      await begin(redis);
      await repl.answer('read', 'x');
      const ran = repl.events.find(({ type }) => type === 'ran');
      expect([ran.cause, repl.stats().claimed]).toEqual([{ kind: 'unreachable' }, 0]);
      await repl.want([['read', 'y']]);
      await sleep(300);
      expect(read.inputs()).not.toContain('y');
      await end(redis);
      await eventually(() => expect(read.inputs()).toContain('y'));
    });

    test('a write that has run gives its result, although its end cannot be told', async () => {
      const { redis, scope } = await fleet();
      const save = gated({ effect: 'write' });
      const repl = host({ save }, { scope: scope({ ...options, timeoutMs: 2000, waitMs: 50 }) });
      const answer = repl.answer('save', 1);
      await started(save, 1);
      await begin(redis);
      save.calls[0].resolve('saved');
      expect([await answer, save.inputs()]).toEqual([{ value: 'saved' }, [1]]);
    });
  });

  describe.each(Object.entries(LOSSES))('when Redis %s', (name, lose) => {
    async function prepare() {
      const parts = await fleet();
      if (name.includes('old copy')) {
        await host({ save: store().writer() }, { scope: parts.scope() }).answer('save', 'long ago');
        await parts.command('SAVE');
      }
      return parts;
    }

    test('the calls that are running, and those that have started, still count', async () => {
      const parts = await prepare();
      const [limits, rate] = [{ concurrency: 1 }, { name: 'rate', rateLimit: { limit: 1, intervalMs: 600_000 } }];
      const hosts = [1, 2].map(() => ({
        llm: gated({ limiter: parts.limiter(limits) }),
        search: gated({ limiter: parts.limiter(rate) }),
      }));
      for (const [index, tools] of hosts.entries()) {
        for (const name of ['llm', 'search']) await host(tools).call(name, index);
        for (const tool of Object.values(hosts[0])) await started(tool, 0);
      }
      await lose(parts);
      await eventually(async () => expect(await parts.tickets()).toBe(2));
      hosts[0].search.calls[0].resolve();
      await sleep(2300);
      expect([hosts[1].llm.calls, hosts[1].search.calls]).toEqual([[], []]);
      hosts[0].llm.calls[0].resolve();
      await started(hosts[1].llm, 1);
    });

    test('a write that it has forgotten is not followed by a stale claim', async () => {
      const parts = await prepare();
      const { reader, writer } = store();
      const read = reader();
      const repl = host({ read }, { scope: parts.scope() });
      await repl.want([['read', 'x']]);
      await started(read, 'x');
      await host({ save: writer() }, { scope: parts.scope() }).answer('save', 'x');
      await lose(parts);
      expect(await repl.answer('read', 'x')).toEqual({ value: 1 });
    });

    test('a write that is in progress still holds reads', async () => {
      const parts = await prepare();
      const [read, save] = [store().reader(), gated({ effect: 'write', resources: () => ['x'] })];
      await host({ save }, { scope: parts.scope() }).call('save', 1);
      await started(save, 1);
      const repl = host({ read }, { scope: parts.scope() });
      await repl.want([['read', 'before']]);
      await started(read, 'before');
      await lose(parts);
      await repl.want(['x', 'y'].map((path) => ['read', path]));
      await eventually(() => expect(read.inputs()).toContain('y'));
      expect(read.inputs()).not.toContain('x');
      save.calls[0].resolve();
      await eventually(() => expect(read.inputs()).toContain('x'));
    });
  });

  test("a killed host's slot and write come back after its lease", async () => {
    const { redis, limiter, scope, tickets } = await fleet();
    const doomed = await startDoomed(redis);
    const tools = { llm: logged(undefined, { limiter: limiter({ concurrency: 1 }) }), read: store().reader() };
    const repl = host(tools, { scope: scope({ leaseMs: 4000 }) });
    await repl.want([['read', 'x']]);
    await repl.call('llm', 1);
    await eventually(async () => expect(await tickets()).toBe(4));
    expect([tools.llm.calls, tools.read.calls]).toEqual([[], []]);
    doomed.kill('SIGKILL');
    await started(tools.llm, 1);
    await started(tools.read, 'x');
    await eventually(async () => expect(await tickets()).toBe(0));
  });

  test('a host that comes back after its lease has its slot and its write counted again', async () => {
    const { redis, limiter, scope, tickets } = await fleet();
    const frozen = await startDoomed(redis);
    frozen.kill('SIGSTOP');
    const read = store().reader();
    const repl = host({ read }, { scope: scope({ leaseMs: 4000 }) });
    await repl.want([['read', 'x']]);
    await started(read, 'x');
    await host({ llm: logged(undefined, { limiter: limiter({ concurrency: 1 }) }) }).answer('llm', 1);
    frozen.kill('SIGCONT');
    await eventually(() => expect(repl.endings()).toEqual(['wasted:stale']));
    await eventually(async () => expect(await tickets()).toBe(3));
  });

  test('a Redis that stands still for longer than a lease takes no slot from a live host', async () => {
    const { redis, limiter } = await fleet();
    const tools = [1, 2].map(() => gated({ limiter: limiter({ concurrency: 1, leaseMs: 4000, timeoutMs: 1000 }) }));
    await host({ llm: tools[0] }).call('llm', 1);
    await started(tools[0], 1);
    await host({ llm: tools[1] }).call('llm', 2);
    redis.freeze();
    await sleep(4500);
    redis.thaw();
    await sleep(500);
    expect(tools[1].calls).toEqual([]);
    tools[0].calls[0].resolve();
    await started(tools[1], 2);
  });

  test('a user who may not publish or ask for INFO still gets slots', async () => {
    const { limiter, client, command } = await fleet();
    await command('ACL', 'SETUSER', 'narrow', 'on', 'nopass', '~sptc:*', 'resetchannels', '+@all', '-@dangerous');
    const narrow = () => client({ username: 'narrow', password: 'any', enableReadyCheck: false });
    const tools = [1, 2].map(() => gated({ limiter: limiter({ concurrency: 1, client: narrow() }) }));
    await host({ llm: tools[0] }).call('llm', 1);
    await started(tools[0], 1);
    await host({ llm: tools[1] }).call('llm', 2);
    await sleep(100);
    tools[0].calls[0].resolve();
    await started(tools[1], 2);
  });

  test('a wrong password is named, and not shown', async () => {
    const { limiter, client, warn, command } = await fleet();
    await command('CONFIG', 'SET', 'requirepass', 'right');
    const refused = limiter({ client: client({ password: 'hunter2' }), waitMs: 0 });
    const { error } = await host({ llm: logged(undefined, { limiter: refused }) }).answer('llm', 1);
    expect(error).toContain('WRONGPASS');
    expect(JSON.stringify([error, warn.mock.calls, refused])).not.toContain('hunter2');
  });

  test.each(['up', 'down', 'slow'])('a host exits by itself while Redis is %s', async (state) => {
    const { redis } = await fleet();
    await OUTAGES[state]?.begin(redis);
    const script = `
      import { createRepl, tool } from 'sptc';
      import { redisLimiter, redisScope } from 'sptc/redis';
      const options = { url: '${redis.url}', name: 'any', waitMs: ${state === 'up' ? 30_000 : 0} };
      const save = tool({ limiter: redisLimiter(options), execute: () => 'saved' });
      const repl = await createRepl({ tools: { save }, scope: redisScope(options) });
      const { value, error } = await repl.run('await save()');
      repl.invalidate();
      console.log(value ?? error.name);`;
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
      timeout: 50_000,
    });
    expect(stdout).toBe(state === 'up' ? 'saved\n' : 'UnavailableError\n');
  });
});

test.each([
  [{ name: 'a' }, 'needs either url or client'],
  [{ name: 'a', url: 'redis://127.0.0.1:0', client: {} }, 'needs either url or client'],
  [{ url: 'redis://127.0.0.1:0' }, '.name must be a string that is not empty'],
  [{ name: 'a', url: 'localhost:6379' }, '.url must be a URL such as redis://'],
  [{ name: 'a', client: { duplicate() {} } }, '.client must be an ioredis client'],
  [{ name: 'a', client: { duplicate() {}, defineCommand() {}, isCluster: true } }, '.client cannot be a Redis Cluster'],
  [{ name: 'a', url: 'redis://127.0.0.1:0', leaseMs: 10 }, '.leaseMs must be a whole number from 1000 up'],
  [{ name: 'a', url: 'redis://127.0.0.1:0', wait: 10 }, "has no option 'wait'"],
])('%o is refused before anything connects', (options, message) => {
  for (const make of [redisLimiter, redisScope]) expect(() => make(options)).toThrow(message);
});
