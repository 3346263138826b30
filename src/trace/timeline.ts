// A timeline is a trace folded into a tree of spans: cells hold their calls, and a call holds the cells of the REPLs
// that served it. Entries are added one at a time, so the same code serves a live terminal and a finished file.
import type { Amounts, CallCause, CallReason, CellStats, LanguageName, SpeculationOptions } from '../types.js';
import type { CallEntry, CellEntry, Declaration, Entry, RecordedFailure, ReportEntry } from './format.js';

/** How many of a call's progress reports its span keeps. */
const PROGRESS_KEPT = 50;

export type SpanOutcome = 'claimed' | 'missed' | 'wasted' | 'unfinished';

export interface CellSpan {
  kind: 'cell';
  /** Its REPL's number in the trace. */
  repl: number;
  number: number;
  language: LanguageName;
  speculation?: Required<SpeculationOptions>;
  times: Partial<Record<CellEntry['type'], number>>;
  /** The text that streamed, and how long it was after each write. */
  streamed: string;
  writes: [time: number, length: number][];
  /** What ran. It differs from `streamed` where `run({ source })` overrode that. */
  source?: string;
  stats?: CellStats;
  output?: string;
  value?: string;
  error?: RecordedFailure;
  children: CallSpan[];
}

export interface CallSpan {
  kind: 'call';
  repl: number;
  id: string;
  tool: string;
  declared?: Declaration;
  /** The cell that first wanted it, and its line there. */
  cell?: number;
  line?: number;
  /** The later cell that claimed it, after the first one failed. */
  claimedBy?: number;
  /** The call whose result the program had been given last when it asked for this one. */
  after?: string;
  /** It was suspended, and a later span with the same id goes on from it. */
  resumed?: boolean;
  times: Partial<Record<CallEntry['type'], number>>;
  outcome: SpanOutcome;
  reason?: CallReason;
  cause?: CallCause;
  args?: string;
  result?: string;
  /** How many times it reported progress, and the latest of those reports. */
  progress?: { count: number; latest: [time: number, data?: string][] };
  /** The sums of what it reported itself, apart from the calls that served it. */
  reported?: Amounts;
  error?: RecordedFailure;
  children: Span[];
}

export type Span = CellSpan | CallSpan;

/** Times count from the first cell or call. */
export interface Timeline {
  spans: Span[];
  duration: number;
}

export interface Trace extends Timeline {
  title: string;
  payloads: boolean;
  version: number;
  /** The recording stops before its REPLs do, as when the host is killed. Version 1 tells only by a torn last line. */
  interrupted: boolean;
}

export class TimelineBuilder {
  readonly timeline: Timeline = { spans: [], duration: 0 };
  #origin: number | undefined;
  /** For each REPL that serves a call, that call. */
  readonly #served = new Map<number, CallSpan | undefined>();
  readonly #languages = new Map<number, LanguageName | undefined>();
  readonly #declarations = new Map<string, Declaration>();
  readonly #openRepls = new Set<number>();
  readonly #cells = new Map<string, CellSpan>();
  readonly #calls = new Map<string, CallSpan>();
  /** By call. `authorize` may report before a call has a span. */
  readonly #reported = new Map<string, Amounts>();

  /** Whether every REPL that serves no call has had its `end` entry. */
  get ended(): boolean {
    return this.#openRepls.size === 0;
  }

  add(entry: Entry): void {
    if (entry.kind === 'end') return void this.#openRepls.delete(entry.repl);
    if (entry.kind === 'tool') return void this.#declarations.set(`${entry.repl}:${entry.name}`, entry.declared);
    if (entry.kind === 'report') return this.#report(entry);
    if (entry.kind === 'repl') {
      this.#languages.set(entry.repl, entry.language);
      if (entry.parent === undefined) this.#openRepls.add(entry.repl);
      else this.#served.set(entry.repl, this.#calls.get(entry.parent));
      return;
    }
    const time = entry.time - (this.#origin ??= entry.time);
    this.timeline.duration = Math.max(this.timeline.duration, time);
    if (entry.kind === 'cell') updateCell(this.#cell(entry.repl, entry.cell), entry, time);
    else updateCall(this.#call(entry.repl, entry), entry, time);
  }

  #report({ id, amounts }: ReportEntry): void {
    const sums = new Map(Object.entries(this.#reported.get(id) ?? {}));
    for (const [name, amount] of Object.entries(amounts)) sums.set(name, (sums.get(name) ?? 0) + amount);
    this.#reported.set(id, Object.fromEntries(sums));
    const call = this.#calls.get(id);
    if (call) call.reported = this.#reported.get(id);
  }

  #spansOf(repl: number): Span[] {
    return this.#served.get(repl)?.children ?? this.timeline.spans;
  }

  #cell(repl: number, number: number): CellSpan {
    let cell = this.#cells.get(`${repl}:${number}`);
    if (!cell) {
      const language = this.#languages.get(repl) ?? 'javascript';
      cell = { kind: 'cell', repl, number, language, times: {}, streamed: '', writes: [], children: [] };
      this.#cells.set(`${repl}:${number}`, cell);
      this.#spansOf(repl).push(cell);
    }
    return cell;
  }

  #call(repl: number, { type, id, tool, cell }: CallEntry): CallSpan {
    let call = this.#calls.get(id);
    // A suspended call starts over under the same id when its cell is resumed.
    if (call && call.outcome !== 'unfinished' && type === 'requested') {
      call.resumed = true;
      call = undefined;
      this.#reported.delete(id);
    }
    if (!call) {
      call = {
        kind: 'call',
        repl,
        id,
        tool,
        declared: this.#declarations.get(`${repl}:${tool}`),
        cell,
        times: {},
        outcome: 'unfinished',
        reported: this.#reported.get(id),
        children: [],
      };
      this.#calls.set(id, call);
      (cell === undefined ? this.#spansOf(repl) : this.#cell(repl, cell).children).push(call);
    }
    return call;
  }
}

function updateCell(cell: CellSpan, entry: CellEntry, time: number): void {
  cell.times[entry.type] = time;
  if (entry.type === 'opened') {
    cell.speculation = entry.speculation;
  } else if (entry.type === 'written') {
    cell.streamed += entry.text;
    cell.writes.push([time, cell.streamed.length]);
  } else if (entry.type === 'started') {
    cell.source = entry.source;
  } else if (entry.type === 'finished') {
    const { stats, output, value, error } = entry;
    Object.assign(cell, { stats, output, value, error });
  }
}

function updateCall(call: CallSpan, entry: CallEntry, time: number): void {
  call.times[entry.type] = time;
  call.after ??= entry.after;
  call.args ??= entry.args;
  call.result ??= entry.result;
  call.error ??= entry.error;
  call.reason ??= entry.reason;
  call.cause ??= entry.cause;
  if (entry.cell === call.cell) call.line = entry.line ?? call.line;
  else if (entry.type === 'claimed') call.claimedBy = entry.cell;
  if (entry.type === 'progress') {
    const progress = (call.progress ??= { count: 0, latest: [] });
    progress.latest.push(entry.data === undefined ? [time] : [time, entry.data]);
    if (++progress.count > PROGRESS_KEPT) progress.latest.shift();
  }
  if (entry.type === 'ran') call.outcome = 'missed';
  else if (entry.type === 'claimed' || entry.type === 'wasted') call.outcome = entry.type;
}

/** Every call among and below `spans`, each before those that served it. */
export function callsIn(spans: readonly Span[]): CallSpan[] {
  return spans.flatMap((span) => (span.kind === 'call' ? [span, ...callsIn(span.children)] : callsIn(span.children)));
}
