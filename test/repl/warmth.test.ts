// The shared processes wait for the next REPL, and hold nothing up.
import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createRepl } from '../../src/index.js';
import { fromRoot } from '../support/embedding.js';
import { logged, open, sandboxPids, until } from '../support/repl.js';

const tools = { llm: logged().tool };

describe.skipIf(process.platform === 'win32')('after the last REPL', () => {
  test('the next starts in the same processes, with nothing of its state', async () => {
    await (await createRepl({ tools, variables: { kept: 1 } })).dispose();
    const pids = sandboxPids();
    const next = await open({ tools });
    expect([pids.length, sandboxPids(), (await next.run('typeof kept')).value]).toEqual([2, pids, 'undefined']);
    await next.dispose();
    expect(sandboxPids()).toEqual([]);
  });

  test('they end when warmMs has passed, unless a REPL has come meanwhile', async () => {
    const first = await createRepl({ tools, warmMs: 60_000 });
    const pids = sandboxPids();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    await first.dispose();
    const second = await createRepl({ tools, warmMs: 1 });
    vi.advanceTimersByTime(60_000);
    vi.useRealTimers();
    expect([(await second.run('await llm(1)')).value, sandboxPids()]).toEqual(['<1>', pids]);
    await second.dispose();
    await until(() => sandboxPids().length === 0);
  });

  test('dedicated ones end at once', async () => {
    await (await createRepl({ tools, dedicated: true, warmMs: Infinity })).dispose();
    expect(sandboxPids()).toEqual([]);
  });

  test('one that was killed while it waited is replaced', async () => {
    await (await createRepl({ tools })).dispose();
    for (const pid of sandboxPids()) process.kill(pid, 'SIGKILL');
    expect((await (await open({ tools })).run('await llm(1)')).value).toBe('<1>');
  });
});

test('warm processes neither hold the host nor hide a change of time zone', () => {
  const script = `import { createRepl } from 'sptc';
    for (const zone of ['UTC', 'Asia/Tokyo']) {
      process.env.TZ = zone;
      const repl = await createRepl({ warmMs: Infinity });
      console.log((await repl.run('String(new Date(0).getHours())')).value);
      await repl.dispose();
    }`;
  const options = { cwd: fromRoot(''), encoding: 'utf8', timeout: 50_000 } as const;
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', script], options)).toBe('0\n9\n');
});

test('warmMs is checked', () =>
  expect(createRepl({ warmMs: -1 })).rejects.toThrow('createRepl.warmMs must be a whole number from 0 up'));
