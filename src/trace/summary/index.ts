// What `sptc trace --summary` says. Times and counts are measured. Every gain is the difference between two replays.
import type { Amounts } from '../../types.js';
import { CHANGES } from '../causes.js';
import { flatten, isCall, isCell, type Item, outline, type Status } from '../outline.js';
import { lengthOf } from '../phases.js';
import type { Trace } from '../timeline.js';
import { type RunEnding, totalsOf } from '../totals.js';
import { gainOf } from './replay.js';
import { type Script, scriptsOf } from './script.js';
import { type TimeSpent, timeSpent } from './time-spent.js';

const CHANGES_SHOWN = 3;
/** Each change costs a replay, so only those that touch the most work are tried. */
const CHANGES_TRIED = 20;
/** A gain below this share of the run is lost in the replay's own error. */
const LEAST_GAIN = 0.01;

export interface Summary {
  title: string;
  ending: RunEnding;
  /** If the run was cut short, it took at least this long. */
  totalMs: number;
  /** These counts include child REPLs. */
  cells: { count: number; failed: number };
  calls: Record<Exclude<Status, 'finished' | 'failed'> | 'count' | 'threw', number>;
  time: TimeSpent;
  reported: Amounts;
  /** How much longer the run would have taken at `off`. */
  savedMs: number;
  /** What wasted calls cost: their tools' time, and what they reported. */
  wasted: { calls: number; toolMs: number; reported: Amounts };
  /** What perfect foresight with no budgets would have saved against `off`, with the tools as they are declared. */
  mostSavedMs: number;
  /** Where cells ran at `off`: what `balanced` would have made of the run. */
  estimate?: { savedMs: number; totalMs: number };
  /** The largest gain first. Each is what that change alone would add, with speculation on. */
  changes: { change: string; gainMs: number }[];
  /** What this trace lacks that the estimates would need. */
  caveats: string[];
}

export function summarize(trace: Trace): Summary {
  const roots = outline(trace.spans);
  const { ending, ms: totalMs, reported, reportedWasted } = totalsOf(trace, roots);
  const items = flatten(roots);
  const [cells, calls] = [items.filter(isCell), items.filter(isCall)];
  const count = (status: Status): number => calls.filter((call) => call.status === status).length;
  const threw = (some: readonly Item[]): number => some.filter((item) => item.threw).length;
  // A child's calls are part of the time of the call that it served.
  const wasted = calls.filter(({ status, thrownAwayWith }) => status === 'wasted' && !thrownAwayWith);

  const scripts = scriptsOf(roots, trace);
  const savedMs = 0 - gainOf(scripts, { level: 'off' });
  const onMs = Math.max(0, gainOf(scripts, { level: 'on' }));
  const wasOff =
    cells.some(({ span }) => span.speculation?.level === 'off') || calls.some(({ span }) => span.reason === 'off');
  const changes = candidates(scripts).map((change) => ({
    change,
    gainMs: gainOf(scripts, { level: 'on', change }) - onMs,
  }));
  if (wasOff) changes.push({ change: CHANGES.turnOn, gainMs: onMs });

  return {
    title: trace.title,
    ending,
    totalMs,
    cells: { count: cells.length, failed: threw(cells) },
    calls: {
      count: calls.length,
      claimed: count('claimed'),
      missed: count('missed'),
      wasted: count('wasted'),
      cancelled: count('cancelled'),
      suspended: count('suspended'),
      unfinished: count('unfinished'),
      threw: threw(calls),
    },
    time: timeSpent(roots, trace, totalMs),
    reported,
    savedMs,
    wasted: {
      calls: count('wasted'),
      toolMs: wasted.reduce((sum, { span }) => sum + lengthOf(span, trace.duration).ms, 0),
      reported: reportedWasted,
    },
    mostSavedMs: savedMs + Math.max(onMs, gainOf(scripts, { level: 'best' })),
    estimate: wasOff ? { savedMs: onMs, totalMs: totalMs - onMs } : undefined,
    changes: changes
      .filter(({ gainMs }) => gainMs > totalMs * LEAST_GAIN)
      .sort((a, b) => b.gainMs - a.gainMs)
      .slice(0, CHANGES_SHOWN),
    caveats: caveatsOf(trace, ending),
  };
}

function caveatsOf({ payloads, version }: Trace, ending: RunEnding): string[] {
  return [
    ending === 'cut short' && 'The trace was cut short, so these figures cover only the part that it recorded.',
    !payloads && 'Without payloads, a call that needs a result looks independent, so gains may be far too high.',
    version === 1 && 'A trace of version 1 does not say which calls were made together, so savings may be too high.',
  ].filter((caveat) => caveat !== false);
}

/** The changes that might gain something, by how much work they touch. */
function candidates(scripts: readonly Script[]): string[] {
  const touched = new Map<string, number>();
  const visit = ({ cell, steps }: Script): void => {
    for (const { call, obstacle, workMs, inner } of steps) {
      const limits = (['concurrency', 'rateLimit'] as const).filter((name) => call.declared?.[name]);
      const changes = [
        obstacle?.change,
        cell?.stats?.burst && CHANGES.stream,
        call.reason === 'off' && CHANGES.budget('maxInFlight'),
        ...limits.map((name) => CHANGES.toolLimit(call.tool, name)),
      ];
      for (const change of changes) if (change) touched.set(change, (touched.get(change) ?? 0) + workMs);
      inner.forEach(visit);
    }
  };
  scripts.forEach(visit);
  return [...touched.keys()].sort((a, b) => touched.get(b)! - touched.get(a)!).slice(0, CHANGES_TRIED);
}
