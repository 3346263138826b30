// The SDK's `listTools` refuses a whole list for one tool that strays from the specification, or whose output schema it
// cannot compile. Real servers have such tools, so each is read on its own here.
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { isRecord } from '../../common/check.js';
import type { JsonSchema } from '../../index.js';

export interface ListedTool {
  name: string;
  description: string | undefined;
  inputSchema: JsonSchema;
  outputSchema: JsonSchema | undefined;
  readOnly: boolean;
}

function readTool(listed: unknown): ListedTool[] {
  if (!isRecord(listed) || typeof listed.name !== 'string') {
    process.emitWarning('An MCP server lists a tool with no name, which is left out.');
    return [];
  }
  const { name, description, inputSchema, outputSchema, annotations } = listed;
  return [
    {
      name,
      description: typeof description === 'string' ? description : undefined,
      // A call's arguments are an object, whatever the schema says.
      inputSchema: { ...(isRecord(inputSchema) && inputSchema), type: 'object' },
      outputSchema: isRecord(outputSchema) ? outputSchema : undefined,
      readOnly: isRecord(annotations) && annotations.readOnlyHint === true,
    },
  ];
}

/** All the pages of a server's list, by name. */
export async function listTools(client: Client): Promise<Map<string, ListedTool>> {
  const pages: ListedTool[][] = [];
  const seen = new Set<unknown>();
  let cursor: string | undefined;
  do {
    if (seen.has(cursor)) throw new Error("The MCP server's list of tools never ends: it repeats a cursor");
    seen.add(cursor);
    const { tools, nextCursor } = await client.request({ method: 'tools/list', params: { cursor } }, ResultSchema);
    if (!Array.isArray(tools)) throw new Error("The MCP server's answer to tools/list has no list of tools");
    pages.push(tools.flatMap(readTool));
    cursor = typeof nextCursor === 'string' ? nextCursor : undefined;
  } while (cursor);
  return new Map(pages.flat().map((listed) => [listed.name, listed]));
}
