import { constants } from 'node:os';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { timerMs } from '../../common/timers.js';
import { tool, type Call, type Limiter, type Tool, type ToolDefinition } from '../../index.js';
import { valueOfBlocks } from '../blocks.js';
import { textOf } from '../content.js';
import type { ToolTraits } from '../effects.js';
import type { Connection } from './connection.js';
import type { ListedTool } from './listing.js';

/** What all the tools of one server have in common. */
export interface RemoteServer {
  connection: Connection;
  traits: ReadonlyMap<string, ToolTraits>;
  trustReadOnlyHint: boolean | undefined;
  timeoutMs: number | undefined;
  resource: string | undefined;
  /** Set if its writes take turns. */
  writes: Limiter | undefined;
}

/** MCP has no field for an error's code, but a server on Node passes on a message that starts with it. */
function errorOf(text: string): Error {
  const code = /^(?:Error: )?(E[A-Z]+): /.exec(text)?.[1];
  const error = new Error(text || 'The MCP server reported an error');
  return code && code in constants.errno ? Object.assign(error, { code }) : error;
}

function valueOf({ content, structuredContent, isError }: CallToolResult): unknown {
  if (isError) throw errorOf(textOf(content));
  if (!structuredContent) return valueOfBlocks(content);
  // Structured content stands for the text blocks. It seldom repeats an image, which must not be lost.
  const images = content.filter((block) => block.type === 'image');
  const repeated = images.every(({ data }) => JSON.stringify(structuredContent).includes(data));
  if (repeated) return structuredContent;
  return 'images' in structuredContent ? { structuredContent, images } : { ...structuredContent, images };
}

/** A tool's own names go below the server's, so that they still meet those of its tools that name none. */
function resourcesWithin(resource: string, { resources }: ToolTraits): ToolDefinition['resources'] {
  return (input, call) => (resources?.(input, call) ?? ['']).map((name) => `${resource}/${name}`);
}

function traitsOf({ name, description, outputSchema, readOnly }: ListedTool, server: RemoteServer): ToolTraits {
  const { trustReadOnlyHint, resource, writes } = server;
  const traits: ToolTraits = {
    ...(trustReadOnlyHint && readOnly && { effect: 'read' }),
    description,
    outputSchema,
    ...server.traits.get(name),
  };
  if (resource !== undefined) traits.resources = resourcesWithin(resource, traits);
  if (!writes || (traits.effect ?? 'write') !== 'write') return traits;
  if (traits.limiter ?? traits.concurrency ?? traits.rateLimit) {
    throw new TypeError(`mcpTools.serialWrites is the limit of every write, so effects.${name} cannot have its own.`);
  }
  return { ...traits, limiter: writes };
}

/** One of a server's tools, as a REPL's tool. */
export function remoteTool(listed: ListedTool, server: RemoteServer): Tool {
  const { name, inputSchema } = listed;
  const timeout = server.timeoutMs && timerMs(server.timeoutMs);
  const definition = {
    ...traitsOf(listed, server),
    async execute(input: Record<string, unknown>, { signal, progress }: Call) {
      const options = { signal, timeout, resetTimeoutOnProgress: true, onprogress: progress };
      const result = await server.connection.use((client) =>
        client.callTool({ name, arguments: input }, undefined, options),
      );
      return valueOf(result as CallToolResult);
    },
  };
  try {
    return tool({ ...definition, inputSchema });
  } catch (error) {
    // If the host's own options are to blame, this throws again.
    const unchecked = tool({ ...definition, inputSchema: { type: 'object' } });
    process.emitWarning(`The MCP tool ${name} has a schema that cannot be used, and is not checked: ${String(error)}`);
    return unchecked;
  }
}
