// MCP both ways: a server's tools become a REPL's tools, and the REPL is served to an agent. The stock is made up.
//   node examples/mcp.js
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { createRepl } from 'sptc';
import { createMcpServer, mcpTools } from 'sptc/mcp';
import { z } from 'zod';

async function connect(server) {
  const client = new Client({ name: 'example', version: '1.0.0' });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([client.connect(near), server.connect(far)]);
  return client;
}

const shop = new McpServer({ name: 'shop', version: '1.0.0' });
shop.registerTool(
  'stock',
  { inputSchema: { item: z.string() }, outputSchema: { count: z.number() }, annotations: { readOnlyHint: true } },
  ({ item }) => sleep(500, { content: [], structuredContent: { count: item.length } }),
);

const repl = await createRepl({ tools: await mcpTools(await connect(shop), { trustReadOnlyHint: true }) });
repl.on('cell', ({ type, result }) => {
  if (type === 'finished') console.log(`${result.stats.claimed} of 4 calls started before the cell reached them.`);
});

const agent = await connect(createMcpServer(repl));
const code = `let total = 0;
for (const item of ['nut', 'bolt', 'washer', 'screw']) total += (await stock({ item })).count;
total`;
const { content } = await agent.callTool({ name: 'repl', arguments: { code } });
console.log(`Total stock: ${content[0].text}`);

await agent.close();
await repl.dispose();
