import { once } from 'node:events';
import type { Command } from 'commander';
import {
  addLanguageFlags,
  addSpeculationFlags,
  addToolsFlag,
  addTraceFlags,
  languageFrom,
  loadTools,
  speculationFrom,
  traceFrom,
  type LanguageFlags,
  type SpeculationFlags,
  type TraceFlags,
} from '../flags.js';
import { divertConsole } from '../output.js';
import { printable } from '../read-text.js';

interface Flags extends LanguageFlags, SpeculationFlags, TraceFlags {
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
  const { stdioTransport } = await import('../../integrations/mcp/stdio.js').catch(explainMissingSdk);
  const { createMcpServer } = await import('../../integrations/mcp/index.js');
  const { codingTools } = await import('../../tools/index.js');
  const { createRepl } = await import('../../index.js');

  divertConsole();
  const tools = { ...(root !== undefined && codingTools({ root, shell })), ...(await loadTools(flags.tools)) };
  const trace = traceFrom(flags, 'sptc mcp');
  const repl = await createRepl({ ...languageFrom(flags), tools, speculation: speculationFrom(flags), trace });
  const ended = Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const server = createMcpServer(repl);
  server.onerror = ({ message }) => console.error(`warning: ${printable(message)}`);
  await server.connect(stdioTransport(process.stdin, process.stdout));
  await ended;
  await repl.dispose();
  trace?.close();
}

export function register(program: Command): void {
  const command = program
    .command('mcp')
    .description('serve a REPL to an agent, as an MCP server on standard input and output')
    .option('--root <dir>', 'add the coding tools, confined to this folder')
    .option('--shell', 'add the shell tool, which is not confined');
  addTraceFlags(addSpeculationFlags(addToolsFlag(addLanguageFlags(command)))).action(serveMcp);
}
