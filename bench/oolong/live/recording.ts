// A recording is a JSON Lines file with a line for each finished run: its result, and every reply with its timings.
import { createHash } from 'node:crypto';
import type { ChatCompletionChunk } from 'openai/resources';
import { z } from 'zod';
import type { ChatClient } from '../../../src/agent/index.js';
import { LANGUAGE_NAMES } from '../../../src/languages/index.js';
import { parseJson, readLines } from '../files.js';
import { LEVELS } from '../run.js';
import type { ChatRequest } from '../../../test/support/model-server.js';

export const VERSION = 1;

/** Times are milliseconds since the request. */
const Exchange = z.object({
  key: z.string(),
  deltas: z.array(z.tuple([z.number(), z.string()])),
  endMs: z.number(),
  reason: z.string().optional(),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).optional(),
  error: z.string().optional(),
});
export type Exchange = z.infer<typeof Exchange>;

const count = z.number();
const Recorded = z.object({
  version: z.literal(VERSION),
  run: z.object({
    scenario: z.string(),
    style: z.string(),
    level: z.enum(LEVELS),
    task: z.string(),
    repeat: z.number(),
    language: z.enum(LANGUAGE_NAMES).optional(),
    wallMs: z.number(),
    score: z.number(),
    stats: z.object({
      turns: count,
      calls: count,
      inputTokens: count,
      outputTokens: count,
      wastedCalls: count,
      wastedTokens: count,
    }),
    error: z.string().optional(),
  }),
  exchanges: z.array(Exchange),
});
export type Recorded = z.infer<typeof Recorded>;

export const readRecording = (file: string): Recorded[] => readLines(file, (line) => parseJson(Recorded, line));

/** A turn is known by its agent's question and its number, since a cell may print something else the second time. */
export function keyOf({ messages }: ChatRequest): string {
  const question = messages.find(({ role }) => role === 'user')?.content;
  return createHash('sha256').update(`${messages.length} ${question}`).digest('base64url').slice(0, 16);
}

/** A client that adds each request to `exchanges`, in the order in which they start. An aborted one is taken out. */
export function recordingClient(client: ChatClient, exchanges: Set<Exchange>): ChatClient {
  const create: ChatClient['chat']['completions']['create'] = async (request, options) => {
    const start = performance.now();
    const elapsed = (): number => Math.round(performance.now() - start);
    const exchange: Exchange = { key: keyOf(request), deltas: [], endMs: 0 };
    exchanges.add(exchange);
    async function* read(): AsyncIterable<unknown> {
      try {
        for await (const chunk of await client.chat.completions.create(request, options)) {
          const { choices, usage } = chunk as Partial<ChatCompletionChunk>;
          const [choice] = choices ?? [];
          if (choice?.delta?.content) exchange.deltas.push([elapsed(), choice.delta.content]);
          if (choice?.finish_reason) exchange.reason = choice.finish_reason;
          if (usage)
            exchange.usage = { prompt_tokens: usage.prompt_tokens, completion_tokens: usage.completion_tokens };
          yield chunk;
        }
      } catch (error) {
        exchange.error = (error as Error).message;
        throw error;
      } finally {
        exchange.endMs = elapsed();
        if (options.signal.aborted && !exchange.reason) exchanges.delete(exchange);
      }
    }
    return read();
  };
  return { chat: { completions: { create } } };
}
