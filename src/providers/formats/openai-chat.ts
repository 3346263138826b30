// OpenAI's Chat Completions, and the many servers that imitate it.
import type { ToolCalls, Emit } from '../tool-calls.js';
import { type Decoder, type Provider, streamError } from '../provider.js';
import type { ChatItem } from '../wire-types.js';
import type { Usage } from '../types.js';
import { ChatCalls, type Fragment } from './chat-calls.js';

/** OpenRouter's reasoning, with the signatures that the model behind it wants back. */
interface ReasoningDetail {
  type: string;
  index?: number;
  text?: string;
  summary?: string;
}

interface Delta {
  content?: string | { text?: string; thinking?: { text?: string }[] }[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: ReasoningDetail[] | null;
  tool_calls?: Fragment[] | null;
}

interface Chunk {
  choices?: { index?: number; delta?: Delta | null; message?: Delta | null; finish_reason?: string | null }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number } | null;
  error?: unknown;
}

const reasons = {
  stop: ['stop', 'tool_calls', 'function_call', 'eos', 'eos_token'],
  length: ['length', 'model_length'],
};

function addDetail(details: ReasoningDetail[], detail: ReasoningDetail): void {
  const last = details.at(-1);
  const field = detail.type === 'reasoning.text' ? 'text' : detail.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || last?.type !== detail.type || last.index !== detail.index) return void details.push({ ...detail });
  const given = Object.entries(detail).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(given), { [field]: (last[field] ?? '') + (detail[field] ?? '') });
}

function decoder(calls: ToolCalls, emit: Emit): Decoder<'openai-chat'> {
  const toolCalls = new ChatCalls(calls);
  const details: ReasoningDetail[] = [];
  /** Text beside the content, which goes back under the name that the server gave it. */
  const others: Record<string, string> = {};
  let content = '';
  /** Whether anything has been read. If not, a whole `message` is all there is. If so, it only repeats the deltas. */
  let begun = false;
  let rawReason: string | undefined;
  let usage: Usage | undefined;

  function read(delta: Delta): void {
    begun = true;
    for (const field of ['reasoning_content', 'reasoning', 'refusal'] as const) {
      if (delta[field]) others[field] = (others[field] ?? '') + delta[field];
    }
    for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);
    emit({ type: 'reasoning', text: delta.reasoning_content || delta.reasoning || '' });
    emit({ type: 'text', text: delta.refusal ?? '' });
    // Mistral's reasoning models send a list of parts.
    for (const part of Array.isArray(delta.content) ? delta.content : [{ text: delta.content ?? '' }]) {
      for (const { text = '' } of part.thinking ?? []) emit({ type: 'reasoning', text });
      content += part.text ?? '';
      emit({ type: 'text', text: part.text ?? '' });
    }
    toolCalls.push(delta.tool_calls ?? []);
  }

  return {
    push(chunk: Chunk) {
      if (chunk.error) throw streamError(chunk.error);
      if (chunk.usage) {
        usage = { inputTokens: chunk.usage.prompt_tokens ?? 0, outputTokens: chunk.usage.completion_tokens ?? 0 };
      }
      const choice = chunk.choices?.find(({ index }) => !index);
      const delta = choice?.delta ?? (begun ? undefined : choice?.message);
      if (delta) read(delta);
      if (choice?.finish_reason === 'error') throw streamError('finish_reason is error');
      rawReason = choice?.finish_reason || rawReason;
      return chunk.choices !== undefined;
    },
    finish() {
      const made = toolCalls.finish(reasons.stop.includes(rawReason ?? ''));
      const message: ChatItem = {
        role: 'assistant',
        content: made.length > 0 ? content || null : content,
        ...others,
        ...(details.length > 0 && { reasoning_details: details }),
        ...(made.length > 0 && { tool_calls: made }),
      };
      return { rawReason, usage, messages: [message] };
    },
  };
}

export const openaiChat: Provider<'openai-chat'> = {
  decoder,
  reasons,
  define: (tools, { parallel }) => ({
    tools: tools.map(({ schema, ...named }) => ({ type: 'function', function: { ...named, parameters: schema } })),
    parallel_tool_calls: parallel,
  }),
  reply: (_said, results, text) => [
    ...results.map((result) => ({ role: 'tool' as const, tool_call_id: result.id, content: result.text })),
    ...(text ? [{ role: 'user' as const, content: text }] : []),
  ],
};
