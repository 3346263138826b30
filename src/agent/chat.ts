// One request to a model, charged to an account as it streams.
import { addAbortListener } from 'node:events';
import { decodeStream, type StreamEvent, type Usage } from '../providers/index.js';
import { type Message, sizeOf, wellFormed } from './messages.js';
import type { AskOptions, ChatClient } from './types.js';

export type ChatEvents = AsyncIterable<StreamEvent<'openai-chat'>>;

interface Chat extends Pick<AskOptions, 'model' | 'temperature' | 'thinkTags'> {
  messages: Message[];
  signal: AbortSignal;
  /** Gets each change in the request's cost, which may be negative. */
  charge(change: Usage): void;
}

const CHARS_PER_TOKEN = 4;

const estimate = (chars: number): number => Math.ceil(chars / CHARS_PER_TOKEN);

/** The client does not look at the signal while it waits to retry, which a server can make it do for minutes. */
function unlessAborted<Value>(promise: PromiseLike<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    addAbortListener(signal, () => reject(signal.reason));
    promise.then(resolve, reject);
  });
}

/**
 * Tokens are charged by estimate at first, so that an aborted request has a cost, and corrected by the server's count.
 * A request that fails before the model has said anything is not billed, so its estimate is taken back.
 */
export async function* chat(
  client: ChatClient,
  { signal: outerSignal, thinkTags, charge, ...request }: Chat,
): ChatEvents {
  outerSignal.throwIfAborted();
  // The client never removes its listeners, so each request has a signal of its own.
  const signal = AbortSignal.any([outerSignal]);
  let charged: Usage = { inputTokens: 0, outputTokens: 0 };
  function settle({ inputTokens = charged.inputTokens, outputTokens = charged.outputTokens }: Partial<Usage>): void {
    const before = charged;
    charged = { inputTokens, outputTokens };
    charge({ inputTokens: inputTokens - before.inputTokens, outputTokens: outputTokens - before.outputTokens });
  }

  settle({ inputTokens: estimate(sizeOf(request.messages)) });
  try {
    const pending = client.chat.completions.create(
      { ...request, messages: request.messages.map(wellFormed), stream: true, stream_options: { include_usage: true } },
      { signal },
    );
    const chunks = await unlessAborted(pending, signal);
    for await (const event of decodeStream(chunks, { format: 'openai-chat', thinkTags })) {
      signal.throwIfAborted();
      if ('text' in event) settle({ outputTokens: charged.outputTokens + estimate(event.text.length) });
      // The same text comes again, as reasoning.
      else if (event.type === 'text-cancelled') settle({ outputTokens: 0 });
      else if (event.type === 'finish' && event.usage) settle(event.usage);
      yield event;
    }
  } catch (error) {
    if (!signal.aborted && charged.outputTokens === 0) settle({ inputTokens: 0 });
    throw error;
  }
}

/** Sends the request now, and not when its first event is asked for. */
export function sentAtOnce(events: ChatEvents): ChatEvents {
  const iterator = events[Symbol.asyncIterator]();
  const first = iterator.next();
  // Whoever reads the events gets the failure.
  first.catch(() => {});
  return (async function* () {
    const { done, value } = await first;
    if (done) return;
    yield value;
    yield* { [Symbol.asyncIterator]: () => iterator };
  })();
}

/** A reply's text, without its thinking. Throws unless the model finished it. */
export async function textOf(events: ChatEvents): Promise<string> {
  let text = '';
  let thought = false;
  for await (const event of events) {
    if (event.type === 'text') text += event.text;
    if (event.type === 'text-cancelled') text = '';
    if (event.type === 'reasoning') thought = true;
    if (event.type !== 'finish') continue;
    if (event.reason === 'dropped') throw new Error("The model's reply broke off");
    if (event.reason === 'length')
      throw new Error("The model's reply was cut short by its length limit. Ask for less.");
    if (event.reason !== 'stop') throw new Error(`The model's reply was cut short (${event.rawReason})`);
  }
  if (thought && !text.trim()) throw new Error("The model's reply had thinking and nothing else");
  return text;
}
