// What each file in formats/ supplies: how to ask, how to read the stream, and how to reply.
import type { ToolCalls, Emit } from './tool-calls.js';
import type { Definitions, Format, Message, ObjectSchema } from './wire-types.js';
import type { DefinitionOptions, TurnResult, Usage } from './types.js';

export interface Declaration {
  name: string;
  description?: string;
  schema: ObjectSchema;
}

export interface MessageEnd<F extends Format> {
  /** Absent if the provider never said why the message ended. */
  rawReason?: string;
  usage?: Usage;
  messages: Message<F>[];
}

export interface Decoder<F extends Format> {
  /** Takes one of the SDK's events. Returns whether it is of this format. */
  push(event: object): boolean;
  /** Called after the last event. It may end calls. Those left open are cancelled. */
  finish(): MessageEnd<F>;
}

export interface Provider<F extends Format> {
  define(tools: Declaration[], options: DefinitionOptions & { parallel: boolean }): Definitions<F>;
  decoder(calls: ToolCalls, emit: Emit): Decoder<F>;
  /** The raw reasons that mean something other than `other`. */
  reasons: { stop: readonly string[]; length: readonly string[] };
  /** The messages that answer `said`: a result for each of its calls, in order, and then `text` from the user. */
  reply(said: Message<F>[], results: TurnResult[], text: string): Message<F>[];
}

/** A failure that the provider reported inside the stream. */
export function streamError(cause: unknown): Error {
  const message = (cause as { message?: unknown } | null)?.message ?? JSON.stringify(cause);
  return new Error(`The provider reported an error: ${String(message)}`, { cause });
}
