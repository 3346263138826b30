// A timeline as lines of text. Each phase has its own character, so the chart reads the same without colour.
//
//   cell 1      ━━━━━━━━━━━━━━━━━━━━────
//    llm:3           █████··········     claimed 'Label these'
//    save:7                          ▒▒  missed (write)
import { styleText } from 'node:util';
import { formatDuration, type PhaseName, PHASES, phasesOf, roundInterval } from '../../trace/phases.js';
import type { SpanOutcome, Span } from '../../trace/timeline.js';
import { printable } from '../read-text.js';

type Style = Parameters<typeof styleText>[0];

const LOOKS: Record<PhaseName, [glyph: string, style: Style]> = {
  writing: ['━', 'blue'],
  running: ['─', 'reset'],
  early: ['█', 'green'],
  ready: ['·', 'green'],
  queued: ['_', 'yellow'],
  waiting: ['▒', 'yellow'],
  wasted: ['x', 'red'],
};
const OUTCOME_STYLES: Record<SpanOutcome, Style> = {
  claimed: 'green',
  missed: 'yellow',
  wasted: 'red',
  unfinished: 'dim',
};
const LABEL_COLUMNS = 18;
const STATUS_COLUMNS = 20;
const PIPED_COLUMNS = 110;

export interface Row {
  span: Span;
  depth: number;
  /** A call above it was wasted, and all that it did with it. */
  thrownAway: boolean;
}

/** The time at the chart's right edge, and the time up to which open phases are drawn. */
export interface Clock {
  scale: number;
  now: number;
}

export function rowsOf(spans: readonly Span[], depth = 0, thrownAway = false): Row[] {
  return spans.flatMap((span) => [
    { span, depth, thrownAway },
    ...rowsOf(span.children, depth + 1, thrownAway || (span.kind === 'call' && span.outcome === 'wasted')),
  ]);
}

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** The axis, then a line for each row. */
export function chartLines(rows: readonly Row[], clock: Clock): string[] {
  const columns = process.stdout.columns || PIPED_COLUMNS;
  const width = Math.max(10, Math.round((columns - LABEL_COLUMNS - STATUS_COLUMNS) * 0.8));
  const noteColumns = columns - LABEL_COLUMNS - width - 2;
  const lines = rows.map((row) => `${label(row)}${bar(row.span, width, clock)} ${note(row, noteColumns)}`);
  return [' '.repeat(LABEL_COLUMNS) + paint('dim', axis(width, clock.scale)), ...lines.map((line) => line.trimEnd())];
}

/** Explains the characters that these rows use. */
export function legend(rows: readonly Row[], now: number): string {
  const phases = rows.flatMap(({ span }) => phasesOf(span, now));
  // Nearly every call is queued for an instant, too short to be drawn.
  const used = new Set(
    phases.filter(({ name, from, to }) => name !== 'queued' || to - from > now / 100).map(({ name }) => name),
  );
  const names = (Object.keys(LOOKS) as PhaseName[]).filter((name) => used.has(name));
  return names.map((name) => `${paint(LOOKS[name][1], LOOKS[name][0])} ${paint('dim', PHASES[name])}`).join('  ');
}

function axis(width: number, scale: number): string {
  const step = roundInterval(Math.max(1, (scale * 9) / width));
  let text = '0';
  for (let time = step; time < scale; time += step) {
    text = `${text.padEnd(Math.floor((time / scale) * width))}${step < 100 ? `${time} ms` : `${time / 1000} s`}`;
  }
  return text;
}

function label({ span, depth }: Row): string {
  const name = span.kind === 'cell' ? `cell ${span.number}` : `${span.tool}${span.line ? `:${span.line}` : ''}`;
  return `${fit(' '.repeat(depth) + oneLine(name), LABEL_COLUMNS - 1).padEnd(LABEL_COLUMNS - 1)} `;
}

function bar(span: Span, width: number, { scale, now }: Clock): string {
  const column = (time: number): number => Math.min(width, Math.round((time / scale) * width));
  let text = '';
  let filled = 0;
  for (const { name, from, to } of phasesOf(span, now)) {
    // However short a span is, its first working phase gets a column.
    const least = filled === 0 && name !== 'queued' ? 1 : 0;
    const start = Math.max(filled, Math.min(column(from), width - least));
    const length = Math.max(least, column(to) - start);
    if (length === 0) continue;
    text += ' '.repeat(start - filled) + paint(LOOKS[name][1], LOOKS[name][0].repeat(length));
    filled = start + length;
  }
  return text + ' '.repeat(width - filled);
}

function note({ span, thrownAway }: Row, columns: number): string {
  if (span.kind === 'cell') return span.error ? paint('red', fit(oneLine(span.error.name), columns)) : '';
  const outcome = thrownAway ? 'wasted' : span.outcome;
  const reason = thrownAway ? 'with its parent' : span.reason;
  const status = outcome === 'unfinished' ? '' : `${outcome}${reason ? ` (${reason})` : ''}`;
  const room = columns - Math.max(status.length, 7) - 1;
  const args = room >= 8 && span.args ? paint('dim', fit(oneLine(span.args.slice(0, 4 * room)), room)) : '';
  return `${paint(OUTCOME_STYLES[outcome], status.padEnd(7))} ${args}`;
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ');
}

export function fit(text: string, columns: number): string {
  return text.length > columns ? `${text.slice(0, Math.max(0, columns - 1)).toWellFormed()}…` : text;
}

export function heading(level: string, ms: number): string {
  return `${paint('bold', level)}  ${formatDuration(ms)}`;
}
