// OpenAI counts reasoning within the output, and the cache within the input. Some servers that imitate it count them
// apart, which shows in a total that is more than the two.
import type { Usage } from '../types.js';

type Count = number | null;

export interface OpenaiUsage {
  prompt_tokens?: Count;
  input_tokens?: Count;
  completion_tokens?: Count;
  output_tokens?: Count;
  total_tokens?: Count;
  completion_tokens_details?: { reasoning_tokens?: Count } | null;
  output_tokens_details?: { reasoning_tokens?: Count } | null;
  /** From a gateway to Anthropic. */
  cache_read_input_tokens?: Count;
  cache_creation_input_tokens?: Count;
}

/** `undefined` if nothing was counted, as in the placeholder that some servers put on every chunk. */
export function billed(usage: OpenaiUsage | null | undefined): Usage | undefined {
  if (!usage) return undefined;
  const input = usage.prompt_tokens ?? usage.input_tokens ?? 0;
  const output = usage.completion_tokens ?? usage.output_tokens ?? 0;
  if (input + output === 0) return undefined;
  const reasoning = (usage.completion_tokens_details ?? usage.output_tokens_details)?.reasoning_tokens ?? 0;
  const cache = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  const apart = Math.max(0, (usage.total_tokens ?? 0) - input - output);
  const cacheApart = cache > input || cache <= apart ? cache : 0;
  const reasoningApart = Math.max(apart - cacheApart, reasoning > output ? reasoning : 0);
  return { inputTokens: input + cacheApart, outputTokens: output + reasoningApart };
}
