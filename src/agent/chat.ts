// One request to a model, charged to an account as it streams.
import { addAbortListener } from 'node:events';
import { decodeStream, type StreamEvent } from '../providers/index.js';
import type { Cost } from './spending.js';
import type { ChatClient, ChatRequest } from './types.js';

export type ChatEvents = AsyncIterable<StreamEvent<'openai-chat'>>;

const CHARS_PER_TOKEN = 4;

/** The client does not look at the signal while it waits to retry, which a server can make it do for minutes. */
function unlessAborted<Value>(promise: PromiseLike<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    addAbortListener(signal, () => reject(signal.reason));
    promise.then(resolve, reject);
  });
}

/** Tokens are charged by estimate at first, so that an aborted request has a cost, and corrected by the server's count. */
export async function* chat(
  client: ChatClient,
  request: Omit<ChatRequest, 'stream' | 'stream_options'>,
  outerSignal: AbortSignal,
  charge: (cost: Partial<Cost>) => void,
): ChatEvents {
  outerSignal.throwIfAborted();
  // The client never removes its listeners, so each request has a signal of its own.
  const signal = AbortSignal.any([outerSignal]);
  const inputTokens = Math.ceil(
    request.messages.reduce((sum, { content }) => sum + content.length, 0) / CHARS_PER_TOKEN,
  );
  let outputTokens = 0;
  charge({ inputTokens });
  const pending = client.chat.completions.create(
    { ...request, stream: true, stream_options: { include_usage: true } },
    { signal },
  );
  for await (const event of decodeStream(await unlessAborted(pending, signal), { format: 'openai-chat' })) {
    signal.throwIfAborted();
    if (event.type === 'text' || event.type === 'reasoning') {
      const tokens = Math.ceil(event.text.length / CHARS_PER_TOKEN);
      outputTokens += tokens;
      charge({ outputTokens: tokens });
    } else if (event.type === 'finish' && event.usage) {
      charge({
        inputTokens: event.usage.inputTokens - inputTokens,
        outputTokens: event.usage.outputTokens - outputTokens,
      });
    }
    yield event;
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

export async function textOf(events: ChatEvents): Promise<string> {
  let text = '';
  for await (const event of events) {
    if (event.type === 'text') text += event.text;
    if (event.type === 'finish' && event.reason === 'dropped') throw new Error("The model's reply broke off");
  }
  return text;
}
