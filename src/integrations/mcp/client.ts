import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { warnIfRejected } from '../../common/awaitable.js';
import { atLeast, checkOptions, ofType, record } from '../../common/check.js';
import { createLimiter, type Tool } from '../../index.js';
import { traitsByName, type Effects } from '../effects.js';
import { Connection, type McpSource } from './connection.js';
import { listTools, type ListedTool } from './listing.js';
import { remoteTool, type RemoteServer } from './remote-tool.js';

export interface McpToolsOptions {
  /** Take the server's word that a tool with `readOnlyHint` changes nothing, so it may run early. Default: false. */
  trustReadOnlyHint?: boolean;
  /** By the server's own names. Overrides its hints. */
  effects?: Effects;
  /** Put before each name, to keep several servers' tools apart. */
  prefix?: string;
  /** How long a call may go without an answer or a report of progress. Default: the MCP SDK's, 60,000. */
  timeoutMs?: number;
  /**
   * Sends the server's writes one at a time, in the order in which the program made them. A write that is cancelled or
   * times out gives up its turn, since the server then sends no answer. Default: false.
   */
  serialWrites?: boolean;
  /**
   * Names the server as a resource of its own, so that its writes hold back no reads but its own. Use it only if nothing
   * that the server changes is seen by other tools. Names from `effects` go below it. Default: it touches everything.
   */
  resource?: string;
  /**
   * Hears what differs after the server has changed its list or been connected again, in the form that `repl.setTools`
   * takes. It replaces the client's own handler of `notifications/tools/list_changed`. Default: the list is read once.
   */
  onChange?(changes: Record<string, Tool | null>): unknown;
}

/**
 * A server's tools, as REPL tools. Each is a write unless the options say otherwise. A call gives the result's structured
 * content, or else its text, or its content blocks where some are not text.
 *
 * Given a function that connects a client, the tools call it again whenever they find the connection closed.
 */
export async function mcpTools(source: McpSource, options: McpToolsOptions = {}): Promise<Record<string, Tool>> {
  checkOptions('mcpTools', options, {
    trustReadOnlyHint: ofType('boolean'),
    effects: record,
    prefix: ofType('string'),
    timeoutMs: atLeast(1, false),
    serialWrites: ofType('boolean'),
    resource: ofType('string'),
    onChange: ofType('function'),
  });
  const { trustReadOnlyHint, effects = {}, prefix = '', timeoutMs, serialWrites, resource, onChange } = options;

  // Each reading of the list waits for the one before, so that an old list never replaces a newer one. A server may
  // announce each of many new tools, so only the latest that waits is made.
  let lastReading: Promise<unknown>;
  let announced = 0;
  const refresh = (client: Client): void => {
    const own = ++announced;
    const read = (): unknown => own === announced && reportChanges(client);
    lastReading = lastReading.then(read, read);
    warnIfRejected(lastReading, "Following an MCP server's list of tools");
  };
  const connection = new Connection(source, (client, again) => {
    if (!onChange) return;
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => refresh(client));
    if (again) refresh(client);
  });

  /** It never connects again itself, or a server that dies of listing its tools would be started for ever. */
  async function reportChanges(client: Client): Promise<void> {
    const listing = await listTools(client);
    const gone = [...known.keys()].filter((name) => !listing.has(name));
    const fresh = [...listing.values()].filter((listed) => !isDeepStrictEqual(listed, known.get(listed.name)));
    const changes = { ...Object.fromEntries(gone.map((name) => [prefix + name, null])), ...toolsOf(fresh) };
    if (gone.length + fresh.length > 0) await onChange?.(changes);
    known = listing;
  }

  function toolsOf(listed: ListedTool[]): Record<string, Tool> {
    return Object.fromEntries(listed.map((one) => [prefix + one.name, remoteTool(one, server)]));
  }

  let known = await (lastReading = connection.use(listTools));
  const server: RemoteServer = {
    connection,
    traits: traitsByName(effects, [...known.keys()]),
    trustReadOnlyHint,
    timeoutMs,
    resource,
    writes: serialWrites ? createLimiter({ concurrency: 1 }) : undefined,
  };
  return toolsOf([...known.values()]);
}
