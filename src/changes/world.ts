import { overlaps, type Resources } from './resources.js';

export interface Write {
  resources: Resources;
  /** The REPL that made it, and its place among that REPL's real calls. A change from outside has neither. */
  origin?: World;
  order?: number;
}

export interface EarlyRead {
  resources: Resources;
  /** Its place among the REPL's real calls, once the program has asked for it. */
  order?: number;
  drop(): void;
}

/** One REPL's early reads, and the writes in progress that concern it: its own, and those of REPLs that share a tool. */
export class World {
  readonly #groups: Set<World>[];
  readonly #reads = new Set<EarlyRead>();
  readonly #writes = new Set<Write>();
  readonly #onChange: () => void;
  #order = 0;

  /** `groups` are the users of each tool that reads or writes. `onChange` hears when a held read might launch. */
  constructor(groups: Set<World>[], onChange: () => void) {
    this.#groups = groups;
    this.#onChange = onChange;
    for (const group of groups) group.add(this);
  }

  nextOrder(): number {
    return ++this.#order;
  }

  isChanging(resources: Resources): boolean {
    for (const write of this.#writes) if (overlaps(write.resources, resources)) return true;
    return false;
  }

  watch(read: EarlyRead): () => void {
    this.#reads.add(read);
    return () => void this.#reads.delete(read);
  }

  /** Call it as a write starts, and what it returns when the write ends. */
  beginWrite(write: Write): () => void {
    const peers = this.#peers();
    for (const peer of peers) peer.#writes.add(write);
    for (const peer of peers) peer.#drop(write);
    return () => {
      for (const peer of peers) peer.#writes.delete(write);
      // Again, for any REPL that was created in the meantime.
      this.#announce(write);
    };
  }

  invalidate(resources: Resources): void {
    this.#announce({ resources });
  }

  /** A program that sleeps is waiting for the world to change. */
  timerFired(): void {
    this.#drop({ resources: undefined, origin: this, order: Infinity });
  }

  leave(): void {
    for (const group of this.#groups) group.delete(this);
  }

  #peers(): Set<World> {
    return new Set([this, ...this.#groups.flatMap((group) => [...group])]);
  }

  #announce(write: Write): void {
    for (const peer of this.#peers()) {
      peer.#drop(write);
      peer.#onChange();
    }
  }

  #drop(write: Write): void {
    for (const read of [...this.#reads]) {
      // What the program does after asking for a read does not make that read stale.
      const askedFirst = write.origin === this && read.order !== undefined && read.order < write.order!;
      if (!askedFirst && overlaps(write.resources, read.resources)) read.drop();
    }
  }
}
