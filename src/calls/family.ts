// A tool may run a child REPL, whose cell makes calls of its own. While the tool's call is an unclaimed launch, all of
// those are speculative too, although the child's program really makes them. That launch is their *sponsor*: it answers
// for them, and it is dropped if anything happens to them that would not have happened to a real call.
import type { Failure } from '../../sandbox/process/protocol.js';
import type { Awaitable } from '../common/awaitable.js';
import type { Lease } from '../limits/slots.js';
import type { Miss } from './miss.js';

export interface Answer {
  denied: Failure | undefined;
  slow: boolean;
}

/** Something that must still be so when a launch is claimed. */
export interface Condition {
  /** A question for `authorize`. It is put before any `check`, and not for a claim by a child of another launch. */
  confirm?(): Promise<Answer>;
  /** With `afterPerson`, such a question took long enough for a person to have changed things. */
  check?(afterPerson: boolean): Awaitable<Miss | undefined>;
  /** The launch that it was given to. */
  heldBy?(sponsor: Sponsor): void;
  release?(): void;
}

/** A launch, as the calls below it see it. */
export interface Sponsor {
  /** With `retry`, which is the default, the same call may be launched again. */
  drop(miss: Miss, retry?: boolean): void;
  require(condition: Condition): void;
}

/** One call's place among the calls that it serves, and those that serve it. */
export class Family {
  readonly depth: number;
  lease: Lease | undefined;
  /** It has been given to a child REPL as its `parent`. */
  adopted = false;
  /** A write has started below it. Making it again would repeat that write. */
  wrote = false;
  /** The calls of its children that are in a queue or running. */
  busyChildren = 0;
  /** The calls below it that are waiting only because they are speculative. */
  stalled = 0;
  /** Nearest first. */
  readonly #ancestors: Family[];
  readonly #launchedAt: number;
  #launch: Sponsor | undefined;
  #claimListeners: Set<() => void> | undefined;
  /** When a call below it first had to wait. From then on, it may have made no progress. */
  #heldAt = Infinity;
  /** When the launch, had it started only at its claim, would have come as far as it had by then. */
  #caughtUpAt = 0;

  constructor(parent: Family | undefined, launch: Sponsor | undefined) {
    this.#ancestors = parent ? [parent, ...parent.#ancestors] : [];
    this.#launch = launch;
    this.#launchedAt = launch ? performance.now() : 0;
    this.depth = this.#ancestors.length;
  }

  /** The nearest unclaimed launch, from this call up. A call that has none is real. */
  get sponsor(): Sponsor | undefined {
    return this.#launch ?? this.#ancestors[0]?.sponsor;
  }

  /** When the outermost unclaimed launch above this call was made, or 0 if there is none. */
  get sponsoredAt(): number {
    const outermost = this.#ancestors.findLast((ancestor) => ancestor.#launch);
    return outermost ? outermost.#launchedAt : 0;
  }

  /** Until then, this call would not have been made yet without speculation, so waiting costs it nothing. */
  get dueAt(): number {
    return Math.max(0, ...this.#ancestors.map((ancestor) => ancestor.#caughtUpAt));
  }

  /** A real call has claimed this launch. */
  promote(startedAt: number): void {
    const now = performance.now();
    this.#caughtUpAt = now + Math.min(now, this.#heldAt) - startedAt;
    this.#launch = undefined;
    this.lease?.promote();
    for (const listener of [...(this.#claimListeners ?? [])]) listener();
  }

  /** Calls `listener` whenever a call that this one serves is claimed. Returns a function that stops that. */
  onClaim(listener: () => void): () => void {
    const launches = this.#ancestors.filter((ancestor) => ancestor.#launch);
    for (const launch of launches) (launch.#claimListeners ??= new Set()).add(listener);
    return () => launches.forEach((launch) => launch.#claimListeners!.delete(listener));
  }

  /** Counts this call as work of its parent's, until the function that this returns is called. */
  enter(onClaim: () => void): () => void {
    const parent = this.#ancestors[0];
    if (!parent) return () => {};
    const stopListening = this.onClaim(onClaim);
    parent.busyChildren++;
    return () => {
      stopListening();
      parent.busyChildren--;
    };
  }

  countStall(change: 1 | -1): void {
    this.noteWait();
    for (const ancestor of this.#ancestors) ancestor.stalled += change;
  }

  noteWait(): void {
    for (const ancestor of this.#ancestors) ancestor.#heldAt = Math.min(ancestor.#heldAt, performance.now());
  }

  noteWrite(): void {
    for (const ancestor of this.#ancestors) ancestor.wrote = true;
  }

  releaseAncestors(): void {
    for (const ancestor of this.#ancestors) ancestor.lease?.release();
  }
}
