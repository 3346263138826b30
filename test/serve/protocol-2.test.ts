import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { start } from './host.js';

test('tagged values pass through variables, schemas, calls, events and results', async () => {
  const { open, request, send, called } = start(2);
  const properties = { n: { type: 'integer', minimum: 0 }, data: { format: 'binary' }, ids: { type: 'array' } };
  const sent = { n: { $int: '0x10000000000000001' }, data: { $bytes: 'AP8=' }, ids: { $set: [{ $float: 'NaN' }] } };
  const tools = { echo: { inputSchema: { type: 'object', properties } } };
  const repl = await open(tools, { variables: { sent }, events: ['call'] });
  const running = request('repl/run', { repl, source: 'const got = await echo(sent); [got.n + 1n, got.data[1]]' });
  const { id, params } = await called('tool/execute');
  expect(params.input).toEqual(sent);
  send({ id, result: sent });
  expect((await running).value).toEqual([{ $int: '0x10000000000000002' }, 255]);
  expect(await request('repl/get', { repl, name: 'got' })).toEqual(sent);
  expect((await called('repl/event')).params.event.args).toEqual([sent]);
  expect((await request('repl/run', { repl, source: 'await echo({ n: -(2n ** 2000n) })' })).text).toContain(
    'less than',
  );
});

test('a value that cannot cross fails only what it belongs to', async () => {
  const { open, request, send, called } = start(2);
  const repl = await open({ save: {} }, { events: ['call', 'cell'] });
  const run = (source) => request('repl/run', { repl, source });
  expect((await run('const odd = /a/; odd')).value).toBe('/a/');
  await expect(request('repl/get', { repl, name: 'odd' })).rejects.toThrow('type RegExp cannot go to the host');
  await expect(request('repl/set', { repl, name: 'n', value: { $int: '?' } })).rejects.toMatchObject({ code: -32602 });
  expect((await run('await save(odd)')).error).toMatchObject({ name: 'TypeError', toolName: 'save' });
  const running = run('await save()');
  send({ id: (await called('tool/execute')).id, result: { $bytes: '?' } });
  expect((await running).error.message).toBe('A $bytes value is malformed');
});

test('a host that names its REPLs and cells is told where each call comes from', async () => {
  const { request, send, called } = start(2);
  await request('initialize', { protocolVersion: 2 });
  const answer = async () => {
    const { id, params } = await called('tool/execute');
    send({ id, result: null });
    return [params.repl, params.cell];
  };
  const creating = request('repl/create', { repl: 'r', tools: { load: { effect: 'read' } }, prelude: 'await load()' });
  expect(await answer()).toEqual(['r', undefined]);
  await expect(request('repl/create', { repl: 'r' })).rejects.toThrow('There is a REPL "r" already');
  await creating;
  send({ method: 'cell/open', params: { repl: 'r', cell: 'c' } });
  send({ method: 'cell/write', params: { cell: 'c', text: 'await load();\n' } });
  expect(await answer()).toEqual(['r', 'c']);
  await request('cell/abort', { cell: 'c', keep: true });
  expect((await request('cell/run', { cell: 'c' })).error.name).toBe('AbortError');

  const abandoned = request('repl/create', { repl: 'late' });
  await request('repl/dispose', { repl: 'late' });
  await expect(abandoned).rejects.toThrow('disposed while it started');
});

test('declarations with one key are one tool, until it is forgotten', async () => {
  const { request } = start(2);
  await request('initialize', { protocolVersion: 2 });
  const describe = async (description) =>
    (await request('repl/create', { tools: { ask: { key: 'k', description } } })).description;
  expect(await describe('First.')).toContain('First.');
  expect(await describe('Second.')).toContain('First.');
  await request('tool/forget', { key: 'k' });
  expect(await describe('Third.')).toContain('Third.');
  await expect(request('repl/create', { parent: 'none' })).rejects.toThrow('There is no running call "none"');
});

test.each([1, 2])('in version %i, a small value that is a vast tree fails its call and no more', async (version) => {
  const { open, request } = start(version);
  const repl = await open({ checked: { inputSchema: { type: 'array' } }, unchecked: {} }, { events: ['call'] });
  const run = (source) => request('repl/run', { repl, source });
  expect((await run('let a = [1]; for (let n = 0; n < 60; n++) a = [a, a]; a')).value).toContain('[Array]');
  for (const call of ['checked(a)', 'unchecked(a)']) {
    expect((await run(`await ${call}`)).error.message).toMatch(/repeats its parts|limited to 128000000 bytes/);
  }
  expect((await run('const loop = []; loop.push(loop); await checked(loop)')).error.message).toContain('holds itself');
});

test.skipIf(process.platform === 'win32')("the next Python REPL starts in the last one's processes", async () => {
  const { child, open, request } = start(2);
  const sandboxes = () => execFileSync('pgrep', ['-P', String(child.pid)], { encoding: 'utf8' });
  const repl = await open({ llm: { effect: 'pure' } }, { language: 'python', variables: { kept: 1 } });
  const before = sandboxes();
  await request('repl/dispose', { repl });
  const next = await request('repl/create', { language: 'python' });
  expect((await request('repl/run', { repl: next.repl, source: 'kept' })).error.name).toBe('NameError');
  expect(sandboxes()).toBe(before);
});
