// One tool whose calls are reads or writes, by their input.
import { expect, test } from 'vitest';
import { z } from 'zod';
import { effectFor } from '../../src/calls/effect.js';
import { tool } from '../../src/index.js';
import { gated, logged } from '../support/repl.js';
import { rig, tick } from './rig.js';

const SQL = {
  effect: 'write',
  effectOf: (text) => (text.startsWith('select') ? 'read' : 'write'),
  resources: (text) => [text.split(' ')[1]],
};
const sqlTool = (more = {}) => logged((text) => text, { ...SQL, ...more });

test.each([
  ['a weaker answer', { effectOf: () => 'pure' }, 'pure'],
  ['a stronger answer', { effect: 'read', effectOf: () => 'write' }, 'read'],
  ['no answer', { effectOf() {} }, 'write'],
  ['a wrong answer', { effectOf: () => 'READ' }, 'write'],
  ['a throw', { effectOf: (input) => input.no.such }, 'write'],
  ['a promise', { effectOf: () => Promise.reject(new Error('late')) }, 'write'],
  ['invalid input', { inputSchema: z.string(), effectOf: () => 'read' }, 'write'],
  ['a slow schema', { inputSchema: z.any().refine(async () => true), effectOf: () => 'read' }, 'write'],
  ...[
    ['GET', 'read'],
    ['POST', 'write'],
  ].map(([fallback, effect]) => [
    `the default ${fallback}`,
    {
      inputSchema: z.object({ method: z.string().default(fallback) }),
      effectOf: ({ method }) => (method === 'GET' || method === undefined ? 'read' : 'write'),
    },
    effect,
  ]),
])('the effect after %s', (_, definition, effect) => {
  expect(effectFor(tool({ execute() {}, ...definition }), {})).toBe(effect);
});

test('reads launch, and a write holds back only the reads that it touches', async () => {
  const sql = sqlTool();
  const repl = rig({ sql });
  const program = ['select a', 'update b', 'select b', 'select c'];
  await repl.want(program.map((text) => ['sql', text]));
  expect(sql.inputs()).toEqual(['select a', 'select c']);
  for (const text of program) {
    await repl.call('sql', text);
    await repl.want(program.map((each) => ['sql', each]));
  }
  expect(sql.calls.map(({ input, early, call }) => [input, early, call.effect])).toEqual([
    ['select a', true, 'read'],
    ['select c', true, 'read'],
    ['update b', false, 'write'],
    ['select b', true, 'read'],
  ]);
  expect(repl.cache.journal.entries.map(({ write }) => write)).toEqual([undefined, 'completed', undefined, undefined]);
});

test('a call whose input is not all known is a write', async () => {
  const http = logged(undefined, { effect: 'write', effectOf: ({ body }) => (body ? 'write' : 'read') });
  await rig({ http }).want([
    ['http', { url: 'a' }, { unknownFields: ['body'] }],
    ['http', { url: 'b' }],
  ]);
  expect(http.calls).toEqual([]);
});

test("another REPL's write drops an early read, and its read does not", async () => {
  const sql = sqlTool();
  const [repl, other] = [rig({ sql }), rig({ sql })];
  await repl.want([['sql', 'select a']]);
  await other.call('sql', 'select a');
  expect(repl.endings()).toEqual([]);
  await other.call('sql', 'update a');
  expect(repl.endings()).toEqual(['wasted:stale']);
});

test('a stamp guards the reads', async () => {
  let version = 1;
  const repl = rig({ sql: sqlTool({ stamp: () => version }) });
  await repl.want([['sql', 'select a']]);
  version++;
  await repl.call('sql', 'select a');
  expect(repl.endings()).toEqual(['wasted:stale', 'ran:stale']);
});

test('in a child of a launch, the reads go ahead and the writes wait for the claim', async () => {
  const [agent, sql] = [gated(), sqlTool()];
  const repl = rig({ agent });
  await repl.want([['agent', 1]]);
  const child = rig({ sql }, { parent: agent.calls[0].call });
  await child.call('sql', 'select a');
  await child.call('sql', 'update b');
  expect(sql.inputs()).toEqual(['select a']);
  await repl.call('agent', 1);
  await tick();
  expect(sql.inputs()).toEqual(['select a', 'update b']);
});

test('a call that has become a write does not claim its launch', async () => {
  let effect = 'read';
  const sql = sqlTool({ effectOf: () => effect });
  const repl = rig({ sql });
  await repl.want([['sql', 'select a']]);
  effect = 'write';
  await repl.call('sql', 'select a');
  expect(repl.endings()).toEqual(['wasted:retracted', 'ran:write']);
});
