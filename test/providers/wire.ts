// Writes one model message as each provider would stream it.
import { decodeStream } from '../../src/providers/index.js';

export const FORMATS = ['openai-chat', 'openai-responses', 'anthropic', 'gemini'] as const;
export const SIGNATURE = 'c2lnbmVk';

/** A call's `json` overrides its `input`. One that is `cut` stops halfway, and so does the message. */
export type Part =
  | { text: string }
  | { reasoning: string }
  | { id: string; name: string; input?: object; json?: string; freeform?: string; cut?: boolean };

export function split(text: string, size: number) {
  return Array.from({ length: Math.ceil(text.length / size) }, (_, at) => text.slice(at * size, (at + 1) * size));
}

const upTo = (part, text) => (part.cut ? text.slice(0, -3) : text);
const inputText = (part) => upTo(part, part.freeform ?? part.json ?? JSON.stringify(part.input ?? {}));

function* chat(parts, size, cut) {
  const chunk = (delta, finish_reason = null) => ({ id: 'c', choices: [{ index: 0, delta, finish_reason }] });
  yield chunk({ role: 'assistant' });
  let index = 0;
  for (const part of parts) {
    for (const content of split(part.text ?? '', size)) yield chunk({ content });
    for (const text of split(part.reasoning ?? '', size)) {
      yield chunk({ reasoning: text, reasoning_details: [{ type: 'reasoning.text', index: 0, text }] });
    }
    if (part.reasoning)
      yield chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, signature: SIGNATURE }] });
    if (!part.id) continue;
    yield chunk({ tool_calls: [{ index, id: part.id, type: 'function', function: { name: part.name } }] });
    for (const text of split(inputText(part), size)) {
      yield chunk({ tool_calls: [{ index, function: { arguments: text } }] });
    }
    index++;
  }
  yield chunk({}, cut ? 'length' : index > 0 ? 'tool_calls' : 'stop');
  yield { id: 'c', choices: [], usage: { prompt_tokens: 12, completion_tokens: 7 } };
}

function responsesItem(part, id, text) {
  if (part.text) {
    return { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] };
  }
  if (part.reasoning) {
    return { type: 'reasoning', id, summary: [{ type: 'summary_text', text }], encrypted_content: SIGNATURE };
  }
  const call = { id, call_id: part.id, name: part.name };
  if (part.freeform) return { type: 'custom_tool_call', ...call, input: text };
  return { type: 'function_call', ...call, arguments: text };
}

function* responses(parts, size, cut) {
  const deltas = {
    message: 'output_text',
    reasoning: 'reasoning_summary_text',
    function_call: 'function_call_arguments',
    custom_tool_call: 'custom_tool_call_input',
  };
  const output = [];
  yield { type: 'response.created', response: { output: [] } };
  for (const [output_index, part] of parts.entries()) {
    const text = part.text ?? part.reasoning ?? inputText(part);
    const item = {
      ...responsesItem(part, `item_${output_index}`, text),
      status: part.cut ? 'incomplete' : 'completed',
    };
    yield { type: 'response.output_item.added', output_index, item: responsesItem(part, item.id, '') };
    const place = { output_index, item_id: item.id, content_index: 0, summary_index: 0 };
    for (const delta of split(text, size)) yield { type: `response.${deltas[item.type]}.delta`, ...place, delta };
    yield { type: 'response.output_item.done', output_index, item };
    output.push(item);
  }
  const incomplete_details = cut ? { reason: 'max_output_tokens' } : null;
  const response = { output, incomplete_details, usage: { input_tokens: 12, output_tokens: 7 } };
  yield { type: cut ? 'response.incomplete' : 'response.completed', response };
}

function* anthropic(parts, size, cut) {
  const usage = { input_tokens: 2, cache_read_input_tokens: 10, output_tokens: 1 };
  yield { type: 'message_start', message: { role: 'assistant', content: [], stop_reason: null, usage } };
  for (const [index, part] of parts.entries()) {
    const [content_block, type, field] = part.text
      ? [{ type: 'text', text: '' }, 'text_delta', 'text']
      : part.reasoning
        ? [{ type: 'thinking', thinking: '', signature: '' }, 'thinking_delta', 'thinking']
        : [{ type: 'tool_use', id: part.id, name: part.name, input: {} }, 'input_json_delta', 'partial_json'];
    const more = (delta) => ({ type: 'content_block_delta', index, delta });
    yield { type: 'content_block_start', index, content_block };
    for (const text of split(part.text ?? part.reasoning ?? inputText(part), size)) yield more({ type, [field]: text });
    if (part.reasoning) yield more({ type: 'signature_delta', signature: SIGNATURE });
    if (!part.cut) yield { type: 'content_block_stop', index };
  }
  const stop_reason = cut ? 'max_tokens' : parts.some(({ id }) => id) ? 'tool_use' : 'end_turn';
  yield { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 7 } };
  yield { type: 'message_stop' };
}

/** Takes only inputs whose values are strings. */
function* gemini(parts, size, cut) {
  const chunk = (part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] });
  let signature = {};
  for (const part of parts) {
    for (const text of split(part.text ?? '', size)) yield chunk({ text });
    for (const text of split(part.reasoning ?? '', size)) yield chunk({ text, thought: true });
    if (part.reasoning) signature = { thoughtSignature: SIGNATURE };
    if (!part.id) continue;
    yield chunk({ functionCall: { id: part.id, name: part.name, willContinue: true }, ...signature });
    signature = {};
    for (const [key, value] of Object.entries(part.input ?? {})) {
      for (const stringValue of split(upTo(part, value), size)) {
        const partialArgs = [{ jsonPath: `$.${key}`, stringValue, willContinue: true }];
        yield chunk({ functionCall: { partialArgs, willContinue: true } });
      }
    }
    if (!part.cut) yield chunk({ functionCall: {} });
  }
  yield {
    candidates: [{ content: { role: 'model', parts: [{ text: '' }] }, finishReason: cut ? 'MAX_TOKENS' : 'STOP' }],
    usageMetadata: { promptTokenCount: 12, candidatesTokenCount: 4, thoughtsTokenCount: 3 },
  };
}

export function encode(format, parts: Part[], { size = 4, cut = parts.some((part) => 'cut' in part) } = {}) {
  return [...{ 'openai-chat': chat, 'openai-responses': responses, anthropic, gemini }[format](parts, size, cut)];
}

/** Where the events that end the message begin. */
export function endOf(format, events) {
  const two = format === 'openai-chat' || format === 'anthropic' || events.at(-2)?.item?.status === 'incomplete';
  return events.length - (two ? 2 : 1);
}

export async function decodeAll(format, events) {
  const decoded = [];
  for await (const event of decodeStream(events, { format })) decoded.push(event);
  return decoded;
}
