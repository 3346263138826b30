// Anthropic's Messages. Content comes in numbered blocks, each of which starts, streams and stops.
import { type ToolCalls, type Emit, parseArguments, type ToolCall } from '../tool-calls.js';
import { type Decoder, type Provider, streamError } from '../provider.js';
import type { AnthropicBlock } from '../wire-types.js';

interface Block {
  type: string;
  id?: string;
  name?: string;
  input?: unknown;
  text?: string;
  thinking?: string;
  signature?: string;
  citations?: unknown[] | null;
}

interface Delta extends Partial<Block> {
  partial_json?: string;
  citation?: unknown;
  stop_reason?: string | null;
}

type Counts = Record<string, unknown>;

interface Event {
  type?: string;
  index?: number;
  message?: { content?: Block[]; stop_reason?: string | null; usage?: Counts };
  content_block?: Block;
  delta?: Delta;
  usage?: Counts;
  error?: unknown;
}

interface Entry {
  block: Block;
  call?: ToolCall;
  /** The input of a call that Anthropic runs itself. */
  json: string;
  stopped: boolean;
}

const reasons = {
  stop: ['end_turn', 'stop_sequence', 'tool_use'],
  length: ['max_tokens', 'model_context_window_exceeded'],
};

/** The block to send back. The API refuses empty text, and thinking or a server's call that was cut off. */
function toBlock({ block, call, json, stopped }: Entry): Block | undefined {
  if (call) return { ...block, id: call.id, input: call.input ?? {} };
  if (block.type === 'text') return block.text ? block : undefined;
  if (!stopped && !block.signature) return undefined;
  if (!json) return block;
  const input = parseArguments(json);
  return input && { ...block, input };
}

function decoder(calls: ToolCalls, emit: Emit): Decoder<'anthropic'> {
  const entries: Entry[] = [];
  const byIndex = new Map<number | undefined, Entry>();
  const counts = new Map<string, number>();
  let rawReason: string | undefined;

  function show({ text = '', thinking = '' }: Delta): void {
    emit({ type: 'reasoning', text: thinking });
    emit({ type: 'text', text });
  }

  function start(block: Block): Entry {
    const call = block.type === 'tool_use' ? calls.start(block.id, block.name) : undefined;
    // A call made by code that Anthropic runs arrives whole. Any other starts with `{}` as a placeholder.
    if (Object.keys(block.input ?? {}).length > 0) call?.end(block.input);
    show(block);
    const entry = { block: { ...block }, call, json: '', stopped: false };
    entries.push(entry);
    return entry;
  }

  function extend(entry: Entry, { type, partial_json = '', citation, ...fields }: Delta): void {
    const { block, call } = entry;
    show(fields);
    if (type === 'text_delta') block.text = (block.text ?? '') + fields.text;
    else if (type === 'thinking_delta') block.thinking = (block.thinking ?? '') + fields.thinking;
    else if (type === 'citations_delta') block.citations = [...(block.citations ?? []), citation];
    else if (type !== 'input_json_delta') Object.assign(block, fields);
    else if (call) call.write(partial_json);
    else entry.json += partial_json;
  }

  function stop(entry: Entry): void {
    entry.stopped = true;
    entry.call?.close();
  }

  function note(reason: string | null | undefined, usage: Counts = {}): void {
    rawReason = reason ?? rawReason;
    for (const [name, count] of Object.entries(usage)) if (typeof count === 'number') counts.set(name, count);
  }

  return {
    push({ type, index, message, content_block, delta, usage, error }: Event) {
      const entry = byIndex.get(index);
      if (type === 'message_start') {
        for (const block of message?.content ?? []) stop(start(block));
        note(message?.stop_reason, message?.usage);
      } else if (type === 'content_block_start') byIndex.set(index, start(content_block!));
      else if (type === 'content_block_delta' && entry) extend(entry, delta!);
      else if (type === 'content_block_stop' && entry) stop(entry);
      else if (type === 'message_delta') note(delta?.stop_reason, usage);
      else if (type === 'error') throw streamError(error);
      else return false;
      return true;
    },
    finish() {
      if (rawReason && !reasons.stop.includes(rawReason)) entries.at(-1)?.call?.cutOff();
      const content = entries.flatMap((entry) => toBlock(entry) ?? []) as AnthropicBlock[];
      const count = (name: string): number => counts.get(`${name}_tokens`) ?? 0;
      const inputTokens = count('input') + count('cache_read_input') + count('cache_creation_input');
      return {
        rawReason,
        usage: counts.size > 0 ? { inputTokens, outputTokens: count('output') } : undefined,
        messages: content.length > 0 ? [{ role: 'assistant', content }] : [],
      };
    },
  };
}

export const anthropic: Provider<'anthropic'> = {
  decoder,
  reasons,
  define: (tools, { parallel }) => ({
    tools: tools.map(({ schema, ...named }) => ({ ...named, input_schema: schema, eager_input_streaming: true })),
    tool_choice: { type: 'auto', disable_parallel_tool_use: !parallel },
  }),
  reply(_said, results, text) {
    const content = results.map((result): AnthropicBlock => ({
      type: 'tool_result',
      tool_use_id: result.id,
      content: result.text,
      ...(!result.ok && { is_error: true }),
    }));
    return [{ role: 'user', content: text ? [...content, { type: 'text', text }] : content }];
  },
};
