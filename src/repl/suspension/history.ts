import type { StateStore } from '../sandbox/store.js';
import type { Recorder } from './recorder.js';
import type { Origin, Recording } from './recording.js';

/** What a cell counts for beyond its journal, so that there are never very many to replay. */
const CELL_BYTES = 64_000;

/**
 * The recordings of the cells since the last checkpoint. A large state is checkpointed only when its REPL is idle, and
 * making each cell wait for that would slow all those that are never suspended. So a suspension takes these along.
 */
export class History {
  readonly #store: StateStore;
  /** They count against the cap of the running cell's journal, and may take half of it. */
  readonly #maxBytes: number;
  #recordings: Recording[] = [];
  #bytes = 0;
  /** A checkpoint was asked for and could not be made, and none has been made since. */
  #tooLarge = false;

  constructor(store: StateStore, capBytes: number) {
    this.#store = store;
    this.#maxBytes = capBytes / 2;
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** The state as it is between cells, if a checkpoint and these recordings add up to it. */
  get origin(): Origin | undefined {
    const { checkpoint, changes } = this.#store;
    return changes === this.#recordings.length ? { state: checkpoint!, earlier: [...this.#recordings] } : undefined;
  }

  /** A cell has ended by itself. */
  add(recorder: Recorder): void {
    const recording = this.#store.changes === this.#recordings.length + 1 && recorder.finish(undefined);
    if (!recording) return;
    this.#recordings.push(recording);
    this.#bytes += recorder.bytes + recording.source.length + CELL_BYTES;
    if (this.#bytes > this.#maxBytes) this.#clear();
  }

  /** The store may have a new checkpoint. */
  update(): void {
    if (this.#store.changes > 0) return;
    this.#clear();
    this.#tooLarge = false;
  }

  /** Where a cell that is about to run would have no origin, gives the promise of a checkpoint. */
  repair(checkpoint: () => Promise<unknown>): Promise<unknown> | undefined {
    if (this.#tooLarge || this.#store.changes === this.#recordings.length) return undefined;
    return checkpoint().then(() => (this.#tooLarge = this.#store.changes > 0));
  }

  #clear(): void {
    this.#recordings = [];
    this.#bytes = 0;
  }
}
