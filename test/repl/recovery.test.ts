import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { gated, logged, open, sandboxPids, stream, until } from '../support/repl.js';

const KILLS = Number(process.env.SPTC_KILLS ?? 200);
const ENTRY = JSON.stringify(new URL('../../dist/src/index.js', import.meta.url).href);

function isAlive(pid) {
  try {
    return (
      process.kill(pid, 0) &&
      !/\) Z /.test(process.platform === 'linux' ? readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
    );
  } catch {
    return false;
  }
}

function kill(pids) {
  for (const pid of pids.filter(isAlive)) process.kill(pid, 'SIGKILL');
}

function host(script) {
  const child = spawn(process.execPath, [
    '--input-type=module',
    '-e',
    `import { createRepl, tool } from ${ENTRY}; ${script}`,
  ]);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

test('a kill fails the running cell, which lists its writes, and every REPL comes back', async () => {
  const [save, wait] = [logged(undefined, { effect: 'write' }), gated({ effect: 'write' })];
  const [repl, neighbour, apart] = await Promise.all([
    open({ tools: { save: save.tool, wait: wait.tool } }),
    open(),
    open(),
  ]);
  for (const each of [repl, neighbour, apart]) await each.run('let n = 1; const next = () => ++n');
  const result = repl.run('n = 5; await save("a.txt"); await wait()');
  await until(() => wait.calls.length === 1);
  kill(sandboxPids('real'));

  const { error } = await result;
  expect(error).toMatchObject({
    name: 'SandboxError',
    writes: [
      { tool: 'save', args: ['a.txt'] },
      { tool: 'wait', inFlight: true },
    ],
  });
  expect(error.message).toMatch(/process died \(signal SIGKILL\).*completed: save\('a.txt'\)\. 1 more had started/);
  for (const each of [repl, neighbour, apart]) expect(await each.run('next()')).toMatchObject({ value: 2, notes: [] });
  expect(save.calls).toHaveLength(1);
});

test('a dedicated REPL has processes of its own', async () => {
  const llm = gated();
  await open({ tools: { llm: llm.tool } });
  const shared = sandboxPids();
  const repl = await open({ tools: { llm: llm.tool }, dedicated: true });
  expect(sandboxPids()).toHaveLength(4);
  const result = repl.run('await llm(1)');
  await until(() => llm.calls.length === 1);
  kill(shared);
  llm.calls[0].resolve('alive');
  expect((await result).value).toBe('alive');
});

const LARGE = 'const rows = Array.from({ length: 300000 }, (_, id) => ({ id }))';

test('a large state that was not yet checkpointed is named as lost, unless it is durable', async () => {
  for (const durable of [false, true]) {
    const repl = await open({ durable, variables: { small: 1 } });
    const pids = sandboxPids('real');
    await repl.run(LARGE);
    kill(pids);
    await until(() => !pids.some(isAlive));
    const { value, notes } = await repl.run('[small, typeof rows]');
    expect(value).toEqual([1, durable ? 'object' : 'undefined']);
    expect(notes).toEqual(
      durable ? [] : [expect.stringMatching(/cells .* is lost: 1\./), 'These variables were lost: rows.'],
    );
  }
});

test('a large state is checkpointed when the REPL is idle', async () => {
  await vi.waitFor(
    async () => {
      const repl = await open();
      await repl.run(LARGE.replace('300000', '60000'));
      await sleep(2000);
      const pids = sandboxPids('real');
      kill(pids);
      await until(() => !pids.some(isAlive));
      expect((await repl.run('rows.length')).value).toBe(60_000);
    },
    { timeout: 40_000 },
  );
});

test.each([
  ['is killed', '', () => kill(sandboxPids('shadow'))],
  ['spins', 'while (true);', () => {}],
  ['runs out of memory', 'const all = []; for (;;) all.push(new Array(1e5).fill(0));', () => {}],
  ['sticks in a native', '[].includes.call({ length: 2 ** 53 - 1 }, 1);', () => {}],
])('a shadow that %s costs only speed', async (_, trouble, act) => {
  const llm = logged();
  const repl = await open({ tools: { llm: llm.tool }, limits: { memoryMb: 64 } });
  // The clock is unknown in the shadow, so only the shadow enters the branch.
  const cell = stream(repl, 'const a = await llm(1);');
  await until(() => llm.calls.length === 1);
  cell.write(`if (Date.now() < 0) { ${trouble} } a + await llm(2)`);
  act();
  await sleep(200);
  expect((await cell.run()).value).toBe('<1><2>');
  stream(repl, 'await llm(3);');
  await until(() => llm.inputs().includes(3));
});

test(
  `${KILLS} kills at seeded moments lose no state, repeat no write and leave no process`,
  { timeout: 600_000 },
  async () => {
    const save = logged(() => sleep(1), { effect: 'write' });
    const repl = await open({ tools: { save: save.tool, llm: logged(() => sleep(1)).tool }, speculation: 'off' });
    await repl.run(
      'const done = []; const count = ((n) => () => ++n)(0); class Log { add(id) { done.push([id, count()]) } } const log = new Log()',
    );
    const finished = [];
    let interrupted = 0;
    let id = 0;
    for (const [delayMs, speculation] of fc.sample(
      fc.tuple(fc.integer({ min: 0, max: 25 }), fc.constantFrom('off', 'off', 'off', 'balanced')),
      { seed: 7, numRuns: KILLS },
    )) {
      expect(await repl.get('done')).toEqual(finished.map((cell, index) => [cell, index + 1]));
      const pids = sandboxPids();
      let killed = false;
      setTimeout(() => (kill(pids), (killed = true)), delayMs);
      while (!killed) {
        const { error, notes } = await repl.run(`await llm(${++id}); await save(${id}); log.add(${id}); await llm(0)`, {
          speculation,
        });
        // A kill that lands during the write leaves it in flight, and that is all that a note may say.
        const inFlight = error?.writes?.some((write) => write.inFlight);
        const told = inFlight ? [`These writes had started, and may or may not have taken effect: save(${id}).`] : [];
        expect([error?.name ?? 'SandboxError', notes]).toEqual(['SandboxError', told]);
        if (error) interrupted++;
        else finished.push(id);
      }
    }
    expect(await repl.get('done')).toEqual(finished.map((cell, index) => [cell, index + 1]));
    expect(interrupted).toBeGreaterThan(KILLS / 10);
    expect(new Set(save.inputs()).size).toBe(save.calls.length);
    await repl.dispose();
    expect(sandboxPids()).toEqual([]);
  },
);

test('dispose leaves no process or timer, and an idle REPL does not hold its host', async () => {
  const child = host(`
    const llm = tool({ effect: 'pure', rateLimit: { limit: 2, intervalMs: 600000 }, execute: () => 1 });
    const repl = await createRepl({ tools: { llm } });
    await repl.run('await llm(1); await llm(2); null.x');
    void repl.run('setInterval(() => {}, 10); await llm(3)');
    await new Promise((resolve) => repl.on('call', resolve));
    await repl.dispose();
    await (await createRepl({ tools: { llm } })).run('1');`);
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test("the sandbox ends with its host, even while it spins, and has none of the host's environment", async () => {
  vi.stubEnv('SPTC_TEST_SECRET', 'secret');
  const child = host(`
    const repl = await createRepl({ tools: { llm: tool({ effect: 'pure', execute() {} }) } });
    repl.on('output', () => console.log('spinning'));
    await repl.run('console.log(1); while (true);');`);
  vi.unstubAllEnvs();
  await once(child.stdout, 'data');
  const pids = sandboxPids('', child.pid);
  expect(pids).toHaveLength(2);
  if (process.platform === 'linux')
    for (const pid of pids) expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.toContain('SECRET');
  child.kill('SIGKILL');
  await until(() => !pids.some(isAlive));
});
