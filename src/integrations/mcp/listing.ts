// The SDK's `listTools` refuses a whole list for one tool that strays from the specification, or whose output schema it
// cannot compile. Real servers have such tools, so each is read on its own here.
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { isRecord } from '../../common/check.js';
import { without } from '../../common/schema/subschemas.js';
import type { JsonSchema } from '../../index.js';

export interface ListedTool {
  name: string;
  description: string | undefined;
  inputSchema: JsonSchema;
  outputSchema: JsonSchema | undefined;
  readOnly: boolean;
}

/** In levels of JSON. A schema far deeper would overflow the stack while all the tools were being described. */
const MAX_DEPTH = 100;

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isDeeper(part, levels - 1));
}

function readSchema(schema: unknown, name: string): JsonSchema | undefined {
  if (!isRecord(schema)) return undefined;
  // That key would make it pass for a library's schema, which checks input with a function of its own.
  if (!isDeeper(schema, MAX_DEPTH)) return without(schema, '~standard');
  process.emitWarning(`The MCP tool ${name} has a schema over ${MAX_DEPTH} levels deep, which is not used.`);
  return undefined;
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
      inputSchema: { ...readSchema(inputSchema, name), type: 'object' },
      outputSchema: readSchema(outputSchema, name),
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
