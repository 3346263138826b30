// A trace is JSON Lines: a header, then one entry per event in the order that they happened. It is written as it goes,
// so a run that is interrupted leaves a trace up to that point. Times are milliseconds since recording began.
import type {
  Amounts,
  CallEvent,
  CallLimits,
  CellError,
  CellStats,
  Effect,
  LanguageName,
  SpeculationOptions,
} from '../types.js';

export const FORMAT = 'sptc-trace';
/** Version 1 has only `repl`, `cell` and `call` entries, with no causes, progress, budgets or `after`. */
export const VERSION = 2;
export const READABLE_VERSIONS: readonly unknown[] = [1, VERSION];

export interface Header {
  format: typeof FORMAT;
  version: number;
  title?: string;
  /** Whether arguments, results, output and error messages were recorded. */
  payloads: boolean;
}

/** A failure. Its message and traceback are payloads, since they often quote one. */
export type RecordedFailure = Pick<CellError, 'name' | 'line' | 'column' | 'traceback'> & {
  message?: string;
  /** For an `AbortError`, since the message that tells may be left out. See `isCancellation`. */
  cancelled?: boolean;
};

/** Whether sptc stopped the cell or the call. A tool may also throw an `AbortError` of its own, which is a failure. */
export function isCancellation({ name, message, cancelled }: RecordedFailure): boolean {
  return cancelled ?? (name === 'AbortError' && (!message || /^The (call|cell) was aborted/.test(message)));
}

export interface ReplEntry {
  kind: 'repl';
  /** Absent in the traces of the first release, which are all of JavaScript. */
  language?: LanguageName;
  /** The call that this REPL serves. */
  parent?: string;
}

/** What a tool declares. Its limits are its own, or those of its limiter. */
export interface Declaration extends CallLimits {
  /** Absent if the tool left it out. */
  effect?: Effect;
  /** Whether it has `resources`. */
  resources?: boolean;
}

/** It comes before a REPL's first call to a tool, and again if the tool has been replaced. */
export interface ToolEntry {
  kind: 'tool';
  name: string;
  declared: Declaration;
}

export type CellEntry = { kind: 'cell'; cell: number } & (
  | { type: 'opened'; speculation?: Required<SpeculationOptions> }
  | { type: 'ended' }
  | { type: 'written'; text: string }
  | { type: 'started'; source: string }
  | { type: 'finished'; stats: CellStats; output?: string; value?: string; error?: RecordedFailure }
);

/** `args` comes with a call's first entry only, and `result` with the first that has one. They and `data` are printed forms. */
export interface CallEntry extends Pick<
  CallEvent,
  'type' | 'id' | 'cell' | 'tool' | 'line' | 'after' | 'reason' | 'cause'
> {
  kind: 'call';
  args?: string;
  data?: string;
  result?: string;
  error?: RecordedFailure;
}

/** What a call reported of its costs. It may come before the call's first entry, or after its last. */
export interface ReportEntry {
  kind: 'report';
  id: string;
  amounts: Amounts;
}

/** The REPL was disposed, or the recorder was closed before that. A host that was killed leaves none. */
export interface EndEntry {
  kind: 'end';
}

export type EntryBody = ReplEntry | ToolEntry | CellEntry | CallEntry | ReportEntry | EndEntry;

/** `repl` numbers the REPLs of one trace from 1. */
export type Entry = { repl: number; time: number } & EntryBody;
