import { ThinkingSplitter } from '../streaming/thinking.js';
import { checkDecodeArguments } from './arguments.js';
import { ToolCalls } from './tool-calls.js';
import { providerFor } from './formats/index.js';
import type { Format } from './wire-types.js';
import type { ContentEvent, DecodeOptions, FinishReason, StreamEvent } from './types.js';

type Source = Iterable<unknown> | AsyncIterable<unknown>;

function finishReason(format: Format, rawReason: string | undefined, calls: ToolCalls): FinishReason {
  const { stop, length } = providerFor(format).reasons;
  if (rawReason === undefined) return 'dropped';
  // Compatible servers say `stop` after calls too.
  if (stop.includes(rawReason)) return calls.all.length > 0 ? 'tool-calls' : 'stop';
  return length.includes(rawReason) ? 'length' : 'other';
}

async function* decode<F extends Format>(
  source: Source,
  { format, thinkTags = true }: DecodeOptions<F>,
): AsyncGenerator<StreamEvent<F>, void> {
  const ready: ContentEvent[] = [];
  const split = (opened: boolean): ThinkingSplitter => new ThinkingSplitter((event) => ready.push(event), opened);
  let splitter = thinkTags ? split(thinkTags === 'opened') : undefined;
  const emit = (event: ContentEvent): void => {
    if ('text' in event && !event.text) return;
    if (event.type === 'text' && splitter) return splitter.write(event.text);
    if (event.type === 'text-cancelled') splitter &&= split(false);
    if (event.type === 'reasoning') splitter?.settle();
    if (event.type === 'call-start') splitter?.interrupt(() => calls.get(event.id).cancel('thinking'));
    ready.push(event);
  };
  const calls = new ToolCalls(emit);
  const decoder = providerFor(format).decoder(calls, emit);
  /** Undefined until there is an event. */
  let recognised: boolean | undefined;

  try {
    for await (const event of source) {
      if (typeof event !== 'object' || event === null || ArrayBuffer.isView(event)) {
        throw new TypeError("decodeStream takes an SDK's parsed events, not text or bytes");
      }
      recognised = decoder.push(event) || recognised === true;
      for (const decoded of ready.splice(0)) yield decoded;
    }
    if (recognised === false) throw new TypeError(`None of the stream's events is in the ${format} format`);
  } catch (error) {
    for (const call of calls.open) call.cancel('dropped');
    yield* ready;
    throw error;
  }

  const ending = decoder.finish();
  splitter?.flush();
  const reason = finishReason(format, ending.rawReason, calls);
  if (reason !== 'stop' && reason !== 'tool-calls') splitter?.cutShort();
  const discarded = reason === 'other' && providerFor(format).reasons.discard.test(ending.rawReason!);
  if (discarded) for (const call of calls.all) call.discard();
  for (const call of calls.open) call.cancel(reason === 'dropped' ? 'dropped' : 'cut-off');
  yield* ready;
  yield { type: 'finish', format, reason, ...ending, ...(discarded && { discarded, messages: [] }) };
}

/** Turns the events of a provider's SDK into text, reasoning and calls. The last event is `finish`. */
export function decodeStream<F extends Format>(
  events: Source,
  options: DecodeOptions<F>,
): AsyncGenerator<StreamEvent<F>, void> {
  providerFor(options?.format);
  checkDecodeArguments(events, options);
  return decode(events, options);
}
