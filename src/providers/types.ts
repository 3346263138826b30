// The public API of `sptc/providers`.
import type { TextEvent } from '../streaming/thinking.js';
import type { Attachment, CellResult } from '../types.js';
import type { Format, Message } from './wire-types.js';

/**
 * `thinking` means that the model only drafted the call, between `<think>` tags. A `discarded` call is one that the
 * provider took back. It is no part of the message, and gets no result.
 */
export type CancelReason = 'cut-off' | 'invalid-json' | 'dropped' | 'thinking' | 'discarded';

/** `dropped` means that the stream ended before the provider said why. */
export type FinishReason = 'stop' | 'tool-calls' | 'length' | 'other' | 'dropped';

export interface Usage {
  /** With the tokens read from or written to a cache, and those of the provider's own tools and compaction. */
  inputTokens: number;
  /** Reasoning included. */
  outputTokens: number;
}

export type ContentEvent =
  | TextEvent
  /** A `freeform` call's input is plain text. Any other's is a JSON object. */
  | { type: 'call-start'; id: string; name: string; freeform: boolean }
  /** More of the input as the model wrote it or, with a `path`, more of the decoded string at that path. */
  | { type: 'call-delta'; id: string; name: string; delta: string; path?: readonly (string | number)[] }
  | { type: 'call-end'; id: string; name: string; input: unknown }
  /** May follow the call's `call-end`, when what comes later shows that the input was not sound after all. */
  | { type: 'call-cancelled'; id: string; name: string; reason: CancelReason };

export interface FinishEvent<F extends Format = Format> {
  type: 'finish';
  format: F;
  reason: FinishReason;
  /** The provider's own word for it. */
  rawReason?: string;
  /** The provider refused, filtered or aborted the message. Its calls are cancelled, and `messages` is empty. */
  discarded?: true;
  usage?: Usage;
  /** The id of Anthropic's container, if it ran code. The next request must have it as its `container`. */
  container?: string;
  /** What the model said, as the provider wants it back. Empty if it would refuse that, as with thinking alone. */
  messages: Message<F>[];
}

export type StreamEvent<F extends Format = Format> = ContentEvent | FinishEvent<F>;

export interface DecodeOptions<F extends Format = Format> {
  format: F;
  /**
   * Whether `<think>` tags in the text mark reasoning. `'opened'` says that the server's chat template has put the
   * opening tag in the prompt. That is found out anyway when the closing tag comes, but only `'opened'` protects a reply
   * that is cut short before it. Default: true.
   */
  thinkTags?: boolean | 'opened';
}

export interface TurnOptions<F extends Format = Format> {
  /** The name of the tool whose input is a cell, or `false` for none. Default: `repl`. */
  codeTool?: string | false;
  /**
   * Run fenced blocks in the text as cells: those in the given languages, or with `true`, in the REPL's own
   * language or marked `repl`. Default: false.
   */
  fences?: boolean | readonly string[];
  /** Start each call or cell only when the one before it has finished. Default: false. */
  serial?: boolean;
  /**
   * Send the results' attachments as images: PNG, JPEG and WebP, with GIF or, for Gemini, HEIC. A turn may have 100, of
   * 15 MB in all, and Anthropic takes up to 3.9 MB and 8,000 pixels a side. The model is told of any that is left out.
   * Set it to false for a model that takes only text. Default: true.
   */
  images?: boolean;
  /** Before the message ends, this rejects the turn. After it, the unfinished calls get failed results. */
  signal?: AbortSignal;
  /** Sees each event as it arrives. */
  onEvent?(event: StreamEvent<F>): void;
}

/** How one call or fenced block turned out. */
export interface TurnResult {
  /** The call's id. Fenced blocks are `block-1`, `block-2` and so on. */
  id: string;
  /** The tool's name, or a fenced block's language. */
  name: string;
  /** The call's input, or a fenced block's code. `undefined` if it was cancelled. */
  input: unknown;
  ok: boolean;
  /** What the model is told. */
  text: string;
  /** What an ordinary tool returned. */
  value?: unknown;
  /** What a cell displayed, or the images in what an ordinary tool returned. */
  attachments?: Attachment[];
  /** A cell's result, with its `stats`. */
  cell?: CellResult;
}

export interface Turn<F extends Format = Format> extends Pick<
  FinishEvent,
  'rawReason' | 'discarded' | 'usage' | 'container'
> {
  /** What the model said and then the results, to append to the conversation. */
  messages: Message<F>[];
  /** In the model's order. Empty when it asked for nothing, or its message was discarded. */
  results: TurnResult[];
  /** The message's text, without reasoning. It is whole only if `reason` is `stop` or `tool-calls`. */
  text: string;
  reason: Exclude<FinishReason, 'dropped'>;
}

export interface DefinitionOptions<F extends Format = Format> extends Pick<TurnOptions, 'codeTool'> {
  format: F;
  /**
   * The tools that the model may also call directly. Default: those whose `inputSchema` has a JSON Schema form. Past the
   * provider's limit, which is 128 for OpenAI and 512 for Gemini, the default leaves the rest to cells, as it does
   * those that `toolSearch` does not declare.
   */
  tools?: readonly string[];
  /** Whether the model may make several calls in a message. Gemini cannot be told not to. Default: true. */
  parallel?: boolean;
  /** For `openai-responses`: take code as a custom tool's plain text, which needs no escaping. Default: false. */
  freeform?: boolean;
  /** For `gemini`: ask for streamed arguments, which only Vertex AI allows. Default: false. */
  vertex?: boolean;
}
