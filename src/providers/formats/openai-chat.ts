// OpenAI's Chat Completions, and the many servers that imitate it.
import { WEB_IMAGES } from '../images.js';
import { TOOL_NAME } from '../names.js';
import type { ToolCalls, Emit } from '../tool-calls.js';
import { type Decoder, type Provider, streamError } from '../provider.js';
import type { ChatItem } from '../wire-types.js';
import type { Usage } from '../types.js';
import { ChatCalls, type Fragment } from './chat-calls.js';
import { replyInChat } from './openai-replies.js';
import { billed, type OpenaiUsage } from './openai-usage.js';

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
  /** The older form of a single call, which has no id. It goes back in the newer form. */
  function_call?: Fragment['function'];
}

interface Choice {
  index?: number;
  delta?: Delta | null;
  message?: Delta | null;
  finish_reason?: string | null;
  /** Moonshot's place for it. */
  usage?: OpenaiUsage | null;
}

interface Chunk {
  choices?: Choice[];
  usage?: OpenaiUsage | null;
  x_groq?: { usage?: OpenaiUsage };
  error?: unknown;
}

/** Gateways pass on the words of the provider behind them. */
const reasons = {
  stop: ['stop', 'tool_calls', 'function_call', 'eos', 'eos_token', 'end_turn', 'stop_sequence', 'tool_use', 'STOP'],
  length: ['length', 'model_length', 'max_tokens', 'MAX_TOKENS', 'model_context_window_exceeded'],
  discard: /filter|abort|cancel|refusal|sensitive|safety|recitation|prohibited|guardrail|malformed/i,
};

function isCutShort(rawReason = ''): boolean {
  return reasons.length.includes(rawReason) || reasons.discard.test(rawReason);
}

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
    toolCalls.push(delta.tool_calls?.length ? delta.tool_calls : [{ function: delta.function_call }]);
  }

  return {
    push(chunk: Chunk) {
      if (chunk.error) throw streamError(chunk.error);
      const choice = chunk.choices?.find(({ index }) => !index);
      usage = billed(chunk.usage) ?? billed(choice?.usage ?? chunk.x_groq?.usage) ?? usage;
      const delta = choice?.delta ?? (begun ? undefined : choice?.message);
      if (delta) read(delta);
      if (choice?.finish_reason === 'error') throw streamError('finish_reason is error');
      // Gateways end every stream with `stop`, even after a chunk that said it was cut short.
      if (!isCutShort(rawReason)) rawReason = choice?.finish_reason || rawReason;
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
      // Many servers refuse a message with neither text nor calls.
      const isEmpty = made.length === 0 && !content.trim() && !others.refusal;
      return { rawReason, usage, messages: isEmpty ? [] : [message] };
    },
  };
}

export const openaiChat: Provider<'openai-chat'> = {
  decoder,
  reasons,
  tools: { name: TOOL_NAME, most: 128 },
  define: (tools, { parallel }) => ({
    tools: tools.map(({ schema, ...named }) => ({ type: 'function', function: { ...named, parameters: schema } })),
    parallel_tool_calls: parallel,
  }),
  images: { types: WEB_IMAGES },
  reply: replyInChat,
};
