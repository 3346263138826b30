// A span's `outcome` says which event ended it. The outline says what that came to for the program, which also depends
// on the span's error and on the calls above it: a claimed call is thrown away with a child agent that nobody claims.
import { isCancellation } from './format.js';
import type { CallSpan, CellSpan, Span } from './timeline.js';

export type Status = 'finished' | 'failed' | 'claimed' | 'missed' | 'wasted' | 'cancelled' | 'suspended' | 'unfinished';

export interface Item<Of extends Span = Span> {
  span: Of;
  /** Only a cell is `finished` or `failed`, and only a call is `claimed` or `missed`. */
  status: Status;
  /** It ended with an error that is neither a cancellation nor a suspension. */
  threw: boolean;
  /** How many of the cells and calls below it threw. */
  failuresBelow: number;
  /** The early call above it that was never claimed. */
  thrownAwayWith?: CallSpan;
  /** `Cell 2`, or a tool's name. Where its siblings come from several REPLs, that begins with its own. */
  name: string;
  parent?: Item;
  children: Item[];
}

export function outline(spans: readonly Span[], parent?: Item): Item[] {
  const severalRepls = spans.some(({ repl }) => repl !== spans[0]!.repl);
  const thrownAwayWith = parent && (parent.thrownAwayWith ?? unclaimedLaunch(parent));
  return spans.map((span) => {
    const own = span.kind === 'cell' ? cellStatus(span) : callStatus(span);
    const item: Item = {
      span,
      status: thrownAwayWith ? 'wasted' : own,
      threw: span.error !== undefined && !isCancellation(span.error) && own !== 'suspended',
      failuresBelow: 0,
      thrownAwayWith,
      name: `${severalRepls ? `REPL ${span.repl} · ` : ''}${span.kind === 'cell' ? `Cell ${span.number}` : span.tool}`,
      parent,
      children: [],
    };
    item.children = outline(span.children, item);
    for (const child of item.children) item.failuresBelow += child.failuresBelow + Number(child.threw);
    return item;
  });
}

/** The items and all below them, each before its children. */
export function flatten(items: readonly Item[]): Item[] {
  return items.flatMap((item) => [item, ...flatten(item.children)]);
}

export function isCall(item: Item): item is Item<CallSpan> {
  return item.span.kind === 'call';
}

export function isCell(item: Item): item is Item<CellSpan> {
  return item.span.kind === 'cell';
}

function unclaimedLaunch({ span, status }: Item): CallSpan | undefined {
  if (span.kind === 'cell' || status === 'cancelled') return undefined;
  return span.outcome === 'wasted' || span.times.requested === undefined ? span : undefined;
}

function cellStatus({ times, error }: CellSpan): Status {
  if (times.finished === undefined) return 'unfinished';
  if (!error) return 'finished';
  if (error.name === 'SuspendedError') return 'suspended';
  return isCancellation(error) ? 'cancelled' : 'failed';
}

function callStatus({ outcome, reason, cause, error, times }: CallSpan): Status {
  if (cause?.kind === 'authorize' && cause.name === 'suspend') return 'suspended';
  const stopped = outcome === 'wasted' ? reason === 'aborted' : error && isCancellation(error);
  return stopped && times.requested !== undefined ? 'cancelled' : outcome;
}
