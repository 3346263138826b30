// The spans as a list of rows, given which of them are folded and which calls the filter lets through.
import type { CallSpan, CellSpan, Span } from '../src/trace/timeline.js';

export interface Row {
  span: Span;
  depth: number;
  /** The cell whose code this row belongs to. A direct call has none. */
  cell: CellSpan | undefined;
}

export type Filter = (call: CallSpan) => boolean;

/** With a filter, a row stays if it or anything below it matches. */
export function listRows(spans: readonly Span[], folded: ReadonlySet<Span>, filter: Filter | undefined): Row[] {
  const list = (siblings: readonly Span[], depth: number, owner?: CellSpan): Row[] =>
    siblings.flatMap((span) => {
      const cell = span.kind === 'cell' ? span : undefined;
      const below = filter || !folded.has(span) ? list(span.children, depth + 1, cell) : [];
      const kept = !filter || below.length > 0 || (span.kind === 'call' && filter(span));
      return kept ? [{ span, depth, cell: cell ?? owner }, ...(folded.has(span) ? [] : below)] : [];
    });
  return list(spans, 0);
}
