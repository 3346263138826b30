// What a cell has done to the world, kept so that a cell which fails can say so. Unlike the journal, the log also has the
// writes of child REPLs, and it never forgets what a write was about.
import { unpack, type Packed } from '../../sandbox/process/pack.js';
import { abridge } from '../common/abridge.js';
import type { Execution } from './execution.js';
import type { JournalEntry } from './journal.js';

/** How far a write has come. Every log that has the write shares this. */
export interface WriteProgress {
  state: JournalEntry['write'];
  /** The message of its error. */
  failure?: string;
}

export interface LoggedWrite {
  readonly tool: string;
  /** Gives a copy of the arguments. */
  readonly args: () => unknown[];
  /** For a child's write, the tool whose call the child served. */
  readonly via?: string;
  readonly progress: WriteProgress;
}

function whole(args: Packed): LoggedWrite['args'] {
  return () => unpack(args) as unknown[];
}

function abridged(args: Packed): LoggedWrite['args'] {
  // A part of a string keeps the whole of it alive, and a clone does not.
  const brief = structuredClone(abridge(unpack(args))) as unknown[];
  return () => structuredClone(brief);
}

export class WriteLog {
  /** In the order in which they started. */
  readonly writes: LoggedWrite[] = [];
  #bytes = 0;

  /** Once the arguments have passed `capBytes` in all, they are kept abridged. */
  add(write: Omit<LoggedWrite, 'args'>, args: Packed, capBytes = Infinity): void {
    this.#bytes += args.size;
    this.writes.push({ ...write, args: this.#bytes > capBytes ? abridged(args) : whole(args) });
  }

  /** The writes that are now in one of these states. */
  at(...states: WriteProgress['state'][]): LoggedWrite[] {
    return this.writes.filter(({ progress }) => states.includes(progress.state));
  }
}

/** Enters a write in its cell's log and, if it has started, in the log of every cell that it serves. */
export function logWrite(execution: Execution, progress: WriteProgress): void {
  const { name: tool, args } = execution.target;
  execution.account.writes.add({ tool, progress }, args, execution.host.limits.journalBytes);
  if (progress.state !== 'running') return;
  for (let call = execution.host.parent; call; call = call.host.parent)
    call.account.writes.add({ tool, via: call.target.name, progress }, args, call.host.limits.journalBytes);
}
