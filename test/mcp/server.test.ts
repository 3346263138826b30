import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, test } from 'vitest';
import { tool } from '../../src/index.js';
import { createMcpServer } from '../../src/integrations/mcp/index.js';
import { stdioTransport } from '../../src/integrations/mcp/stdio.js';
import { CLI, fromRoot, scratchFolder, until } from '../support/embedding.js';
import { connect, connectTo, open, text } from './support.js';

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

  test.each(['while it runs', 'as its reply is sent'])(
    'tells the writes of a cell that is cancelled %s',
    async (when) => {
      const controller = new AbortController();
      const save = tool({ execute() {} });
      const wait = tool({ effect: 'read', execute: () => (controller.abort(), new Promise(() => {})) });
      const server = createMcpServer(await open({ save, wait }, { speculation: 'off' }));
      const client = await connect(server);
      const send = server.transport.send.bind(server.transport);
      server.transport.send = (message) => (controller.abort(), send(message));
      const code = `await save('a.txt'); ${when === 'while it runs' ? 'await wait()' : ''}`;
      await expect(client.callTool({ name: 'repl', arguments: { code } }, undefined, controller)).rejects.toThrow();
      const next = async () => (await client.callTool({ name: 'repl', arguments: { code: '1' } })).content[0].text;
      expect([await next(), await next()]).toEqual([expect.stringContaining("save('a.txt')"), '1']);
    },
  );

  test("passes on its calls' progress, as a number that grows", async () => {
    const build = tool({ execute: (name, { progress }) => progress(`linking ${name}`) });
    const client = await connect(createMcpServer(await open({ build })));
    const reports = [];
    const code = `await build('a'); await build('b')`;
    await client.callTool({ name: 'repl', arguments: { code } }, undefined, { onprogress: (one) => reports.push(one) });
    expect(reports.flatMap(({ message }) => message.match(/linking ./) ?? [])).toEqual(['linking a', 'linking b']);
    expect(reports.map(({ progress }) => progress)).toEqual(reports.map((_, index) => index + 1));
  });

  test('sends the attachments that fit in a message, and names the others', async () => {
    const client = await connect(createMcpServer(await open({}), { messageBytes: 200_000 }));
    const code = `for (const [mimeType, size] of [['image/png', 3], ['image/png', 150_000], ['image/svg+xml', 3]]) {
      display({ mimeType, data: new Uint8Array(size) });
    }`;
    expect((await client.callTool({ name: 'repl', arguments: { code } })).content).toEqual([
      { type: 'text', text: expect.stringContaining('Attachment 2 is not shown') },
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'resource', resource: { uri: 'attachment:3', mimeType: 'image/svg+xml', blob: 'AAAA' } },
    ]);
  });

  test("tells its client when the REPL's tools change", async () => {
    const repl = await open({});
    const client = await connect(createMcpServer(repl));
    const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
    await repl.setTools({ act: tool({ execute() {} }) });
    await changed;
    expect((await client.listTools()).tools[0].annotations.readOnlyHint).toBe(false);
  });
});

describe('sptc mcp', () => {
  test('serves a persistent REPL on stdio, whatever its tools log and however long a request is', async () => {
    const root = scratchFolder({
      'a.txt': 'alpha',
      'tools.mjs': `import { tool } from ${JSON.stringify(fromRoot('dist/src/index.js'))};
        console.log('loading');
        export const attach = (repl) => repl.setTools({ write: null });
        export default { shout: tool({ execute: (text) => (console.log(text), text.toUpperCase()) }) };`,
    });
    const args = [CLI, 'mcp', '--root', root, '--tools', join(root, 'tools.mjs'), '--tool-search'];
    const client = await connectTo(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.callTool({ name: 'repl', arguments: { code: `const a = await read({ path: 'a.txt' })` } });
    const long = client.callTool({ name: 'repl', arguments: { code: ';'.repeat(11_000_000) } });
    await expect(long).rejects.toThrow('longer than the limit');
    expect(await client.callTool({ name: 'repl', arguments: { code: 'await shout(a)' } })).toMatchObject(text('ALPHA'));
    expect(errors).toEqual([]);
    const [{ description }] = (await client.listTools()).tools;
    expect(['searchTools', 'oldText', 'shout', 'Creates or'].map((word) => description.includes(word))).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  test('serves a Python REPL, with a package from the host and the coding tools', async () => {
    const root = scratchFolder({ 'a.txt': 'alpha', 'shouting/__init__.py': 'shout = str.upper' });
    const args = [CLI, 'mcp', '--language', 'python', '--root', root, '--package', join(root, 'shouting')];
    const env = { ...process.env };
    const client = await connectTo(
      new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }),
    );
    expect((await client.listTools()).tools[0].description).toMatch(/Python REPL[^]*def read\(\s*path: str/);
    const code = 'from shouting import shout\nprint(shout(read("a.txt")))';
    expect(await client.callTool({ name: 'repl', arguments: { code } })).toMatchObject(text('ALPHA'));
    const coding = `
edit("a.txt", "alpha", "one\\ntwo")
try:
    read("none.txt")
except FileNotFoundError:
    print(read("a.txt", 2), grep("two", glob="*.txt")[0]["line"], glob("*.txt"), tools.list("shouting")[0]["name"])`;
    const { content } = await client.callTool({ name: 'repl', arguments: { code: coding } });
    expect(content[0].text).toBe("two 2 ['a.txt'] __init__.py");
  });

  test('exits when its input ends, and refuses a shell without a root', () => {
    const run = (...args) => spawnSync(process.execPath, [CLI, 'mcp', ...args], { input: '', encoding: 'utf8' });
    expect(run()).toMatchObject({ status: 0, stdout: '' });
    expect(run('--shell')).toMatchObject({ status: 1, stderr: 'error: --shell needs --root\n' });
  });
});

test('a long line is refused under its own id, and the lines around it are served', async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const transport = stdioTransport(input, output, 100);
  const served = [];
  transport.onmessage = ({ id }) => served.push(id);
  await transport.start();
  const params = { id: 9, text: 'x'.repeat(5000), inner: { a: 1, id: 9 } };
  const ping = (id) => ({ jsonrpc: '2.0', id, method: 'ping' });
  const messages = [ping(1), { ...ping('first'), params }, { params, ...ping(2) }, { method: 'a', params }, ping(3)];
  const lines = messages.map((message) => `${JSON.stringify(message)}\r\n`).join('');
  for (const piece of lines.match(/[^]{1,7}/g)) input.write(piece);
  input.write(lines);
  await until(() => served.length === 4);
  expect(served).toEqual([1, 3, 1, 3]);
  const refused = String(output.read()).trim().split('\n');
  expect(refused.map((line) => JSON.parse(line).id)).toEqual(['first', 2, undefined, 'first', 2, undefined]);
});
