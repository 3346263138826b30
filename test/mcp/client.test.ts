import { once } from 'node:events';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { mcpTools } from '../../src/integrations/mcp/index.js';
import { toolDefinitions } from '../../src/providers/index.js';
import { until } from '../support/embedding.js';
import { connect, named, open, serverOf, text } from './support.js';

const image = { type: 'image', data: 'AA==', mimeType: 'image/png' };

/** Lists one tool to a page. */
async function remote(nextPage = (page) => page + 1) {
  const log = [];
  const handlers = {
    'get-text': ({ key }) => text(`text ${key}`),
    structured: () => ({ content: [], structuredContent: { n: 1 } }),
    picture: () => ({ content: [image] }),
    broken: () => ({ ...text('No such row'), isError: true }),
    hang: (_, signal) => once(signal, 'abort').then(() => log.push('aborted') && text('')),
  };
  const listed = Object.keys(handlers).map((name) => ({
    name,
    inputSchema: { type: 'object', properties: { key: { type: 'string' } } },
    annotations: { readOnlyHint: name === 'get-text' || name === 'hang' },
  }));
  const server = new Server({ name: 'remote', version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const page = Number(params?.cursor ?? 0);
    return { tools: [listed[page]], nextCursor: listed[page + 1] && String(nextPage(page)) };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => {
    log.push(params.name);
    return handlers[params.name](params.arguments, signal);
  });
  return { client: await connect(server), log };
}

test('tools are writes unless the server is trusted or they are named', async () => {
  const { client } = await remote();
  const safe = async (options) =>
    Object.entries(await mcpTools(client, options)).flatMap(([name, { effect }]) =>
      effect === 'write' ? [] : `${name} ${effect}`,
    );
  expect(await safe()).toEqual([]);
  expect(await safe({ trustReadOnlyHint: true })).toEqual(['get-text read', 'hang read']);
  expect(await safe({ effects: { picture: { effect: 'pure' } }, prefix: 'r_' })).toEqual(['r_picture pure']);
  expect(await safe({ trustReadOnlyHint: true, effects: { hang: 'write' } })).toEqual(['get-text read']);
  await expect(safe({ effects: { typo: 'read' } })).rejects.toThrow('effects names "typo"');
  await expect(safe({ effect: { hang: 'read' } })).rejects.toThrow("no option 'effect'");
});

test('a list that never ends is refused', async () => {
  await expect(mcpTools((await remote(() => 1)).client)).rejects.toThrow('repeats a cursor');
});

test('results become values, failures become errors, and bad input is not sent', async () => {
  const { client, log } = await remote();
  const repl = await open(await mcpTools(client));
  const { value } = await repl.run(`[await tools['get-text']({ key: 'a' }), await structured(), await picture(),
      await broken().catch((error) => error.message), await structured({ key: 1 }).catch((error) => error.toolName)]`);
  expect(value).toEqual(['text a', { n: 1 }, [image], 'No such row', 'structured']);
  expect(log).toEqual(['get-text', 'structured', 'picture', 'broken']);
});

test('a trusted read starts while the cell streams, and is cancelled with it', async () => {
  const { client, log } = await remote();
  const cell = (await open(await mcpTools(client, { trustReadOnlyHint: true }))).cell();
  cell.write('const a = await hang({});\n');
  await until(() => log.length === 1);
  cell.abort();
  await expect.poll(() => log).toEqual(['hang', 'aborted']);
});

test('one odd tool does not stop the rest', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const twice = { $id: 'urn:example:same', type: 'string' };
  const bottomless = Array(2000)
    .fill(0)
    .reduce((a) => ({ type: 'object', properties: { a } }), {});
  const odd = [
    { name: 'bare', description: null },
    named('untyped', { inputSchema: { properties: { any: true }, required: null } }),
    named('dangling', { outputSchema: { type: 'object', properties: { a: { $ref: '#/none' } } } }),
    named('listing', { outputSchema: { type: 'array' }, annotations: { readOnlyHint: 'yes' } }),
    named('marked', { inputSchema: { '~standard': {} } }),
    named('bottomless', { inputSchema: bottomless, outputSchema: bottomless }),
    named('doubled', { inputSchema: { type: 'object', properties: { a: twice, b: { ...twice, type: 'number' } } } }),
  ];
  const tools = await mcpTools(await connect(serverOf([null, {}, ...odd])), { trustReadOnlyHint: true });
  const names = odd.map(({ name }) => name);
  expect(Object.keys(tools)).toEqual(names);
  expect(tools.listing.effect).toBe('write');
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('no name'));
  const repl = await open(tools);
  expect(repl.describe()).toContain('dangling');
  expect(toolDefinitions(repl, { format: 'anthropic' }).tools).toHaveLength(names.length + 1);
  expect(await Promise.all(names.map((name) => repl.call(name, {}).run()))).toEqual(names);
});

test('an image beside structured content is kept', async () => {
  const server = serverOf([named('shot')], () => ({ content: [image], structuredContent: { width: 1 } }));
  const { shot } = await mcpTools(await connect(server));
  expect(await shot.execute({}, new AbortController())).toEqual({ width: 1, images: [image] });
});

test("a server's progress is the call's, and keeps it alive", async () => {
  const server = serverOf([named('build')], async ({ _meta: { progressToken } }, { sendNotification }) => {
    for (const progress of [1, 2, 3]) {
      await vi.advanceTimersByTimeAsync(600);
      await sendNotification({ method: 'notifications/progress', params: { progressToken, progress, total: 3 } });
    }
    await vi.advanceTimersByTimeAsync(600);
    return text('built');
  });
  const { build } = await mcpTools(await connect(server), { timeoutMs: 1000 });
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const reports = [];
  expect(await build.execute({}, { progress: (data) => reports.push(data) })).toBe('built');
  expect(reports).toEqual([1, 2, 3].map((progress) => ({ progress, total: 3 })));
});

test("a tool's own resources go below its server's", async () => {
  const client = await connect(serverOf([named('get'), named('clear')]));
  const effects = { get: { effect: 'read', resources: ({ key }) => [key] } };
  const { get, clear } = await mcpTools(client, { effects, resource: 'store', serialWrites: true });
  expect([get.resources({ key: 'a' }), clear.resources({})]).toEqual([['store/a'], ['store/']]);
  const limited = { effects: { clear: { concurrency: 2 } }, serialWrites: true };
  await expect(mcpTools(client, limited)).rejects.toThrow('effects.clear cannot have its own');
});

test("serial writes keep the program's order, in whatever order they are approved", async () => {
  const sent = [];
  const server = serverOf([named('put')], ({ arguments: { n } }) => (sent.push(n), text('')));
  const answers = [];
  const authorize = () => new Promise((resolve) => answers.push(resolve));
  const repl = await open(await mcpTools(await connect(server), { serialWrites: true }), { authorize });
  const running = repl.run('await Promise.allSettled([0, 1, 2, 3].map((n) => put({ n })))');
  await until(() => answers.length === 4);
  for (const n of [3, 1, 2, 0]) await new Promise(setImmediate).then(() => answers[n](n !== 1));
  await running;
  expect(sent).toEqual([0, 2, 3]);
});

test('a new list or a new connection changes the tools, and the state stays', async () => {
  const listed = [named('kept'), named('gone')];
  const servers = [];
  const repl = await open({}, { variables: { state: 1 } });
  const options = { prefix: 'r_', effects: { gone: 'read' }, onChange: repl.setTools };
  await repl.setTools(await mcpTools(() => (servers.unshift(serverOf(listed)), connect(servers[0])), options));
  const { r_kept } = repl.tools;

  listed[1] = named('added');
  await servers[0].sendToolListChanged();
  await until(() => repl.tools.r_added);
  expect(Object.keys(repl.tools)).toEqual(['r_kept', 'r_added']);

  listed.push(named('later'));
  await servers[0].close();
  expect((await repl.run('await Promise.all([r_kept(), r_added()])')).value).toEqual(['kept', 'added']);
  await until(() => repl.tools.r_later);
  expect((await repl.run('[state, await r_later()]')).value).toEqual([1, 'later']);
  expect([servers.length, repl.tools.r_kept === r_kept]).toEqual([2, true]);
});

test('a write that times out, or loses its connection, may have taken effect', async () => {
  const writes = [{ tool: 'hang', args: [{}], inFlight: true }];
  const { client, log } = await remote();
  const repl = await open(await mcpTools(client));
  await repl.setTools(await mcpTools((await remote()).client, { timeoutMs: 1, prefix: 'brief_' }));
  expect((await repl.run('await brief_hang({})')).error).toMatchObject({
    name: 'TimeoutError',
    writes: [{ ...writes[0], tool: 'brief_hang' }],
  });
  const running = repl.run('await hang({})');
  await until(() => log.length === 1);
  await client.close();
  expect((await running).error).toMatchObject({ name: 'NetworkError', writes });
});
