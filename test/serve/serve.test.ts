import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { readLines } from '../../src/integrations/lines.js';
import { CLI, fromRoot } from '../support/embedding.js';
import { start } from './host.js';

test('calls a tool back while the cell streams, and claims its result', async () => {
  const { open, request, send, called } = start();
  const repl = await open(
    { llm: { effect: 'pure' } },
    { variables: { topic: 'a\u2028😀' }, caller: 'u1', events: ['output'] },
  );
  const { cell } = await request('cell/open', { repl });
  for (const text of 'const a = await llm(topic, 2);\n') send({ method: 'cell/write', params: { cell, text } });
  const { id, params } = await called('tool/execute');
  expect(params).toMatchObject({
    tool: 'llm',
    input: 'a\u2028😀',
    args: ['a\u2028😀', 2],
    speculative: true,
    caller: 'u1',
  });
  send({ id, result: 'answer' });
  send({ method: 'cell/write', params: { cell, text: 'console.log(a); 1' } });
  send({ method: 'cell/end', params: { cell } });
  expect(await request('cell/run', { cell })).toMatchObject({ value: 1, text: 'answer\n1', stats: { claimed: 1 } });
  expect((await called('repl/event')).params).toMatchObject({ repl, name: 'output', event: { text: 'answer\n' } });
});

test('cancels the early calls of an aborted cell', async () => {
  const { open, request, called } = start();
  const { cell } = await request('cell/open', { repl: await open({ llm: { effect: 'pure' } }) });
  await request('cell/write', { cell, text: 'await llm(1);\n' });
  const { params } = await called('tool/execute');
  await request('cell/abort', { cell });
  expect((await called('tool/cancel')).params).toEqual({ call: params.call });
});

test("a host's refusal or error is the cell's error", async () => {
  const { open, request, send, called } = start();
  const repl = await open({ save: {} }, { authorize: true });
  const running = request('repl/run', { repl, source: 'await save(1).catch(() => {}); await save(2)' });
  send({ id: (await called('tool/authorize')).id, result: false });
  send({ id: (await called('tool/authorize')).id, result: true });
  const { id, params } = await called('tool/execute');
  expect(params.input).toBe(2);
  send({ id, error: { code: 1, message: 'Disk full', data: { name: 'OSError' } } });
  expect((await running).error).toMatchObject({ name: 'OSError', message: 'Disk full', toolName: 'save' });
});

test('moves state, including what JSON cannot hold', async () => {
  const { open, request } = start();
  const repl = await open();
  await request('repl/set', { repl, name: 'n', value: 2 });
  const { value } = await request('repl/run', {
    repl,
    source: 'const loop = {}; loop.loop = loop; [10n, new Set([n])]',
  });
  expect(value).toEqual(['10', [2]]);
  expect(await request('repl/get', { repl, name: 'loop' })).toContain('Circular');
  const snapshot = await request('repl/snapshot', { repl });
  await request('repl/dispose', { repl });
  await expect(request('repl/invalidate', { repl })).rejects.toThrow(`There is no REPL ${repl}`);
  const resumed = await request('repl/create', { snapshot });
  expect(await request('repl/get', { repl: resumed.repl, name: 'n' })).toBe(2);
});

test('a malformed message gets an error, and the server goes on', async () => {
  const { raw, send, take, request, open, stderr } = start();
  const cases = [
    ['{"jsonrpc"', -32700],
    ...['null', '7', '"text"', '[]', '{}', '{"id":1,"method":"initialize"}'].map((line) => [line, -32600]),
    ['{"jsonrpc":"2.0","id":{},"method":"initialize"}', -32600],
    ['{"jsonrpc":"2.0","id":1,"method":5}', -32600],
    ['{"jsonrpc":"2.0","id":1,"method":"constructor"}', -32601],
    ['{"jsonrpc":"2.0","id":1,"method":"cell/write","params":[1]}', -32602],
    [
      `{"jsonrpc":"2.0","id":1,"method":"repl/create","params":{"caller":${'['.repeat(1e5)}${']'.repeat(1e5)}}}`,
      -32602,
    ],
  ];
  for (const [line, code] of cases) {
    raw(`${line}\n`);
    expect((await take()).error.code, line.slice(0, 80)).toBe(code);
  }
  raw('\uFEFF[null, {"jsonrpc":"2.0","id":1,"method":"none"}]\r\n\r\n');
  expect((await take()).map(({ error }) => error.code)).toEqual([-32600, -32601]);
  send({ id: 99, result: 'to no request' });
  send({ method: 'cell/write', params: { cell: 9, text: '' } });
  await expect.poll(stderr).toBe('warning: cell/write: There is no open cell 9\n');

  await expect(request('repl/create')).rejects.toThrow('Call initialize first');
  await expect(request('initialize', { protocolVersion: 3 })).rejects.toThrow('versions 1 and 2, not 3');
  await expect(request('initialize', { protocolVersion: 1, tools: { a: { effect: 'safe' } } })).rejects.toThrow(
    /Tool a: .*effect/,
  );
  const repl = await open({ save: {} });
  await expect(request('repl/create', { speculation: 'fast' })).rejects.toMatchObject({ code: -32602 });
  await expect(request('repl/create', { tools: ['b'] })).rejects.toThrow('There is no tool "b"');

  for (const error of [null, 'text', {}]) {
    const running = request('repl/run', { repl, source: 'await save()' });
    send({ id: (await take(({ method }) => method === 'tool/execute')).id, error });
    expect((await running).error).toMatchObject({ toolName: 'save' });
  }
  expect((await request('repl/run', { repl, source: '1 + 1' })).value).toBe(2);
});

test('exits when its input ends, even during a call', async () => {
  const { open, send, called, child } = start();
  send({ id: 1, method: 'repl/run', params: { repl: await open({ save: {} }), source: 'await save()' } });
  await called('tool/execute');
  send({ id: 2, method: 'repl/create' });
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('lines are the same for any chunking, and one that is too long is skipped', async () => {
  const bytes = Buffer.from('é😀\n0123456789abc\n\nlast');
  for (let size = 1; size <= bytes.length; size++) {
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
      bytes.subarray(n * size, (n + 1) * size),
    );
    const lines = [];
    for await (const line of readLines(chunks, 10)) lines.push(line);
    expect(lines).toEqual(['é😀\n', undefined, '\n', 'last']);
  }
});

test('the Python client passes its own tests', () => {
  const env = {
    ...process.env,
    SPTC_COMMAND: JSON.stringify([process.execPath, CLI, 'serve']),
    PYTHONPATH: fromRoot('clients/python'),
  };
  const { status, stderr } = spawnSync('python3', ['-B', '-W', 'error', fromRoot('test/serve/test_client.py')], {
    env,
    encoding: 'utf8',
  });
  expect(stderr).toMatch(/Ran [1-9]\d* tests.*\n\nOK\n$/);
  expect(status).toBe(0);
});

test('messages take effect in the order that they were sent, notifications and batches included', async () => {
  const { open, request, raw, take } = start();
  const repl = await open();
  const messages = (cell) => [
    { jsonrpc: '2.0', method: 'cell/write', params: { cell, text: '6 * ' } },
    { jsonrpc: '2.0', method: 'cell/write', params: { cell, text: '7' } },
    { jsonrpc: '2.0', id: 'run', method: 'cell/run', params: { cell } },
  ];
  const lines = messages((await request('cell/open', { repl })).cell);
  raw(lines.map((message) => `${JSON.stringify(message)}\n`).join(''));
  expect((await take()).result.value).toBe(42);
  raw(`${JSON.stringify(messages((await request('cell/open', { repl })).cell))}\n`);
  expect((await take())[0].result.value).toBe(42);
});

test.each([
  [undefined, 'new'],
  ['another', 'old'],
])('a write reaches the early reads of a REPL with other tools, from the scope %s', async (scope, value) => {
  const { open, request, send, called } = start();
  const repl = await open({ load: { effect: 'read' }, save: {} }, { tools: ['load'] });
  const writer = await request('repl/create', { tools: ['save'], scope });
  const { cell } = await request('cell/open', { repl });
  await request('cell/write', { cell, text: 'await load();\n' });
  send({ id: (await called('tool/execute')).id, result: 'old' });
  const saved = request('repl/run', { repl: writer.repl, source: 'await save()' });
  send({ id: (await called('tool/execute')).id, result: null });
  await saved;
  if (value === 'new') send({ id: (await called('tool/execute')).id, result: 'new' });
  expect((await request('cell/run', { cell })).value).toBe(value);
});

test('an answer ends its call however it is written, and is never answered itself', async () => {
  const { open, request, raw, called, inbox } = start();
  const repl = await open({ save: {} });
  for (const rest of [{ jsonrpc: '2.0' }, {}, { result: null }]) {
    const running = request('repl/run', { repl, source: '[await save()]' });
    raw(`${JSON.stringify({ id: (await called('tool/execute')).id, ...rest })}\n`);
    expect((await running).value).toEqual([null]);
  }
  expect(inbox).toEqual([]);
});

test('a SIGTERM waits for the cell that is running', async () => {
  const { child, open, request, send, called } = start();
  const { cell } = await request('cell/open', { repl: await open({ save: {} }) });
  const result = request('cell/run', { cell, source: 'await save(1)' });
  const { id } = await called('tool/execute');
  const exit = once(child, 'exit');
  child.kill('SIGTERM');
  await new Promise((resolve) => setTimeout(resolve, 100));
  send({ id, result: 'saved' });
  expect([(await result).value, await exit]).toEqual(['saved', [null, 'SIGTERM']]);
});
