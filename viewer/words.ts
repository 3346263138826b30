// What a row says. The filter searches the same words, so that whatever a row shows can be found.
import { explain } from '../src/trace/causes.js';
import type { RecordedFailure } from '../src/trace/format.js';
import type { Item } from '../src/trace/outline.js';
import { formatDuration, lengthOf } from '../src/trace/phases.js';
import type { Trace } from '../src/trace/timeline.js';

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** A time that the end of the trace cut off is `open`. */
export function timeText(ms: number, open: boolean): string {
  return `${open ? 'at least ' : ''}${formatDuration(ms)}`;
}

export function lengthText({ span }: Item, trace: Trace): string {
  const { ms, open } = lengthOf(span, trace.duration);
  return timeText(ms, open);
}

export function failureText({ name, message, line }: RecordedFailure): string {
  return `${name}${message ? `: ${message}` : ''}${line ? ` (line ${line})` : ''}`;
}

/** The few words that follow a row's status. */
export function noteOf({ span, status, threw, thrownAwayWith }: Item): string | undefined {
  if (thrownAwayWith) return 'thrown away';
  if (span.kind === 'cell') return threw ? span.error!.name : undefined;
  if (status === 'unfinished') return span.progress?.latest.at(-1)?.[1];
  if (status === 'suspended') return span.resumed ? 'and resumed' : undefined;
  return status === 'cancelled' ? undefined : explain(span)?.brief;
}

/** A row's words, and those of its details, in lower case. */
export function searchText(item: Item, trace: Trace): string {
  const { span, name, status, threw } = item;
  const own =
    span.kind === 'cell'
      ? [span.language, span.output, span.value]
      : [
          span.line && `L${span.line}`,
          `${span.tool}(${span.args ?? ''})`,
          span.result,
          span.reason,
          span.cause?.kind,
          explain(span)?.why,
          ...(span.progress?.latest.map(([, data]) => data) ?? []),
        ];
  const ending = `${threw && span.kind === 'call' ? 'threw ' : ''}${status} ${noteOf(item) ?? ''}`;
  const error = span.error && [failureText(span.error), span.error.traceback];
  return [name, lengthText(item, trace), ending, ...own, ...(error ?? [])].join('\n').toLowerCase();
}
