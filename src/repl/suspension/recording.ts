// A running program cannot be saved. What is saved is the state before the cell, and a *recording* from which the cell
// can be run again to where it was: its source, its seed, its tape (see sandbox/process/tape.ts) and its calls.
import type { Packed } from '../../../sandbox/process/pack.js';
import type { Replay, RunRequest } from '../../../sandbox/process/protocol.js';
import type { SavedState } from '../../../sandbox/process/state.js';
import type { JournalEntry } from '../../calls/journal.js';

/** A call that has no outcome was suspended, and has the `id` under which it is to be asked about again. */
export interface RecordedCall extends JournalEntry {
  args: Packed;
  id?: string;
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
}

export function replayRequest({ cell, source, seed, tracks, pause }: Recording): RunRequest {
  return { type: 'run', cell, source, seed, taped: true, replay: { tracks, pause } };
}
