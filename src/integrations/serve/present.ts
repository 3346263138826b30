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

export function presentResult(result: CellResult, codec: Codec): object {
  const { value, printed, error } = result;
  const writes = error?.writes?.map((write) => ({ ...write, args: presentArguments(write.args, codec) }));
  const text = formatResult(result);
  return {
    ...result,
    value: toJsonOrText(value, codec.encode, printed),
    error: error && { ...error, writes },
    suspended: result.suspended && Buffer.from(result.suspended).toString('base64'),
    text,
  };
}

export function presentEvent(name: EventName, event: ReplEvents[EventName], codec: Codec): object {
  if (name === 'call') {
    const { args, result } = event as CallEvent;
    const encoded = result === undefined ? undefined : toJsonOrText(result, codec.encode);
    return { ...event, args: presentArguments(args, codec), result: encoded };
  }
  const ofCell = event as CellEvent;
  return ofCell.type === 'finished' ? { ...event, result: presentResult(ofCell.result, codec) } : event;
}
