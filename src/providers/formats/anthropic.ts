// Anthropic's Messages. Content comes in numbered blocks, each of which starts, streams and stops.
import { ANTHROPIC_IMAGES } from '../images.js';
import { TOOL_NAME } from '../names.js';
import { withAliases } from '../parameters.js';
import { type Decoder, type Provider, streamError } from '../provider.js';
import type { Emit, ToolCalls } from '../tool-calls.js';
import type { AnthropicBlock } from '../wire-types.js';
import { type Block, blocksToSend, type Entry } from './anthropic-blocks.js';
import { awaitsProgram, reply } from './anthropic-reply.js';
import { billed, type Counts } from './anthropic-usage.js';

interface Status {
  stop_reason?: string | null;
  container?: { id?: string } | null;
}

interface Delta extends Partial<Block>, Status {
  partial_json?: string;
  citation?: unknown;
}

interface Event {
  type?: string;
  index?: number;
  message?: Status & { content?: Block[]; usage?: Counts };
  incomplete?: boolean;
  content_block?: Block;
  delta?: Delta;
  usage?: Counts;
  error?: unknown;
}

const reasons = {
  stop: ['end_turn', 'stop_sequence', 'tool_use'],
  length: ['max_tokens', 'model_context_window_exceeded'],
  discard: /^(refusal|schema_enforcement_failed)$/,
};

function decoder(calls: ToolCalls, emit: Emit): Decoder<'anthropic'> {
  let entries: Entry[] = [];
  const byIndex = new Map<number | undefined, Entry>();
  const counts: Counts = {};
  let container: string | undefined;
  let rawReason: string | undefined;

  function show({ text = '', thinking = '' }: Delta): void {
    emit({ type: 'reasoning', text: thinking });
    emit({ type: 'text', text });
  }

  function start(block: Block): Entry {
    // Another model takes over, and the calls of the one that declined are not to be run.
    if (block.type === 'fallback') for (const made of calls.all) made.discard();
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

  /** The block is no part of the message. Text has been passed on already, so the text that stands is given anew. */
  function takeBack(entry: Entry): void {
    entries = entries.filter((other) => other !== entry);
    entry.call?.discard();
    if (!entry.block.text) return;
    emit({ type: 'text-cancelled' });
    for (const { block } of entries) show({ text: block.text });
  }

  function note(status: Status | undefined, usage: Counts | null | undefined): void {
    rawReason = status?.stop_reason ?? rawReason;
    container = status?.container?.id ?? container;
    for (const [name, count] of Object.entries(usage ?? {})) if (count !== null) counts[name] = count;
  }

  return {
    push({ type, index, message, content_block, delta, incomplete, usage, error }: Event) {
      const entry = byIndex.get(index);
      if (type === 'message_start') {
        for (const block of message?.content ?? []) stop(start(block));
        note(message, message?.usage);
      } else if (type === 'content_block_start') byIndex.set(index, start(content_block!));
      else if (type === 'content_block_delta' && entry) extend(entry, delta!);
      else if (type === 'content_block_stop' && entry) (incomplete ? takeBack : stop)(entry);
      else if (type === 'message_delta') note(delta, usage);
      else if (type === 'error') throw streamError(error);
      else return false;
      return true;
    },
    finish() {
      if (rawReason && !reasons.stop.includes(rawReason)) entries.at(-1)?.call?.cutOff();
      const content = blocksToSend(entries, rawReason) as AnthropicBlock[];
      return {
        rawReason,
        usage: billed(counts),
        ...(container && { container }),
        messages: content.length > 0 ? [{ role: 'assistant', content }] : [],
      };
    },
  };
}

export const anthropic: Provider<'anthropic'> = {
  decoder,
  reasons,
  tools: { name: TOOL_NAME, most: Infinity },
  adapt: (schema) => withAliases(schema, /^[\w.-]{1,64}$/),
  define: (tools, { parallel }) => ({
    tools: tools.map(({ schema, ...named }) => ({ ...named, input_schema: schema, eager_input_streaming: true })),
    tool_choice: { type: 'auto', disable_parallel_tool_use: !parallel },
  }),
  images: ANTHROPIC_IMAGES,
  awaitsProgram,
  reply,
};
