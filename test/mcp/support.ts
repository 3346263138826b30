import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { createRepl } from '../../src/index.js';

export async function connectTo(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

export async function connect(server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  return connectTo(near);
}

export async function open(tools, options = {}) {
  const repl = await createRepl({ tools, ...options });
  onTestFinished(() => repl.dispose());
  return repl;
}

export const text = (text) => ({ content: [{ type: 'text', text }] });

export const named = (name, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more });

/** A server that lists whatever `tools` holds at the time. */
export function serverOf(tools, call = ({ name }) => text(name)) {
  const server = new Server({ name: 'remote', version: '1' }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => call(params, extra));
  return server;
}
