// A running program cannot be saved. What is saved is the state before the cell, and a *recording* from which the cell
// can be run again to where it was: its source, its seed, its tape (see sandbox/process/tape.ts) and its calls.
import { pack, type Packed } from '../../../sandbox/process/pack.js';
import type { Replay, RunRequest } from '../../../sandbox/process/protocol.js';
import type { SavedState } from '../../../sandbox/process/state.js';
import { wentUnanswered } from '../../calls/ending.js';
import type { JournalEntry } from '../../calls/journal.js';
import type { WriteLog } from '../../calls/write-log.js';

/** A call that has no outcome was suspended, and has the `id` under which it is to be asked about again. */
export interface RecordedCall extends JournalEntry {
  args: Packed;
  id?: string;
  /** For a child's write, the tool whose call the child served. */
  via?: string;
}

export interface Recording extends Replay, Pick<RunRequest, 'cell' | 'source' | 'seed'> {
  /** In the order in which the program made them. */
  calls: RecordedCall[];
  /** The places in `calls` of those that ended, in the order in which they did. */
  order: number[];
}

/** The state before a cell: a checkpoint, and the cells that have run since it was made. */
export interface Origin {
  state: SavedState;
  earlier: Recording[];
}

/** What `result.suspended` holds. */
export interface Suspension extends Origin {
  recording: Recording;
  /** The pure calls that had finished early, and that the program had yet to ask for. */
  spare: RecordedCall[];
  /** The writes of the cell's children, to be named if it fails later. */
  below: RecordedCall[];
}

export function replayRequest({ cell, source, seed, tracks, pause }: Recording): RunRequest {
  return { type: 'run', cell, source, seed, taped: true, replay: { tracks, pause } };
}

export function writesBelow({ writes }: WriteLog): RecordedCall[] {
  return writes
    .filter(({ via }) => via !== undefined)
    .map(({ tool, via, args, progress }) => ({ tool, via, args: pack(args()), write: progress.state }));
}

/** Enters what a cell had written before it was suspended in the log of the cell that resumes it. */
export function recallWrites({ recording, below }: Suspension, log: WriteLog): void {
  for (const { tool, via, args, write, outcome } of [...recording.calls, ...below]) {
    const state = write === 'failed' && wentUnanswered(outcome?.error) ? 'running' : write;
    const failure = state === 'completed' || state === 'running' ? undefined : outcome?.error?.message;
    if (state) log.add({ tool, via, progress: { state, failure } }, args);
  }
}
