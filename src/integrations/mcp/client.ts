import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import { atLeast, checkOptions, ofType, record } from '../../common/check.js';
import { textOf } from '../content.js';
import { traitsByName, type Effects } from '../effects.js';
import { tool, type Call, type Tool } from '../../index.js';

export interface McpToolsOptions {
  /** Take the server's word that a tool with `readOnlyHint` changes nothing, so it may run early. Default: false. */
  trustReadOnlyHint?: boolean;
  /** By the server's own names. Overrides its hints. */
  effects?: Effects;
  /** Put before each name, to keep several servers' tools apart. */
  prefix?: string;
  /** For one call. Default: the MCP SDK's, 60,000. */
  timeoutMs?: number;
}

async function listAll(client: Client): Promise<McpTool[]> {
  const pages: McpTool[][] = [];
  const seen = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    if (seen.has(cursor)) throw new Error("The MCP server's list of tools never ends: it repeats a cursor");
    seen.add(cursor);
    const page = await client.listTools({ cursor });
    pages.push(page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return pages.flat();
}

function valueOf({ content, structuredContent, isError }: CallToolResult): unknown {
  if (isError) throw new Error(textOf(content) || 'The MCP server reported an error');
  return structuredContent ?? (content.every(({ type }) => type === 'text') ? textOf(content) : content);
}

/**
 * A connected server's tools, as REPL tools. Each is a write unless the options say otherwise. A call gives the
 * result's structured content, or else its text, or its content blocks where some are not text.
 */
export async function mcpTools(client: Client, options: McpToolsOptions = {}): Promise<Record<string, Tool>> {
  checkOptions('mcpTools', options, {
    trustReadOnlyHint: ofType('boolean'),
    effects: record,
    prefix: ofType('string'),
    timeoutMs: atLeast(1, false),
  });
  const { trustReadOnlyHint = false, effects = {}, prefix = '', timeoutMs } = options;
  const listed = await listAll(client);
  const traits = traitsByName(
    effects,
    listed.map(({ name }) => name),
  );
  const imported = listed.map(({ name, description, inputSchema, outputSchema, annotations }) => [
    prefix + name,
    tool({
      ...(trustReadOnlyHint && annotations?.readOnlyHint && { effect: 'read' }),
      description,
      outputSchema,
      ...traits.get(name),
      inputSchema,
      async execute(input: Record<string, unknown>, { signal }: Call) {
        const result = await client.callTool({ name, arguments: input }, undefined, { signal, timeout: timeoutMs });
        return valueOf(result as CallToolResult);
      },
    }),
  ]);
  return Object.fromEntries(imported);
}
