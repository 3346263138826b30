import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type CallToolResult,
  type Tool as McpTool,
} from '@modelcontextprotocol/sdk/types.js';
import { version } from '../../common/manifest.js';
import { languageNamed } from '../../languages/index.js';
import { BAD_REPL_INPUT, isReplInput, replInput, REPL_TOOL } from '../../streaming/repl-tool.js';
import { formatResult, type Repl } from '../../index.js';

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

function reply(text: string, isError = false): CallToolResult {
  return { content: [{ type: 'text', text }], isError };
}

/** An MCP server that offers `repl` as a tool. Connect it to any transport. Closing it does not dispose the REPL. */
export function createMcpServer(repl: Repl): Server {
  const server = new Server({ name: 'sptc', version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(repl) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    if (params.name === HELP_TOOL) return reply(repl.describe());
    if (params.name !== REPL_TOOL) throw new McpError(ErrorCode.InvalidParams, `Unknown tool: ${params.name}`);
    if (!isReplInput(params.arguments)) return reply(BAD_REPL_INPUT, true);
    const result = await repl.run(params.arguments.code, { signal });
    return reply(formatResult(result), result.error !== undefined);
  });
  return server;
}
