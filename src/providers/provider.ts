// What each file in formats/ supplies: how to ask, how to read the stream, and how to reply.
import type { Image, ImageLimits } from './images.js';
import type { ToolCalls, Emit } from './tool-calls.js';
import type { Definitions, Format, Message, ObjectSchema } from './wire-types.js';
import type { DefinitionOptions, Usage } from './types.js';

export interface Declaration {
  name: string;
  description?: string;
  schema: ObjectSchema;
}

export interface MessageEnd<F extends Format> {
  /** Absent if the provider never said why the message ended. */
  rawReason?: string;
  usage?: Usage;
  container?: string;
  messages: Message<F>[];
}

export interface Shown {
  text: string;
  images: Image[];
}

/** A call's result, as it is sent. */
export interface Answer extends Shown {
  id: string;
  ok: boolean;
}

export interface Decoder<F extends Format> {
  /** Takes one of the SDK's events. Returns whether it is of this format. */
  push(event: object): boolean;
  /** Called after the last event. It may end calls. Those left open are cancelled. */
  finish(): MessageEnd<F>;
}

export interface Provider<F extends Format> {
  /** The names that it accepts for a tool, and how many tools it accepts. */
  tools: { name: RegExp; most: number };
  /** Fits a tool's schema to the rules that only this provider has. */
  adapt?(schema: ObjectSchema): ObjectSchema;
  define(tools: Declaration[], options: DefinitionOptions & { parallel: boolean }): Definitions<F>;
  decoder(calls: ToolCalls, emit: Emit): Decoder<F>;
  /** The raw reasons that mean something other than `other`, and those after which the message is not to be used. */
  reasons: { stop: readonly string[]; length: readonly string[]; discard: RegExp };
  images: ImageLimits;
  /** Whether code that the provider runs has made one of the calls. Then only text can be sent. */
  awaitsProgram?(said: Message<F>[]): boolean;
  /** `said`, then an answer for each of its calls, in order, and then `rest` from the user, unless it has no text. */
  reply(said: Message<F>[], answers: Answer[], rest: Shown): Message<F>[];
}

/** What the user goes on to say, in a format whose results cannot hold their own images. */
export function afterResults(answers: Answer[], rest: Shown): Shown[] {
  const shown = answers.map(({ images }, index) => ({ text: `Attached to the result of call ${index + 1}:`, images }));
  return [...shown.filter(({ images }) => images.length > 0), ...(rest.text ? [rest] : [])];
}

/** A failure that the provider reported inside the stream. */
export function streamError(cause: unknown): Error {
  const message = (cause as { message?: unknown } | null)?.message ?? JSON.stringify(cause);
  return new Error(`The provider reported an error: ${String(message)}`, { cause });
}
