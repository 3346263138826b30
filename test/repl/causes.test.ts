// A miss says truly what the call waited for.
import { expect, test } from 'vitest';
import { gated, keepSandbox, logged, open, sandboxPids, until } from '../support/repl.js';

keepSandbox();

const ran = ({ events }, tool) => events.filter((event) => event.type === 'ran' && event.tool === tool);
const FIVE = 'await Promise.all([1, 2, 3, 4, 5].map((n) => llm(n)));\n';

test.each([
  [{}, { maxAhead: 2 }, { reason: 'budget', cause: { kind: 'budget', name: 'maxAhead' } }],
  [{}, { maxInFlight: 2 }, { reason: 'budget', cause: { kind: 'budget', name: 'maxInFlight' } }],
  [{ concurrency: 2 }, {}, { reason: 'preempted', cause: { kind: 'tool-limit', name: 'concurrency' } }],
  [
    { rateLimit: { limit: 2, intervalMs: 60_000 } },
    {},
    { reason: 'preempted', cause: { kind: 'tool-limit', name: 'rateLimit' } },
  ],
])('five calls at once, with %j and %j', async (limits, speculation, miss) => {
  const llm = gated(limits);
  const repl = await open({ tools: { llm: llm.tool }, speculation });
  const cell = repl.cell();
  cell.write(FIVE);
  cell.end();
  await until(() => llm.calls.length === 2);
  void cell.run();
  await until(() => repl.events.filter(({ type }) => type === 'requested').length === 5);
  cell.abort();
  expect(ran(repl, 'llm')).toMatchObject([miss, miss, miss]);
});

test.each([
  ['await slow(1);\nawait last(crypto.randomUUID());', { kind: 'value', name: 'crypto.randomUUID' }],
  ['await slow(1);\nconst t = performance.now();\nawait last(t);', { kind: 'value', name: 'performance.now', line: 2 }],
])('%s', async (source, cause) => {
  const slow = logged();
  const repl = await open({ tools: { slow: slow.tool, last: logged().tool } });
  const cell = repl.cell();
  cell.write(source);
  cell.end();
  await until(() => slow.calls.length === 1);
  await cell.run();
  expect(ran(repl, 'last')).toMatchObject([{ reason: 'not-foreseen', cause }]);
});

test('a call that waited for a result names that call, and no other that was pending', async () => {
  const slow = gated();
  const repl = await open({ tools: { slow: slow.tool, next: logged().tool } });
  const cell = repl.cell();
  cell.write('const a = slow(1);\nconst b = slow(2);\nawait next(await a);');
  cell.end();
  await until(() => slow.calls.length === 2);
  // With its process stopped, the shadow cannot get to the call first.
  const shadows = sandboxPids('shadow');
  for (const pid of shadows) process.kill(pid, 'SIGSTOP');
  const result = cell.run();
  for (const { resolve } of slow.calls) resolve('x');
  await result.finally(() => shadows.forEach((pid) => process.kill(pid, 'SIGCONT')));
  expect(ran(repl, 'next')[0].cause).toEqual({ kind: 'call', name: 'slow', line: 1, call: slow.calls[0].call.id });
});

test('a read behind a write names the write', async () => {
  const [slow, save] = [logged(), gated({ effect: 'write' })];
  const repl = await open({
    tools: { slow: slow.tool, save: save.tool, load: logged(undefined, { effect: 'read' }).tool },
  });
  const cell = repl.cell();
  cell.write('await slow(1);\nsave(1);\nawait load(1);');
  cell.end();
  await until(() => slow.calls.length === 1);
  void cell.run();
  await until(() => ran(repl, 'load').length === 1);
  expect(ran(repl, 'load')).toMatchObject([
    { reason: 'after-write', cause: { kind: 'write', line: 2, call: save.calls[0].call.id } },
  ]);
});

test('a write, a tool with no effect, a level and a cell that did not stream are told apart', async () => {
  const tools = {
    save: logged(undefined, { effect: 'write' }).tool,
    vague: logged(undefined, { effect: undefined }).tool,
    llm: logged().tool,
  };
  const repl = await open({ tools });
  for (const name of Object.keys(tools)) await repl.run(`await ${name}(1)`);
  await repl.run('await llm(1)', { speculation: 'off' });
  expect(repl.events.flatMap(({ cause }) => cause?.kind ?? [])).toEqual([
    'effect',
    'no-effect',
    'not-streamed',
    'level',
  ]);
});
