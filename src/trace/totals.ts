// What a whole run came to. The page's heading and the summary both say this, so that they cannot disagree.
import type { Amounts } from '../types.js';
import { flatten, isCall, isCell, type Item } from './outline.js';
import type { Span, Trace } from './timeline.js';

/** From the best to the worst. */
const ENDINGS = ['finished', 'suspended', 'cancelled', 'failed', 'cut short'] as const;

export type RunEnding = (typeof ENDINGS)[number];

export interface Totals {
  /** The worst of how its REPLs' last cells ended, or `cut short` if the trace ends before they do. */
  ending: RunEnding;
  /** From the first cell or call to the last result. An early call that is dropped after that adds nothing. */
  ms: number;
  /** The failures and cancellations that the program met. Two runs that differ in these did different work. */
  setbacks: number;
  reported: Amounts;
  /** The part of `reported` that went on wasted calls. */
  reportedWasted: Amounts;
}

export function totalsOf(trace: Trace, roots: readonly Item[]): Totals {
  const all = flatten(roots);
  const wanted = roots.filter(wasWanted).toSorted((a, b) => endOf(a.span, trace) - endOf(b.span, trace));
  const lastOfEach = new Map(wanted.map((item) => [item.span.repl, endingOf(item)]));
  const endings = new Set(lastOfEach.values()).add('finished');
  if (trace.interrupted || wanted.some(({ status }) => status === 'unfinished')) endings.add('cut short');
  const ending = ENDINGS.findLast((name) => endings.has(name))!;
  const last = wanted.at(-1);
  const met = flatten(wanted).filter(({ status }) => status !== 'wasted');
  return {
    ending,
    ms: ending === 'cut short' || !last ? trace.duration : endOf(last.span, trace),
    setbacks: met.filter((item) => item.threw || (isCell(item) && item.status === 'cancelled')).length,
    reported: sumReported(all),
    reportedWasted: sumReported(all.filter(({ status }) => status === 'wasted')),
  };
}

export function beginningOf(span: Span): number {
  return Math.min(...Object.values(span.times));
}

export function endOf(span: Span, { duration }: Pick<Trace, 'duration'>): number {
  if (span.kind === 'cell') return span.times.finished ?? duration;
  return span.times.claimed ?? span.times.ran ?? span.times.wasted ?? duration;
}

/** Sums of fractions are rounded, so that 0.1 and 0.2 make 0.3. */
export function amountsText(amounts: Amounts = {}): string {
  return Object.entries(amounts)
    .map(([name, amount]) => `${amount.toLocaleString('en', { maximumSignificantDigits: 12 })} ${name}`)
    .join(', ');
}

/** A host may open a cell that gets no code, or a direct call that it never makes. Neither says how the run went. */
function wasWanted({ span, status }: Item): boolean {
  if (span.kind === 'call') return span.times.requested !== undefined && status !== 'wasted';
  return span.streamed !== '' || span.times.ended !== undefined || span.times.started !== undefined;
}

function endingOf({ span, status, threw }: Item): RunEnding {
  if (threw) return 'failed';
  if (status === 'cancelled') return status;
  const resumed = span.children.some((child) => child.kind === 'call' && child.resumed);
  return status === 'suspended' && !resumed ? status : 'finished';
}

function sumReported(items: readonly Item[]): Amounts {
  const sums = new Map<string, number>();
  for (const { span } of items.filter(isCall))
    for (const [name, amount] of Object.entries(span.reported ?? {})) sums.set(name, (sums.get(name) ?? 0) + amount);
  return Object.fromEntries(sums);
}
