import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { keyOf } from '../../src/calls/call-key.js';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

const reader = () => gated({ effect: 'read', resources: (path) => [path] });
const writer = () => gated({ effect: 'write', resources: (input) => [input.path ?? input] });
const aborted = ({ calls }) => calls.map(({ call }) => call.signal.aborted);

describe('no early effect', () => {
  test('a write, an unknown tool and a refused call never launch', async () => {
    const [save, llm] = [writer(), gated()];
    const asked = [];
    const repl = rig(
      { save, llm },
      { authorize: ({ input, speculative }) => (asked.push([input, speculative]), !speculative && input !== 'secret') },
    );
    await repl.want([
      ['save', 'a'],
      ['nothing', 1],
      ['llm', 'later'],
      ['llm', 'secret'],
    ]);
    await repl.want([
      ['llm', 'later'],
      ['llm', 'secret'],
    ]);
    expect([save.calls, llm.calls]).toEqual([[], []]);

    await repl.call('llm', 'later');
    expect(await repl.call('llm', 'secret')).toEqual({ error: 'The call to llm was not authorized.' });
    expect(llm.inputs()).toEqual(['later']);
    expect(asked).toEqual([
      ['later', true],
      ['secret', true],
      ['later', false],
      ['secret', false],
    ]);
  });

  test.each([() => false, () => 'yes', () => Promise.reject(new Error('down'))])(
    'a claim is authorized again, and %s is a no',
    async (answer) => {
      const llm = logged();
      const repl = rig({ llm }, { authorize: ({ speculative }) => speculative || answer() });
      await repl.want([['llm', 1]]);
      expect((await repl.call('llm', 1)).error).toMatch(/not authorized/);
      expect(repl.endings()).toEqual(['wasted:not-authorized']);
    },
  );

  test("a child's write waits until the early call that it serves is claimed", async () => {
    const [agent, save] = [gated(), writer()];
    const repl = rig({ agent });
    await repl.want([['agent', 1]]);
    await rig({ save }, { parent: agent.calls[0].call }).call('save', 'a');
    expect(save.calls).toEqual([]);
    await repl.call('agent', 1);
    expect(save.calls).toMatchObject([{ early: false }]);
  });
});

describe('no stale read', () => {
  test.each([
    ['a write of its own', ({ repl }) => repl.call('save', 'dir/a')],
    ['a write to its folder', ({ repl }) => repl.call('save', 'dir/')],
    ['a write by a REPL that shares the tools', ({ tools }) => rig(tools).call('save', 'dir/a')],
    [
      'a write by a REPL that shares only the read',
      ({ tools }) => rig({ read: tools.read, shell: gated({ effect: 'write' }) }).call('shell', 'x'),
    ],
    ['invalidate', ({ repl }) => repl.invalidate(['dir/a'])],
    ['a timer', ({ repl }) => repl.launcher.timerFired()],
  ])('%s drops it', async (_, change) => {
    const tools = { read: reader(), save: writer() };
    const repl = rig(tools);
    await repl.want([['read', 'dir/a']]);
    tools.read.calls[0].resolve('old');
    await repl.want([], { conclusive: false });
    await change({ repl, tools });
    const result = await repl.call('read', 'dir/a');
    tools.read.calls[1].resolve('new');
    await tick();
    expect(result).toEqual({ value: 'new' });
    expect(repl.endings()).toEqual(['wasted:stale', 'ran:stale']);
  });

  test('an unrelated write does not, nor one that the program makes after asking', async () => {
    const [read, save] = [reader(), writer()];
    const repl = rig({ read, save });
    await repl.want([['read', 'a']]);
    await repl.call('save', 'ab');
    const result = await repl.call('read', 'a');
    await repl.call('save', 'a');
    read.calls[0].resolve('old');
    await tick();
    expect(result).toEqual({ value: 'old' });
  });

  test('an outside change drops a read that is claimed but still running', async () => {
    const read = reader();
    const repl = rig({ read });
    await repl.want([['read', 'a']]);
    await repl.call('read', 'a');
    repl.invalidate();
    await tick();
    expect(aborted(read)).toEqual([true, false]);
  });

  test('a read waits for a write before it, for one in progress, and for a timer', async () => {
    const [read, save] = [reader(), writer()];
    const repl = rig({ read, save });
    await rig({ read, save }).call('save', 'busy');
    await repl.want([
      ['save', { path: 'a' }, { unknownFields: ['text'] }],
      ['read', 'a'],
      ['read', 'busy'],
      ['read', 'free'],
      ['read', 'later', { timers: 1 }],
      ['save', {}, { unknownFields: ['path'] }],
      ['read', 'z'],
    ]);
    expect(read.inputs()).toEqual(['free']);
    save.calls[0].resolve();
    await tick();
    expect(read.inputs()).toEqual(['free', 'busy']);
    repl.launcher.timerFired();
    await tick();
    // The timer also outdates the first two.
    expect(read.inputs().slice(2)).toEqual(['busy', 'free', 'later']);
  });

  test('a read that waited for a slot does not start during a write', async () => {
    const [read, save] = [gated({ effect: 'read', concurrency: 1, resources: (path) => [path] }), writer()];
    const repl = rig({ read, save });
    await repl.want([
      ['read', 'x'],
      ['read', 'a'],
    ]);
    await repl.call('save', 'a');
    read.calls[0].resolve();
    await tick();
    expect(read.inputs()).toEqual(['x']);
  });
});

describe('one result, one claim', () => {
  test.each([
    [false, [1, 2, 3]],
    [true, [1, 1, 1]],
  ])('identical calls (deterministic: %s)', async (deterministic, values) => {
    let samples = 0;
    const repl = rig({ llm: logged(() => ++samples, { deterministic }) });
    await repl.want(
      deterministic
        ? [['llm', 'q']]
        : [
            ['llm', 'q'],
            ['llm', 'q'],
          ],
    );
    const results = [await repl.call('llm', 'q'), await repl.call('llm', 'q'), await repl.call('llm', 'q')];
    expect(results.map(({ value }) => value)).toEqual(values);
  });

  test('keys lose nothing', () => {
    const shared = {};
    const distinct = [
      [],
      [undefined],
      [null],
      [0],
      [-0],
      ['0'],
      [0n],
      [[0]],
      [{ 0: 0 }],
      [[undefined]],
      [new Array(1)],
      ['a', 'b'],
      ['a,1"b'],
      [{ a: 1, b: 2 }],
      [{ b: 2, a: 1 }],
      [new Map([[1, 2]])],
      [new Map([[1, 3]])],
      [new Set([1])],
      [new Date(0)],
      [/a/],
      [/a/g],
      [Uint8Array.of(1)],
      [Int8Array.of(1)],
      [shared, shared],
      [{}, {}],
    ];
    expect(new Set(distinct.map((args) => keyOf('f', args))).size).toBe(distinct.length);
    const values = fc.anything({ withMap: true, withSet: true, withDate: true, withBigInt: true });
    fc.assert(
      fc.property(
        values,
        (value) => keyOf('f', [structuredClone(structuredClone(value))]) === keyOf('f', [structuredClone(value)]),
      ),
      { seed: 1 },
    );
  });

  test("a tool that changes its input does not change the next launch's", async () => {
    const seen = [];
    const input = { n: 1 };
    await rig({ llm: logged((given) => seen.push(given.n++)) }).want([
      ['llm', input],
      ['llm', input],
    ]);
    expect(seen).toEqual([1, 1]);
  });
});

describe('bounded waste', () => {
  test('a call that is no longer wanted is aborted, but only on evidence', async () => {
    const llm = gated();
    const repl = rig({ llm });
    await repl.want([
      ['llm', 1],
      ['llm', 2],
      ['llm', 3],
    ]);
    await repl.want([], { conclusive: false });
    await repl.want([
      ['llm', 1],
      ['llm', 2, { guess: true }],
    ]);
    expect(aborted(llm)).toEqual([false, false, true]);
    await repl.endCell();
    expect(repl.endings()).toEqual(['wasted:retracted', 'wasted:unclaimed', 'wasted:unclaimed']);
  });

  test("a failed cell's pure calls wait for the next cell, or for a minute", async () => {
    const [llm, read] = [gated(), reader()];
    const repl = rig({ llm, read });
    await repl.want([
      ['llm', 1],
      ['llm', 2],
      ['read', 'a'],
    ]);
    await repl.endCell(true);
    await repl.want([]);
    expect([aborted(llm), aborted(read)]).toEqual([[false, false], [true]]);
    llm.calls[0].resolve('kept');
    expect(await repl.call('llm', 1)).toEqual({ value: 'kept' });
    await repl.want([['llm', 3]]);
    await repl.endCell(true);
    expect(aborted(llm)).toEqual([false, true, false]);
    await tick(60_000);
    expect(aborted(llm)).toEqual([false, true, true]);
  });

  test('abort cancels early, claimed and normal calls', async () => {
    const llm = gated();
    const repl = rig({ llm });
    await repl.want([
      ['llm', 1],
      ['llm', 2],
    ]);
    await repl.call('llm', 1);
    await repl.call('llm', 3);
    repl.abort();
    await tick();
    expect(aborted(llm)).toEqual([true, true, true]);
    expect(repl.endings()).toHaveLength(3);
  });

  const many = (options?) => Array.from({ length: 9 }, (_, n) => ['llm', n, options]);

  test.each([
    [{ maxInFlight: 2 }, gated, undefined, 2],
    [{ maxAhead: 3 }, logged, undefined, 3],
    [{ maxInFlight: 2, maxWasted: 5 }, logged, { open: true }, 5],
    [{ level: 'aggressive', maxGuesses: 4 }, logged, { guess: true }, 4],
    [{ level: 'balanced' }, logged, { guess: true }, 0],
    [{ level: 'off' }, logged, undefined, 0],
  ])('%j', async (speculation, make, options, launched) => {
    const llm = make();
    await rig({ llm }, { speculation }).want(many(options));
    expect(llm.calls).toHaveLength(launched);
  });

  test('a cell stops speculating at maxWasted', async () => {
    const llm = gated();
    const repl = rig({ llm }, { speculation: { maxWasted: 2 } });
    for (const want of many()) await repl.want([want]);
    expect(llm.calls).toHaveLength(2);
  });
});

test('whatever a shadow asks for, every real call gets its own fresh result, and every call one ending', async () => {
  const want = fc.tuple(
    fc.constantFrom('pure', 'read', 'write'),
    fc.constantFrom('a', 'b'),
    fc.record({ guess: fc.boolean(), occurrence: fc.nat(2) }),
  );
  const step = fc.oneof(
    fc.record({ wants: fc.array(want), conclusive: fc.boolean() }),
    fc.record({ real: want }),
    fc.record({ waitMs: fc.nat(300) }),
    fc.record({ failed: fc.boolean() }),
  );
  const property = fc.asyncProperty(
    fc.array(step, { size: 'medium' }),
    fc.infiniteStream(fc.nat(60)),
    async (steps, latencies) => {
      const versions = { a: 0, b: 0 };
      let [samples, running] = [0, 0];
      const slowly = async (value, { speculative }) => {
        const ms = latencies.next().value;
        expect(++running).toBeLessThanOrEqual(6);
        await new Promise((resolve) => setTimeout(resolve, ms));
        running--;
        if (speculative && ms % 7 === 0) throw new Error('only early calls fail');
        return value;
      };
      const limits = { concurrency: 2, resources: (name) => [name] };
      const tools = {
        pure: logged((name, call) => slowly([name, ++samples], call), limits),
        read: logged((name, call) => slowly([name, versions[name]], call), { ...limits, effect: 'read' }),
        write: logged(async (name, call) => [await slowly(name, call), ++versions[name]], {
          ...limits,
          effect: 'write',
        }),
      };
      const repl = rig(tools, { speculation: 'aggressive' });
      const drawn = [];
      for (const { wants, conclusive, real, waitMs, failed } of steps) {
        if (wants) await repl.want(wants, { conclusive });
        else if (waitMs !== undefined) await tick(waitMs);
        else if (!real) await repl.endCell(failed);
        else {
          const result = await repl.call(real[0], real[1]);
          await tick(250);
          expect(result).toEqual({ value: [real[1], real[0] === 'pure' ? expect.any(Number) : versions[real[1]]] });
          if (real[0] === 'pure') drawn.push(result.value[1]);
        }
      }
      repl.abort();
      await tick(100);
      expect(new Set(drawn).size).toBe(drawn.length);
      expect(tools.write.inputs()).toEqual(
        steps.filter(({ real }) => real?.[0] === 'write').map(({ real }) => real[1]),
      );
      const ended = repl.events.filter(({ type }) => ['claimed', 'ran', 'wasted'].includes(type)).map(({ id }) => id);
      expect(ended.sort()).toEqual([...new Set(repl.events.map(({ id }) => id))].sort());
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
