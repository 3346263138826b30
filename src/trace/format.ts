// A trace is JSON Lines: a header, then one entry per event in the order that they happened. It is written as it goes,
// so a run that is interrupted leaves a trace up to that point. Times are milliseconds since recording began.
import type { Amounts, CallCause, CallEvent, CallReason, CellError, CellStats, LanguageName } from '../types.js';

export const FORMAT = 'sptc-trace';
/** Version 1 differs only in that it has no `report` entries. */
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
export type RecordedFailure = Pick<CellError, 'name' | 'line' | 'column' | 'traceback'> & { message?: string };

export interface ReplEntry {
  kind: 'repl';
  /** Absent in the traces of the first release, which are all of JavaScript. */
  language?: LanguageName;
  /** The call that this REPL serves. */
  parent?: string;
}

export type CellEntry = { kind: 'cell'; cell: number } & (
  | { type: 'opened' | 'ended' }
  | { type: 'written'; text: string }
  | { type: 'started'; source: string }
  | { type: 'finished'; stats: CellStats; output?: string; value?: string; error?: RecordedFailure }
);

/** `args` comes with a call's first entry only, and `result` with the first that has one. Both are printed forms. */
export interface CallEntry extends Pick<CallEvent, 'type' | 'id' | 'cell' | 'tool' | 'line'> {
  kind: 'call';
  reason?: CallReason;
  cause?: CallCause;
  args?: string;
  result?: string;
  error?: RecordedFailure;
}

/** What a call reported of its costs. It may come before the call's first entry, or after its last. */
export interface ReportEntry {
  kind: 'report';
  id: string;
  amounts: Amounts;
}

/** `repl` numbers the REPLs of one trace from 1. */
export type Entry = { repl: number; time: number } & (ReplEntry | CellEntry | CallEntry | ReportEntry);
