// Google's Gemini. A call comes whole in one part or, on Vertex AI, as a run of parts that carry decoded values.
import type { ToolCalls, Emit, ToolCall } from '../tool-calls.js';
import { type Decoder, type Provider, streamError } from '../provider.js';
import type { GeminiPart } from '../wire-types.js';
import type { Usage } from '../types.js';
import { reply } from './gemini-reply.js';
import { forGemini } from './gemini-schema.js';
import { parsePath, update } from './json-path.js';

interface PartialArg {
  jsonPath?: string;
  stringValue?: string;
  numberValue?: number;
  boolValue?: boolean;
  nullValue?: unknown;
}

type FunctionCall = GeminiPart['functionCall'] & { partialArgs?: PartialArg[]; willContinue?: boolean };

type Counts = { [Part in 'prompt' | 'toolUsePrompt' | 'candidates' | 'thoughts' as `${Part}TokenCount`]?: number };

interface Response {
  candidates?: { index?: number; content?: { parts?: GeminiPart[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: Counts;
  error?: unknown;
}

interface Entry {
  call: ToolCall;
  /** Gemini's own id. One that was made up must not go back to it. */
  id: string | undefined;
  part: GeminiPart;
  args: Record<string, unknown>;
}

function addArgument({ call, args }: Entry, partial: PartialArg): void {
  const { jsonPath = '', stringValue } = partial;
  const scalar = 'nullValue' in partial ? null : undefined;
  const value = stringValue ?? partial.numberValue ?? partial.boolValue ?? scalar;
  if (value === undefined) return;
  try {
    const path = parsePath(jsonPath);
    update(args, path, (old) => (typeof old === 'string' && stringValue !== undefined ? old + stringValue : value));
    call.writeAt(path, stringValue ?? '');
  } catch {
    call.cancel('invalid-json');
  }
}

/** Text with nothing attached, which may be joined to more of its kind. A signature must stay on its own part. */
function isPlain(part: GeminiPart): boolean {
  return part.text !== undefined && Object.keys(part).every((key) => key === 'text' || key === 'thought');
}

/** The API refuses a message that has only thoughts, signatures and empty text. */
function saysSomething(part: GeminiPart): boolean {
  return !part.thought && Object.entries(part).some(([key, value]) => value && key !== 'thoughtSignature');
}

function billed(counts: Counts): Usage | undefined {
  const inputTokens = (counts.promptTokenCount ?? 0) + (counts.toolUsePromptTokenCount ?? 0);
  const outputTokens = (counts.candidatesTokenCount ?? 0) + (counts.thoughtsTokenCount ?? 0);
  return inputTokens + outputTokens > 0 ? { inputTokens, outputTokens } : undefined;
}

function decoder(calls: ToolCalls, emit: Emit): Decoder<'gemini'> {
  const parts: GeminiPart[] = [];
  const entries: Entry[] = [];
  /** The calls that have more parts to come, oldest first. */
  const streaming = new Set<Entry>();
  let rawReason: string | undefined;
  const counts: Counts = {};

  function entryFor({ id, name, partialArgs }: FunctionCall): Entry | undefined {
    const known = [...streaming].findLast((entry) => !id || entry.id === id);
    if (!name || (known && (id || (partialArgs && name === known.call.name)))) return known;
    const entry = { call: calls.start(id, name), id, part: {}, args: {} };
    parts.push(entry.part);
    entries.push(entry);
    streaming.add(entry);
    return entry;
  }

  function addCall(piece: FunctionCall, attached: GeminiPart): void {
    const entry = entryFor(piece);
    if (!entry) return;
    Object.assign(entry.part, attached);
    if (piece.args) entry.args = { ...entry.args, ...structuredClone(piece.args) };
    for (const partial of piece.partialArgs ?? []) addArgument(entry, partial);
    if (piece.willContinue) return;
    streaming.delete(entry);
    // The part that closes a streamed call proves nothing when it comes with the news that the model was stopped.
    if (piece.name || (rawReason ?? 'STOP') === 'STOP') entry.call.end(entry.args);
  }

  function addPart({ functionCall, ...part }: GeminiPart): void {
    if (functionCall) return addCall(functionCall, part);
    emit({ type: part.thought ? 'reasoning' : 'text', text: part.text ?? '' });
    const last = parts.at(-1);
    if (Object.keys(part).every((key) => key === 'thought')) return;
    if (!isPlain(part)) parts.push(part);
    else if (last && isPlain(last) && !last.thought === !part.thought) last.text! += part.text;
    else if (part.text) parts.push(part);
  }

  return {
    push({ candidates, promptFeedback, usageMetadata, error }: Response) {
      if (error) throw streamError(error);
      Object.assign(counts, usageMetadata);
      const candidate = candidates?.find(({ index }) => !index);
      rawReason = candidate?.finishReason ?? promptFeedback?.blockReason ?? rawReason;
      for (const part of candidate?.content?.parts ?? []) addPart(part);
      return candidates !== undefined || promptFeedback !== undefined;
    },
    finish() {
      for (const { call, id, part } of entries) {
        part.functionCall = { ...(id && { id }), name: call.name, args: (call.input ?? {}) as Entry['args'] };
      }
      return {
        rawReason,
        usage: billed(counts),
        messages: entries.length > 0 || parts.some(saysSomething) ? [{ role: 'model', parts }] : [],
      };
    },
  };
}

export const gemini: Provider<'gemini'> = {
  decoder,
  // Every other reason is a filter's, or says that the calls are not valid.
  reasons: { stop: ['STOP'], length: ['MAX_TOKENS', 'CONTINUATION'], discard: /^(?!FINISH_REASON_UNSPECIFIED)/ },
  tools: { name: /^[A-Za-z_][\w-]{0,63}$/, most: 512 },
  adapt: forGemini,
  define: (tools, { vertex }) => ({
    tools: [
      { functionDeclarations: tools.map(({ schema, ...named }) => ({ ...named, parametersJsonSchema: schema })) },
    ],
    ...(vertex && { toolConfig: { functionCallingConfig: { streamFunctionCallArguments: true } } }),
  }),
  images: { types: ['image/png', 'image/jpeg', 'image/webp', 'image/heic', 'image/heif'] },
  reply,
};
