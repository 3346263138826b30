// Servers agree on no code for a prompt that is too long. Most say it in words, with a status of 400, 413, 422 or 500,
// or in an error inside a stream that has begun. A router may wrap those words in an error of its own.
import { inspect } from 'node:util';
import type { Turn } from '../providers/index.js';

const WINDOW = /(context|ctx|window|kv)[ _-]?(length|size|window|limit)|(model|sequence|prompt|input)[ _]len(gth)?/i;
const EXCEEDED = /exceed|maxim|overflow|too (long|large|big)|(long|larg|great|bigg)er than|should be|is full/i;
const OTHER_WORDINGS = [
  // Anthropic, Bedrock, Ollama and vLLM
  /(prompt|input|messages?|request|conversation)( is| are| was)?[ _]too[ _](long|large)|prompt exceeds/i,
  // Gemini, Moonshot and Cohere
  /token count.{0,40}exceeds|exceed.{0,40}(token limit|(max|allowed).{0,20}tokens)|too many (input )?tokens/i,
  // OpenAI and Groq
  /tokens exceed|token limit exceeded|reduce the length of|string_above_max_length/i,
  // vLLM, when the prompt leaves no room for a reply, and Text Generation Inference
  /max_tokens must be at least 1|`inputs` (tokens|must have less)/i,
];
const RATE_LIMIT = /rate[ _]?limit|throttl|too many requests|quota/i;
/** The status names another cause, whatever the words are. */
const OTHER_STATUSES = [401, 402, 403, 429];

const statusOf = (error: unknown): number => (error as { status?: number } | null)?.status ?? 0;

/** Whether a failure may be due to what the request held, and not to the account. */
export function mayBeTheRequest(error: unknown): boolean {
  return !OTHER_STATUSES.includes(statusOf(error));
}

/** Whether a shorter prompt may succeed where this request failed. */
export function isWindowFull(error: unknown): boolean {
  if (!(error instanceof Error) || !mayBeTheRequest(error)) return false;
  if (statusOf(error) === 413) return true;
  // The client drops a body that has no `error` at its top, as Gemini's and those of older vLLM releases have not.
  if (/^400 status code \(no body\)/.test(error.message)) return true;

  const { message, code, type, error: body, cause } = error as Error & Record<string, unknown>;
  const details = [code, type, body, cause instanceof Error ? cause.message : cause];
  const words = `${message} ${inspect(details, { depth: 5, breakLength: Infinity })}`;
  if (RATE_LIMIT.test(words)) return false;
  return (WINDOW.test(words) && EXCEEDED.test(words)) || OTHER_WORDINGS.some((wording) => wording.test(words));
}

/**
 * Whether the window seems to have filled in the middle of a reply. Few servers tell that from any other limit on
 * length, so one reply that is cut short proves nothing, unless it had no room for any text.
 */
export function filledWindow({ reason, rawReason = '', text }: Turn, previous: Turn | undefined): boolean {
  return WINDOW.test(rawReason) || (reason === 'length' && (!text.trim() || previous?.reason === 'length'));
}
