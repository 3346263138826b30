import type { Packed } from '../../sandbox/process/pack.js';
import type { Outcome } from '../../sandbox/process/protocol.js';
import { sizeOf } from './ending.js';

/** One real call. Its arguments and outcome are missing once the journal is full. */
export interface JournalEntry {
  readonly tool: string;
  args: Packed | undefined;
  outcome?: Outcome;
  /** For a write, how far it has come. One that is `refused` never reached its tool. */
  write?: 'asked' | 'running' | 'completed' | 'failed' | 'refused';
}

/** What the host spends on a call beyond its arguments and its result, roughly. */
const ENTRY_BYTES = 256;

/**
 * A cell's real calls and their outcomes, in the order in which the program made them. The shadow's passes replay from
 * it. The program may have dropped a result long ago, so there is a cap, past which the journal lets go of everything
 * but the fact of each write.
 */
export class Journal {
  entries: JournalEntry[] = [];
  bytes = 0;
  readonly #capBytes: number;
  readonly #onFull: () => void;

  constructor(capBytes: number, onFull: () => void) {
    this.#capBytes = capBytes;
    this.#onFull = onFull;
  }

  get full(): boolean {
    return this.bytes > this.#capBytes;
  }

  /** `counted` says that these very arguments have been charged already. */
  open(tool: string, args: Packed, write: boolean, counted: boolean): JournalEntry {
    this.charge(ENTRY_BYTES + (counted ? 0 : args.size));
    const entry: JournalEntry = { tool, args: this.full ? undefined : args, write: write ? 'asked' : undefined };
    if (write || !this.full) this.entries.push(entry);
    return entry;
  }

  settle(entry: JournalEntry, outcome: Outcome): void {
    this.charge(sizeOf(outcome));
    entry.outcome = this.full ? undefined : outcome;
  }

  /** Counts anything else that is held until the cell ends. */
  charge(bytes: number): void {
    if (this.full) return;
    this.bytes += bytes;
    if (!this.full) return;
    for (const entry of this.entries) entry.args = entry.outcome = undefined;
    this.entries = this.entries.filter(({ write }) => write);
    this.#onFull();
  }
}
