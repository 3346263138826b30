// A trace is JSON Lines: a header, then one entry per event in the order that they happened. It is written as it goes,
// so a run that is interrupted leaves a trace up to that point. Times are milliseconds since recording began.
import type { CallCause, CallEvent, CallReason, CellError, CellStats, LanguageName } from '../types.js';

export const FORMAT = 'sptc-trace';
export const VERSION = 1;

export interface Header {
  format: typeof FORMAT;
  version: typeof VERSION;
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

/** `repl` numbers the REPLs of one trace from 1. */
export type Entry = { repl: number; time: number } & (ReplEntry | CellEntry | CallEntry);
