// Against the MCP project's own filesystem and memory servers, over stdio.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { createMcpServer, mcpTools } from '../../src/integrations/mcp/index.js';
import { eventsOf, scratchFolder, until } from '../support/embedding.js';
import { connect, connectTo, open } from './support.js';

const PNG = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');

function start(name, root, options = {}) {
  const main = createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
  const env = { MEMORY_FILE_PATH: join(root, 'memory.jsonl') };
  const server = { command: process.execPath, args: [main, root], env, stderr: 'ignore', ...options };
  return connectTo(new StdioClientTransport(server));
}

test('two servers in one REPL', async () => {
  const root = scratchFolder({ 'a.txt': 'a b c', 'b.txt': 'b', 'shot.png': PNG });
  const toolsOf = async (name) =>
    mcpTools(await start(name, root), { trustReadOnlyHint: true, serialWrites: true, resource: name });
  const repl = await open(Object.assign({}, ...(await Promise.all(['filesystem', 'memory'].map(toolsOf)))));

  const edits = await repl.run(`await Promise.all([['a', 'x'], ['b', 'y'], ['x y c', 'all three']].map(
    ([oldText, newText]) => edit_file({ path: 'a.txt', edits: [{ oldText, newText }] })))`);
  expect([edits.error, readFileSync(join(root, 'a.txt'), 'utf8')]).toEqual([undefined, 'all three']);

  expect((await repl.run(`await read_text_file({ path: 'none' }).catch(({ code }) => code)`)).value).toBe('ENOENT');

  // The reads of files pass the writes to memory, and the read of memory does not.
  const events = eventsOf(repl);
  const cell = repl.cell();
  cell.write(`for (const path of ['a.txt', 'b.txt']) {
    await create_entities({ entities: [{ name: path, entityType: 'file', observations: [] }] });
    await read_text_file({ path });
  }
  (await read_graph()).entities.length;\n`);
  await until(() => events('settled').length === 2);
  expect(await cell.run()).toMatchObject({ value: 2, stats: { wasted: 0 } });
  expect(events('claimed').filter(({ tool }) => tool === 'read_text_file')).toHaveLength(2);

  const agent = await connect(createMcpServer(repl));
  const code = `display((await read_media_file({ path: 'shot.png' })).content[0])`;
  const { content } = await agent.callTool({ name: 'repl', arguments: { code } });
  expect(content.at(-1)).toEqual({ type: 'image', mimeType: 'image/png', data: PNG.toString('base64') });
});

test('a reply that is too long fails its call, and the next call connects again', async () => {
  const root = scratchFolder({ long: 'x'.repeat(200_000), short: 'text' });
  const repl = await open(await mcpTools(() => start('filesystem', root, { maxBufferSize: 100_000 })));
  const { error } = await repl.run(`const path = 'short'; await read_text_file({ path: 'long' })`);
  expect(error.message).toContain('longer than its maxBufferSize of 100000 bytes');
  expect((await repl.run('await read_text_file({ path })')).value).toEqual({ content: 'text' });
});
