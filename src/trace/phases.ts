// How a span's time divides into the stretches that a timeline draws, in the terminal and on the page alike.
import type { CallSpan, CellSpan, Span } from './timeline.js';

export const PHASES = {
  writing: 'code streaming',
  running: 'cell running',
  early: 'running early',
  ready: 'ready',
  queued: 'queued',
  waiting: 'program waiting',
  wasted: 'wasted',
} as const;

export type PhaseName = keyof typeof PHASES;

export interface Phase {
  name: PhaseName;
  from: number;
  to: number;
  /** It had not ended, so it lasted at least this long. */
  open: boolean;
}

/** A phase that never began has no `from`, and one that has not ended has no `to`. */
type Bounds = [name: PhaseName, from: number | undefined, to: number | undefined];

/** The phases of `span` in order. Those that have not ended last until `now`. */
export function phasesOf(span: Span, now: number): Phase[] {
  const bounds = span.kind === 'cell' ? cellBounds(span) : callBounds(span);
  return bounds.flatMap(([name, from, end]) => {
    const to = end ?? now;
    return from !== undefined && from <= to ? [{ name, from, to, open: end === undefined }] : [];
  });
}

function cellBounds({ times: { ended, started, finished, written }, writes }: CellSpan): Bounds[] {
  const closed = ended ?? started ?? finished;
  return [
    ['writing', writes[0]?.[0], closed === undefined ? undefined : written],
    ['running', started, finished],
  ];
}

function callBounds({ times: { launched, requested, started, settled, claimed, ran, wasted } }: CallSpan): Bounds[] {
  const ended = claimed ?? ran;
  if (launched === undefined) {
    return [
      ['queued', requested, started ?? ended],
      ['waiting', started, ended],
    ];
  }
  const askedFirst = requested !== undefined && requested < (settled ?? Infinity);
  if (wasted !== undefined) {
    const stopped = settled ?? wasted;
    if (!askedFirst) return [['wasted', launched, stopped]];
    return [
      ['wasted', launched, requested],
      ['waiting', requested, stopped],
    ];
  }
  return [
    ['early', launched, askedFirst ? requested : (settled ?? ended)],
    askedFirst ? ['waiting', requested, ended] : ['ready', settled, ended],
  ];
}

export function isWork({ name }: Phase): boolean {
  return name !== 'queued' && name !== 'ready';
}

/** How long a call's tool worked, or a cell took from its first text to its result. */
export function lengthOf(span: Span, now: number): { ms: number; open: boolean } {
  const phases = phasesOf(span, now).filter(isWork);
  const last = phases.at(-1);
  return last ? { ms: last.to - phases[0]!.from, open: last.open } : { ms: 0, open: false };
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
  return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
}

/** A round interval, 1, 2 or 5 times a power of ten, that is at least `ms`. */
export function roundInterval(ms: number): number {
  const power = 10 ** Math.floor(Math.log10(ms));
  return power * ([1, 2, 5].find((factor) => factor * power >= ms) ?? 10);
}
