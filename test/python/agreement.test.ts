// What the real REPL must tell the host, and share with the shadow, for early calls to be right.
import { expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { gated, logged, stream, until } from '../support/repl.js';
import { keepPython, python, valueOf } from './support.js';

keepPython();

test.each([
  ['the date', '', 'now = f"{time.time()} {datetime.datetime.now()}"\ninputs = [f"{i} {now}" for i in range(3)]'],
  ['random numbers', '', 'inputs = [random.random() for _ in range(3)]'],
  ['random numbers from an earlier seed', 'random.seed(5)', 'inputs = [random.random() for _ in range(3)]'],
  ['the order of a set', '', 'inputs = list({"alpha", "beta", "gamma", "delta", "epsilon"})[:3]'],
  ['files', 'with open("a", "w") as file: file.write("x y z")', 'inputs = open("a").read().split()'],
])('the shadow agrees on %s', async (_, earlier, source) => {
  const llm = gated();
  const repl = await python({ tools: { llm: llm.tool }, speculation: 'balanced' });
  await repl.run(`import datetime, random, time\n${earlier}`);
  const result = stream(repl, `${source}\nfor each in inputs:\n    llm(each)\n`).run();
  await until(() => llm.calls.length >= 3);
  for (const { resolve } of llm.calls) resolve(1);
  expect((await result).stats.wasted).toBe(0);
  expect(llm.inputs().sort()).toEqual((await repl.get('inputs')).sort());
});

test.each(['time.sleep(0.01)', 'await asyncio.sleep(0.01)'])('a read after %s is fresh', async (sleep) => {
  let version = 0;
  const read = logged(() => version, { effect: 'read' });
  const repl = await python({ tools: { read: read.tool, llm: logged().tool }, speculation: 'balanced' });
  const cell = stream(repl, 'read(1)\n');
  await until(() => read.calls.length === 1);
  version = 1;
  expect((await cell.run({ source: `import asyncio, time\n${sleep}\nread(1)` })).value).toBe(1);
});

test.each([
  ['no clock', 'time.sleep(0.001)', 'claimed'],
  ['the monotonic clock', 'time.perf_counter()', 'wasted'],
  ['the date after a call', 'llm(1)\ntime.time()', 'wasted'],
])('an early child that reads %s before it waits to write', async (_, reading, ending) => {
  const save = logged(undefined, { effect: 'write' });
  let isWaiting = false;
  const execute = async (_, call) => {
    await using child = await createRepl({
      language: 'python',
      speculation: 'off',
      parent: call,
      tools: { save: save.tool, llm: logged().tool },
    });
    child.on('call', (event) => (isWaiting ||= event.tool === 'save'));
    return (await child.run(`import time\n${reading}\nsave(1)`)).value;
  };
  const repl = await python({ tools: { agent: tool({ effect: 'pure', execute }) }, speculation: 'balanced' });
  const call = repl.call('agent', 1);
  await until(() => isWaiting);
  expect(await call.run()).toBe('<1>');
  expect([save.calls.length, repl.events.find(({ type }) => ['claimed', 'wasted'].includes(type)).type]).toEqual([
    1,
    ending,
  ]);
  expect(await valueOf(repl, '1')).toBe(1);
});
