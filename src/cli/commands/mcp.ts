import { Console } from 'node:console';
import { once } from 'node:events';
import type { Command } from 'commander';
import {
  addSpeculationFlags,
  addToolsFlag,
  addTraceFlags,
  loadTools,
  speculationFrom,
  traceFrom,
  type SpeculationFlags,
  type TraceFlags,
} from '../flags.js';

interface Flags extends SpeculationFlags, TraceFlags {
  tools?: string;
  root?: string;
  shell?: boolean;
}

function explainMissingSdk(cause: NodeJS.ErrnoException): never {
  if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
  throw new Error('sptc mcp needs the MCP SDK: npm install @modelcontextprotocol/sdk', { cause });
}

async function serveMcp(flags: Flags): Promise<void> {
  const { root, shell } = flags;
  if (shell && root === undefined) throw new Error('--shell needs --root');
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js').catch(explainMissingSdk);
  const { createMcpServer } = await import('../../mcp/index.js');
  const { codingTools } = await import('../../tools/index.js');
  const { createRepl } = await import('../../index.js');

  // Standard output carries the protocol, and a tool may well log.
  globalThis.console = new Console(process.stderr);
  const tools = { ...(root !== undefined && codingTools({ root, shell })), ...(await loadTools(flags.tools)) };
  const trace = traceFrom(flags, 'sptc mcp');
  const repl = await createRepl({ tools, speculation: speculationFrom(flags), trace });
  const ended = Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await createMcpServer(repl).connect(new StdioServerTransport());
  await ended;
  await repl.dispose();
  trace?.close();
  // The tools module may hold connections of its own, such as other MCP servers.
  process.exit();
}

export function register(program: Command): void {
  const command = program
    .command('mcp')
    .description('serve a REPL to an agent, as an MCP server on standard input and output')
    .option('--root <dir>', 'add the coding tools, confined to this folder')
    .option('--shell', 'add the shell tool, which is not confined');
  addTraceFlags(addSpeculationFlags(addToolsFlag(command))).action(serveMcp);
}
