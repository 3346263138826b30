import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { STDIO_DEFAULT_MAX_BUFFER_SIZE } from '@modelcontextprotocol/sdk/shared/stdio.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool as McpTool,
} from '@modelcontextprotocol/sdk/types.js';
import { atLeast, checkOptions } from '../../common/check.js';
import { version } from '../../common/manifest.js';
import { languageNamed } from '../../languages/index.js';
import { BAD_REPL_INPUT, isReplInput, replInput, REPL_TOOL } from '../../streaming/repl-tool.js';
import type { Repl } from '../../index.js';
import { forwardProgress } from './cell-progress.js';
import { CrossedReplies } from './crossed-replies.js';
import { cellReply, textReply } from './reply.js';

export interface McpServerOptions {
  /** The longest message that the client takes. Attachments past it are left out, with a note. Default: the SDK's, 10 MiB. */
  messageBytes?: number;
}

// Some agents cut a long tool description short, so the same text is also a tool's result.
const HELP_TOOL = 'repl_help';

function listTools(repl: Repl): McpTool[] {
  return [
    {
      name: REPL_TOOL,
      description: `Runs code. If this description is cut short, call ${HELP_TOOL} first.\n\n${repl.describe()}`,
      inputSchema: replInput(languageNamed(repl.language)),
      // Agents skip approval on this hint, so it holds only if no cell can reach a write.
      annotations: { readOnlyHint: Object.values(repl.tools).every(({ effect }) => effect !== 'write') },
    },
    {
      name: HELP_TOOL,
      description: `Gives the full instructions for ${REPL_TOOL}, with the functions that its code can call.`,
      inputSchema: { type: 'object', properties: {} },
      annotations: { readOnlyHint: true },
    },
  ];
}

/**
 * An MCP server that offers `repl` as a tool. Connect it to any transport. Closing it does not dispose the REPL. Its
 * client is told when the REPL's tools change.
 */
export function createMcpServer(repl: Repl, options: McpServerOptions = {}): Server {
  checkOptions('createMcpServer', options, { messageBytes: atLeast(1) });
  const { messageBytes = STDIO_DEFAULT_MAX_BUFFER_SIZE } = options;
  const server = new Server({ name: 'sptc', version }, { capabilities: { tools: { listChanged: true } } });
  const replies = new CrossedReplies();

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(repl) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, request) => {
    if (params.name === HELP_TOOL) return textReply(repl.describe());
    if (params.name !== REPL_TOOL) throw new McpError(ErrorCode.InvalidParams, `Unknown tool: ${params.name}`);
    if (!isReplInput(params.arguments)) return textReply(BAD_REPL_INPUT, true);
    const cell = repl.cell({ signal: request.signal });
    const stopForwarding = forwardProgress(repl, cell.id, request);
    const result = await replies.run(repl, cell, params.arguments.code, request).finally(stopForwarding);
    return cellReply(result, messageBytes);
  });

  // The SDK calls the handlers that a transport already has before its own.
  const connect = server.connect.bind(server);
  server.connect = (transport) => {
    const { onmessage, onclose } = transport;
    const stopListening = repl.on('tools', () => server.sendToolListChanged());
    transport.onmessage = (message, extra) => (replies.hear(message), onmessage?.(message, extra));
    transport.onclose = () => (stopListening(), onclose?.());
    return connect(transport);
  };
  return server;
}
