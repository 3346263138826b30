// Guarantee 3 over several hosts, while Redis is well.
import { describe, expect, test } from 'vitest';
import { needsRedis } from '../support/redis-server.js';
import { gated, logged, open, stream } from '../support/repl.js';
import { eventually, fleet, host, store } from './hosts.js';

const causes = ({ events }, type) => events.filter((event) => event.type === type).map(({ cause }) => cause);

describe.runIf(needsRedis('redisScope'))('redisScope', () => {
  test.each([
    ['the same file', 'dir/x', 'files', 1],
    ['its folder', 'dir/', 'files', 1],
    ['another file', 'dir/y', 'files', 0],
    ['the same file in another scope', 'dir/x', 'other', 0],
  ])("a claim straight after another host's write to %s", async (_, path, name, version) => {
    const { scope } = await fleet();
    const { reader, writer } = store();
    const read = reader();
    const repl = host({ read }, { scope: scope() });
    await repl.want([['read', 'dir/x']]);
    await eventually(() => expect(read.calls).toHaveLength(1));
    await repl.want([], { conclusive: false });
    await host({ save: writer() }, { scope: scope({ name }) }).answer('save', path);
    expect(await repl.answer('read', 'dir/x')).toEqual({ value: version });
    expect(repl.endings()).toEqual(version ? ['wasted:stale', 'ran:stale'] : ['claimed']);
    if (version) expect(causes(repl, 'ran')).toEqual([{ kind: 'write', name: 'save', call: expect.any(String) }]);
  });

  test("a read waits for another host's write, and launches when that ends", async () => {
    const { scope } = await fleet();
    const [read, save] = [store().reader(), gated({ effect: 'write', resources: (path) => [path] })];
    await host({ save }, { scope: scope() }).call('save', 'x');
    await eventually(() => expect(save.calls).toHaveLength(1));
    await host({ read }, { scope: scope() }).want(['x', 'y'].map((path) => ['read', path]));
    await eventually(() => expect(read.inputs()).toEqual(['y']));
    save.calls[0].resolve();
    await eventually(() => expect(read.inputs()).toEqual(['y', 'x']));
  });

  test('invalidate reaches the other hosts, which launch the read again', async () => {
    const { scope } = await fleet();
    const read = store().reader();
    const repl = host({ read }, { scope: scope() });
    await repl.want([['read', 'x']]);
    await eventually(() => expect(read.calls).toHaveLength(1));
    host({}, { scope: scope() }).invalidate(['x']);
    await eventually(() => expect(read.calls).toHaveLength(2));
    expect(causes(repl, 'wasted')).toEqual([{ kind: 'invalidate' }]);
  });

  test("a child's read is checked at the claim of the call that it served, after the child has gone", async () => {
    const { scope } = await fleet();
    const { reader, writer } = store();
    const agent = gated();
    const repl = host({ agent }, { scope: scope() });
    await repl.want([['agent', 1]]);
    await repl.want([], { conclusive: false });
    const probe = host({ read: reader() }, { parent: agent.calls[0].call });
    agent.calls[0].resolve((await probe.answer('read', 'x')).value);
    await host({ save: writer() }, { scope: scope() }).answer('save', 'x');
    await repl.call('agent', 1);
    await eventually(() => expect(agent.calls).toHaveLength(2));
    expect(repl.endings()).toEqual(['wasted:stale']);
  });

  test('a child is not held by the write that it serves, even in a scope of its own by the same name', async () => {
    const { scope } = await fleet();
    const [agent, read] = [gated({ effect: 'write' }), store().reader()];
    await host({ agent }, { scope: scope() }).call('agent', 1);
    await eventually(() => expect(agent.calls).toHaveLength(1));
    await host({ read }, { parent: agent.calls[0].call, scope: scope() }).want([['read', 'x']]);
    await eventually(() => expect(read.inputs()).toEqual(['x']));
    agent.calls[0].resolve();
  });

  test('a host that falls behind the log drops its reads', async () => {
    const { scope, command } = await fleet();
    const read = store().reader();
    const repl = host({ read }, { scope: scope() });
    await repl.want([['read', 'x']]);
    await eventually(() => expect(read.calls).toHaveLength(1));
    await repl.want([], { conclusive: false });
    const other = host({}, { scope: scope() });
    for (let index = 0; index < 5000; index++) other.invalidate([index === 0 ? 'x' : 'y']);
    await eventually(() => expect(causes(repl, 'wasted')).toEqual([{ kind: 'unreachable' }]));
    expect(await command('LLEN', 'sptc:1:scope:files:log')).toBe(4096);
  });

  test('reads and writes that a cell does not await still start in its order', async () => {
    const { scope } = await fleet();
    const { reader, writer } = store();
    const repl = await open({ tools: { read: reader().tool, save: writer().tool }, scope: scope() });
    const source = 'await Promise.all([read("x"), save("x"), read("x"), save("x"), save("x"), read("x")])';
    expect((await repl.run(source, { speculation: 'off' })).value).toEqual([0, 1, 1, 2, 3, 3]);
    expect((await stream(repl, source).run()).value).toEqual([3, 4, 4, 5, 6, 6]);
  });

  test('a write that follows a claim does not outdate it', async () => {
    const { scope } = await fleet();
    const { reader, writer } = store();
    const read = reader();
    const repl = host({ read, save: writer() }, { scope: scope() });
    await repl.want([['read', 'x']]);
    await eventually(() => expect(read.calls).toHaveLength(1));
    expect(await Promise.all([repl.answer('read', 'x'), repl.answer('save', 'x')])).toEqual([
      { value: 0 },
      { value: 1 },
    ]);
    expect(repl.endings()).toEqual(['claimed', 'ran:write']);
  });

  test('a write that is aborted while it waits for its fence never runs, and holds up no read', async () => {
    const { scope, redis } = await fleet();
    const [save, read] = [logged(undefined, { effect: 'write' }), store().reader()];
    const repl = host({ save }, { scope: scope() });
    await repl.answer('save', 'first');
    redis.freeze();
    await repl.call('save', 'second');
    repl.abort();
    redis.thaw();
    await host({ read }, { scope: scope() }).want([['read', 'x']]);
    await eventually(() => expect(read.calls).toHaveLength(1));
    expect(save.inputs()).toEqual(['first']);
  });
});
