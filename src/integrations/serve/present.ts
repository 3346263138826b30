// Results and events as the host gets them. Each value in them is encoded by itself, so one that cannot cross becomes
// text and leaves the rest as it is.
import { toJsonOrText } from '../../common/json.js';
import { formatResult, type CallEvent, type CellEvent, type CellResult, type ReplEvents } from '../../index.js';
import type { Codec } from './codecs.js';
import type { EventName } from './params.js';

/** Arguments are a list even where they cannot cross: it then holds the printed form of them all. */
function presentArguments(args: readonly unknown[], codec: Codec): unknown[] {
  const json = toJsonOrText(args, codec.encode);
  return Array.isArray(json) ? json : [json];
}

export const toBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');

export function fromBase64(text: string | undefined): Uint8Array | undefined {
  return text === undefined ? undefined : Buffer.from(text, 'base64');
}

export function presentResult(result: CellResult, codec: Codec): object {
  const { value, printed, error } = result;
  const writes = error?.writes?.map((write) => ({ ...write, args: presentArguments(write.args, codec) }));
  const text = formatResult(result);
  return {
    ...result,
    value: toJsonOrText(value, codec.encode, printed),
    error: error && { ...error, writes },
    attachments: result.attachments?.map(({ mimeType, data }) => ({ mimeType, data: toBase64(data) })),
    suspended: result.suspended && toBase64(result.suspended),
    text,
    errorText: error && formatResult({ ...result, output: '', value: undefined, attachments: undefined }),
  };
}

export function presentEvent(name: EventName, event: ReplEvents[EventName], codec: Codec): object {
  if (name === 'call' || name === 'progress') {
    const { args, result, data } = event as CallEvent;
    const encoded = (value: unknown): unknown => (value === undefined ? undefined : toJsonOrText(value, codec.encode));
    return { ...event, args: presentArguments(args, codec), result: encoded(result), data: encoded(data) };
  }
  const ofCell = event as CellEvent;
  return ofCell.type === 'finished' ? { ...event, result: presentResult(ofCell.result, codec) } : event;
}
