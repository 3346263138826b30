// The server's calls back to its host: to run a tool, to cancel it, and to ask whether it may run.
import type { JSONRPCClient, JSONRPCErrorException } from 'json-rpc-2.0';
import { toJson } from '../../common/json.js';
import { tool, type Call, type Tool } from '../../index.js';
import type { ToolDeclaration } from './params.js';

/**
 * A cancelled request stays pending until the host answers it. Until then the tool may still be running, so it keeps
 * its place under `concurrency`, and a write still holds back the reads that it conflicts with.
 */
async function ask(host: JSONRPCClient, method: string, call: Call): Promise<unknown> {
  const { id, tool, args, speculative, caller, signal } = call;
  signal.throwIfAborted();
  const params = { call: id, tool, input: toJson(call.input), args: toJson(args), speculative, caller };
  const cancel = (): void => host.notify('tool/cancel', { call: id });
  signal.addEventListener('abort', cancel);
  try {
    return await host.request(method, params);
  } catch (cause) {
    const { message, data } = cause as JSONRPCErrorException;
    throw Object.assign(new Error(message, { cause }), typeof data?.name === 'string' && { name: data.name });
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}

export function hostTool(host: JSONRPCClient, name: string, { resources, ...traits }: ToolDeclaration): Tool {
  try {
    return tool({
      ...traits,
      ...(resources && { resources: () => resources }),
      execute: (_input, call) => ask(host, 'tool/execute', call),
    });
  } catch (cause) {
    throw new TypeError(`Tool ${name}: ${(cause as Error).message}`, { cause });
  }
}

export async function hostAuthorizes(host: JSONRPCClient, call: Call): Promise<boolean> {
  return (await ask(host, 'tool/authorize', call)) === true;
}
