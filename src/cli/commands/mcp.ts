import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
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
  wholeNumber,
  type LanguageFlags,
  type SpeculationFlags,
  type TraceFlags,
} from '../flags.js';
import { divertConsole } from '../output.js';
import { printable } from '../read-text.js';

interface Flags extends LanguageFlags, SpeculationFlags, TraceFlags {
  tools?: string;
  root?: string;
  shell?: boolean | string;
  gitignore?: boolean;
  toolSearch?: boolean;
  outputChars?: number;
  messageBytes?: number;
}

function explainMissingSdk(cause: NodeJS.ErrnoException): never {
  if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
  throw new Error('sptc mcp needs the MCP SDK: npm install @modelcontextprotocol/sdk', { cause });
}

async function serveMcp(flags: Flags): Promise<void> {
  const { root, gitignore, outputChars, messageBytes } = flags;
  const shell = typeof flags.shell === 'string' ? { program: flags.shell } : flags.shell;
  if ((shell || gitignore) && root === undefined) throw new Error(`${shell ? '--shell' : '--gitignore'} needs --root`);
  const { stdioTransport } = await import('../../integrations/mcp/stdio.js').catch(explainMissingSdk);
  const { createMcpServer } = await import('../../integrations/mcp/index.js');
  const { codingTools } = await import('../../tools/index.js');
  const { createRepl } = await import('../../index.js');

  divertConsole();
  const coding = root === undefined ? {} : codingTools({ root, shell, gitignore });
  const tools = { ...coding, ...(await loadTools(flags.tools)) };
  const trace = traceFrom(flags, 'sptc mcp');
  const repl = await createRepl({
    ...languageFrom(flags),
    tools,
    toolSearch: flags.toolSearch && { declare: Object.keys(coding) },
    limits: { outputChars },
    speculation: speculationFrom(flags),
    trace,
  });
  // A module can follow its servers' lists of tools from here, with `repl.setTools`.
  if (flags.tools !== undefined) await (await import(pathToFileURL(flags.tools).href)).attach?.(repl);
  const ended = Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const server = createMcpServer(repl, { messageBytes });
  server.onerror = ({ message }) => console.error(`warning: ${printable(message)}`);
  await server.connect(stdioTransport(process.stdin, process.stdout, messageBytes));
  await ended;
  await repl.dispose();
  trace?.close();
}

export function register(program: Command): void {
  const command = program
    .command('mcp')
    .description('serve a REPL to an agent, as an MCP server on standard input and output')
    .option('--root <dir>', 'add the coding tools, confined to this folder')
    .option('--shell [program]', 'with --root: add the shell tool, which is not confined')
    .option('--gitignore', 'with --root: leave what .gitignore lists out of searches')
    .option('--tool-search', 'for a large catalogue: cells search the tools of --tools, and the prompt leaves them out')
    .option('--output-chars <n>', "the text of one cell's result (default: 100000)", wholeNumber(1))
    .option(
      '--message-bytes <n>',
      'the longest request, or reply with attachments (default: 10485760)',
      wholeNumber(1),
    );
  addTraceFlags(addSpeculationFlags(addToolsFlag(addLanguageFlags(command)))).action(serveMcp);
}
