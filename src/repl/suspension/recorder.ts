import type { RunRequest, Tracks } from '../../../sandbox/process/protocol.js';
import { sizeOfMark } from '../../../sandbox/process/tape.js';
import type { Journal } from '../../calls/journal.js';
import type { RecordedCall, Recording } from './recording.js';

/** Keeps what a recording needs beyond the journal, within the journal's cap. */
export class Recorder {
  readonly journal: Journal;
  readonly #request: RunRequest;
  #tracks: Tracks = {};
  #order: number[] = [];
  #earlierBytes = 0;
  /** The ids of the suspended calls, by their places in the journal. */
  readonly #suspended = new Map<number, string>();

  constructor(journal: Journal, request: RunRequest) {
    this.journal = journal;
    this.#request = request;
  }

  /** What the recording takes. */
  get bytes(): number {
    return this.journal.bytes - this.#earlierBytes;
  }

  /** The recordings of earlier cells count against the same cap. */
  countEarlier(bytes: number): void {
    this.journal.charge((this.#earlierBytes = bytes));
  }

  addTape(part: Tracks): void {
    for (const [name, marks] of Object.entries(part)) {
      const track = (this.#tracks[name] ??= []);
      for (const mark of marks) {
        this.journal.charge(sizeOfMark(mark));
        track.push(mark);
      }
    }
    if (this.journal.full) this.#letGo();
  }

  /** `place` is the call's in the journal. */
  ended(place: number): void {
    this.#order.push(place);
    if (this.journal.full) this.#letGo();
  }

  suspended(place: number, id: string): void {
    this.#suspended.set(place, id);
  }

  /** Every call must have ended or been suspended. There is no recording past the journal's cap. */
  finish(pause: number[] | undefined): Recording | undefined {
    if (this.journal.full) return undefined;
    const { cell, source, seed } = this.#request;
    const calls = this.journal.entries.map((entry, place) => {
      const id = this.#suspended.get(place);
      return (id === undefined ? entry : { tool: entry.tool, args: entry.args, id }) as RecordedCall;
    });
    return { cell, source, seed, tracks: this.#tracks, pause, calls, order: this.#order };
  }

  #letGo(): void {
    this.#tracks = {};
    this.#order = [];
  }
}
