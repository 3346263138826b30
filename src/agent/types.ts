import type { ReplOptions } from '../index.js';

export interface ChatMessage {
  role: 'system' | 'user' | 'assistant';
  /** After a cell has displayed an image, this is the API's list of parts, unless the client fails on that. */
  content: string;
}

export interface ChatRequest {
  model: string;
  messages: ChatMessage[];
  temperature?: number;
  stream: true;
  stream_options: { include_usage: true };
}

/** The part of the `openai` client that the agent uses. Retries and timeouts are the client's. */
export interface ChatClient {
  chat: {
    completions: {
      create(request: ChatRequest, options: { signal: AbortSignal }): PromiseLike<AsyncIterable<unknown>>;
    };
  };
}

/**
 * The options that it shares with `createRepl` hold for child agents too. `authorize` is also asked about `llm_query`
 * and `rlm_query`, whose `call.input` in Python is `{ question, context }`.
 */
export interface AskOptions extends Pick<
  ReplOptions,
  'language' | 'packages' | 'tools' | 'speculation' | 'limits' | 'authorize' | 'caller' | 'trace'
> {
  client: ChatClient;
  /** Writes the cells, in this agent and in its children. */
  model: string;
  /** Answers `llm_query`. Default: `model`. */
  subModel?: string;
  /** For both models. Default: the server's. */
  temperature?: number;
  /**
   * Whether `<think>` tags in a reply mark thinking. `'opened'` says that the chat template of `model` puts the opening
   * tag in the prompt. The agent learns that from the first closing tag, so it matters only when the very first reply
   * is cut short in its thinking. Default: true.
   */
  thinkTags?: boolean | 'opened';
  /** The REPL's `context` variable. The model is told only its type and size. Default: an empty string. */
  context?: unknown;
  /** Levels of child agents. At 0 there is no `rlm_query`. Default: 1. */
  maxDepth?: number;
  /** Replies that each agent may write. Default: 20. */
  maxTurns?: number;
  /** Sub-calls in all: every `llm_query` and every child's turn, wasted ones included. Default: 1,000. */
  maxCalls?: number;
  /** `llm_query` calls running at once in all agents together, and child agents at each depth. Default: 16. */
  concurrency?: number;
  /** Cancels everything in flight. `ask` then rejects with the signal's reason. */
  signal?: AbortSignal;
  onEvent?(event: AskEvent): void;
}

/**
 * Tokens are as the server bills them, thinking included. Where it gives no count, as for an aborted request, four
 * characters count as one. A request that the server refused costs none.
 */
export interface AskStats {
  /** The top agent's replies. */
  turns: number;
  /** Sub-calls, as `maxCalls` counts them. */
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** The part of `calls` that was launched early and never claimed. */
  wastedCalls: number;
  /** The input and output tokens of those calls. */
  wastedTokens: number;
}

export type AskEvent =
  /** A piece of the top agent's reply. */
  | { type: 'text'; text: string }
  /** What the top agent is told about one of its cells. */
  | { type: 'result'; text: string }
  /** Something that the agent did or found out, such as a full window, or that the text so far was thinking. */
  | { type: 'note'; text: string }
  /** The totals so far, as they grow, and once more at the end, even after a failure. */
  | { type: 'stats'; stats: AskStats };

export interface AskResult {
  answer: string;
  stats: AskStats;
}
