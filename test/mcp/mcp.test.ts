import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { createMcpServer, mcpTools } from '../../src/integrations/mcp/index.js';
import { CLI, fromRoot, scratchFolder, until } from '../support/embedding.js';

async function connectTo(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

async function connect(server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  return connectTo(near);
}

async function open(tools) {
  const repl = await createRepl({ tools });
  onTestFinished(() => repl.dispose());
  return repl;
}

const text = (text) => ({ content: [{ type: 'text', text }] });

describe('mcpTools', () => {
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
});

describe('createMcpServer', () => {
  test('runs ahead within a cell', async () => {
    let started = 0;
    const slow = tool({ effect: 'pure', execute: (n) => (started++, until(() => started === 3).then(() => n)) });
    const client = await connect(createMcpServer(await open({ slow })));
    const code = 'let sum = 0; for (const n of [1, 2, 3]) sum += await slow(n); sum';
    expect(await client.callTool({ name: 'repl', arguments: { code } })).toEqual({ ...text('6'), isError: false });
  });

  test('describes itself, and is read-only only if its tools are', async () => {
    for (const effect of ['read', 'write']) {
      const repl = await open({ act: tool({ effect, execute() {} }) });
      const client = await connect(createMcpServer(repl));
      const [listed] = (await client.listTools()).tools;
      expect(listed.description).toContain(repl.describe());
      expect(listed.annotations.readOnlyHint).toBe(effect === 'read');
      expect(await client.callTool({ name: 'repl_help' })).toMatchObject(text(repl.describe()));
    }
  });

  test('reports failures, and stops a cancelled cell', async () => {
    let signal;
    const hang = tool({ execute: (_, call) => once((signal = call.signal), 'abort') });
    const client = await connect(createMcpServer(await open({ hang })));
    expect(await client.callTool({ name: 'repl', arguments: { code: 'null.x' } })).toMatchObject({ isError: true });
    expect(await client.callTool({ name: 'repl', arguments: { code: 1 } })).toMatchObject({ isError: true });
    await expect(client.callTool({ name: 'other' })).rejects.toThrow('Unknown tool');
    const controller = new AbortController();
    const running = client.callTool({ name: 'repl', arguments: { code: 'await hang()' } }, undefined, controller);
    await until(() => signal);
    controller.abort();
    await expect(running).rejects.toThrow();
    await expect.poll(() => signal.aborted).toBe(true);
  });
});

describe('sptc mcp', () => {
  test('serves a persistent REPL on stdio, whatever its tools log', async () => {
    const root = scratchFolder({
      'a.txt': 'alpha',
      'tools.mjs': `import { tool } from ${JSON.stringify(fromRoot('dist/src/index.js'))};
        console.log('loading');
        export default { shout: tool({ execute: (text) => (console.log(text), text.toUpperCase()) }) };`,
    });
    const args = [CLI, 'mcp', '--root', root, '--tools', join(root, 'tools.mjs')];
    const client = await connectTo(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.callTool({ name: 'repl', arguments: { code: `const a = await read({ path: 'a.txt' })` } });
    expect(await client.callTool({ name: 'repl', arguments: { code: 'await shout(a)' } })).toMatchObject(text('ALPHA'));
    expect(errors).toEqual([]);
  });

  test('serves a Python REPL, with a package from the host', async () => {
    const root = scratchFolder({ 'a.txt': 'alpha', 'shouting/__init__.py': 'shout = str.upper' });
    const args = [CLI, 'mcp', '--language', 'python', '--root', root, '--package', join(root, 'shouting')];
    const env = { ...process.env };
    const client = await connectTo(
      new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }),
    );
    expect((await client.listTools()).tools[0].description).toMatch(/Python REPL[^]*def read\(\s*path: str/);
    const code = 'from shouting import shout\nprint(shout(read("a.txt")))';
    expect(await client.callTool({ name: 'repl', arguments: { code } })).toMatchObject(text('ALPHA'));
  });

  test('exits when its input ends, and refuses a shell without a root', () => {
    const run = (...args) => spawnSync(process.execPath, [CLI, 'mcp', ...args], { input: '', encoding: 'utf8' });
    expect(run()).toMatchObject({ status: 0, stdout: '' });
    expect(run('--shell')).toMatchObject({ status: 1, stderr: 'error: --shell needs --root\n' });
  });
});
