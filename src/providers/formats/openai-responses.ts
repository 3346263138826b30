// OpenAI's Responses. A message is a list of items, each of which is added, streamed and then stated whole. Compatible
// servers skip any of those steps, so whatever an item's whole form has beyond what streamed counts as one more delta.
import { WEB_IMAGES } from '../images.js';
import { TOOL_NAME } from '../names.js';
import type { ToolCalls, Emit, ToolCall } from '../tool-calls.js';
import { type Decoder, type Provider, streamError } from '../provider.js';
import type { ResponsesItem } from '../wire-types.js';
import type { Usage } from '../types.js';
import { awaitsProgram, replyInResponses } from './openai-replies.js';
import { billed, type OpenaiUsage } from './openai-usage.js';

interface Item {
  type: string;
  id?: string;
  status?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  input?: string;
  summary?: { text?: string }[];
  content?: { text?: string; refusal?: string }[];
}

interface Event {
  type?: string;
  output_index?: number;
  item_id?: string;
  item?: Item;
  delta?: string;
  arguments?: string;
  error?: unknown;
  response?: {
    status?: string;
    output?: Item[];
    error?: unknown;
    incomplete_details?: { reason?: string } | null;
    usage?: OpenaiUsage | null;
  };
}

interface Entry {
  item: Item;
  call?: ToolCall;
  /** Its text or reasoning, as far as that has been emitted. */
  shown: string;
  done: boolean;
}

function toItem({ item, call, shown }: Entry): Item {
  if (call) return { ...item, call_id: call.id, ...(call.freeform ? { input: call.text } : { arguments: call.json }) };
  if (item.type !== 'message' || item.content?.length || !shown) return item;
  // The message was never stated whole.
  const text = { type: 'output_text', text: shown, annotations: [] };
  return { ...item, status: 'incomplete', content: [text] };
}

/** The API refuses a message with no content, and reasoning without the item that followed it. */
function itemsToSend(entries: Entry[]): ResponsesItem[] {
  const items = entries.map(toItem).filter(({ type, content }) => type !== 'message' || content?.length);
  return items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1) as ResponsesItem[];
}

function decoder(calls: ToolCalls, emit: Emit): Decoder<'openai-responses'> {
  const entries: Entry[] = [];
  /** By item id and by output index. */
  const known = new Map<string | number | undefined, Entry>();
  let rawReason: string | undefined;
  let usage: Usage | undefined;

  function add(item: Item, index = entries.length): Entry {
    const freeform = item.type === 'custom_tool_call';
    const call = freeform || item.type === 'function_call' ? calls.start(item.call_id, item.name, freeform) : undefined;
    const entry = { item, call, shown: '', done: false };
    entries.push(entry);
    known.set(index, entry);
    if (item.id) known.set(item.id, entry);
    return entry;
  }

  function show(entry: Entry | undefined, type: 'text' | 'reasoning', text = ''): void {
    if (entry) entry.shown += text;
    emit({ type, text });
  }

  function complete(entry: Entry, item: Item): void {
    if (entry.done) return;
    Object.assign(entry, { item, done: true });
    if (item.status === 'incomplete') entry.call?.cancel('cut-off');
    else entry.call?.close(item.arguments ?? item.input);
    if (item.type !== 'message' && item.type !== 'reasoning') return;
    const parts: NonNullable<Item['content']> = item.summary?.length ? item.summary : (item.content ?? []);
    const text = parts.map((part) => part.text ?? part.refusal).join('');
    show(entry, item.type === 'message' ? 'text' : 'reasoning', text.slice(entry.shown.length));
  }

  function end({ type, response = {} }: Event): void {
    if (response.status === 'failed') throw streamError(response.error ?? 'the response failed');
    // A server may stream only some of the items, so each is matched by its id before its place.
    for (const [index, item] of (response.output ?? []).entries()) {
      const sameCall = entries.find((entry) => item.call_id && entry.call && entry.item.call_id === item.call_id);
      const samePlace = known.get(index)?.item.type === item.type ? known.get(index) : undefined;
      complete(known.get(item.id) ?? samePlace ?? sameCall ?? add(item), item);
    }
    const last = entries.at(-1);
    // Compatible servers end every stream with `response.completed`, and tell the truth only within it.
    const status = [response.status, last?.item.status].find(
      (given) => given === 'incomplete' || given === 'cancelled',
    );
    rawReason = response.incomplete_details?.reason || (status ?? type!.replace('response.', ''));
    if (rawReason !== 'completed' && last?.item.status !== 'completed') last?.call?.cutOff();
    usage = billed(response.usage);
  }

  return {
    push(event: Event) {
      const { type, item, delta } = event;
      const sameId = known.get(event.item_id ?? item?.id);
      const entry = sameId ?? known.get(event.output_index);
      switch (type) {
        case 'response.output_item.added':
          add(item!, event.output_index);
          break;
        case 'response.output_item.done':
          complete(sameId ?? (entry && !entry.done ? entry : add(item!, event.output_index)), item!);
          break;
        case 'response.output_text.delta':
        case 'response.refusal.delta':
          show(entry, 'text', delta);
          break;
        case 'response.reasoning_text.delta':
        case 'response.reasoning_summary_text.delta':
          show(entry, 'reasoning', delta);
          break;
        case 'response.function_call_arguments.delta':
        case 'response.custom_tool_call_input.delta':
          entry?.call?.write(delta ?? '');
          break;
        case 'response.function_call_arguments.done':
          if (event.arguments) entry?.call?.close(event.arguments);
          break;
        case 'response.completed':
        case 'response.incomplete':
          end(event);
          break;
        case 'response.failed':
        case 'error':
          throw streamError(event.response?.error ?? event.error ?? event);
      }
      return type?.startsWith('response.') === true;
    },
    finish: () => ({ rawReason, usage, messages: itemsToSend(entries) }),
  };
}

export const openaiResponses: Provider<'openai-responses'> = {
  decoder,
  reasons: { stop: ['completed'], length: ['max_output_tokens', 'max_tokens'], discard: /filter|cancel/ },
  tools: { name: TOOL_NAME, most: 128 },
  define: (tools, { parallel, freeform, codeTool }) => ({
    tools: tools.map(({ schema, ...named }) =>
      freeform && named.name === codeTool
        ? { type: 'custom', ...named }
        : { type: 'function', ...named, parameters: schema, strict: false },
    ),
    parallel_tool_calls: parallel,
  }),
  images: { types: WEB_IMAGES },
  awaitsProgram,
  reply: replyInResponses,
};
