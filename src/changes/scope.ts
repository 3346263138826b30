// The seam behind "no stale read". A write is fenced before it starts. An early read is stamped before it starts, and
// its stamp is checked at the claim. A scope may also tell a read of a change sooner, which only saves time.
import type { Awaitable } from '../common/awaitable.js';
import type { CallCause } from '../types.js';
import type { Resources } from './resources.js';

/** A write, or anything else after which an earlier read may be out of date. */
export interface Change {
  resources: Resources;
  cause: CallCause;
  /** The REPL that made it, and its place among that REPL's real calls. A change from outside has neither. */
  origin?: Scope;
  order?: number;
}

/** An early read, as its scope sees it. */
export interface Reader {
  readonly resources: Resources;
  /** Whether a change leaves the read good, although their resources overlap. */
  ignores(change: Change): boolean;
  outdated(cause: CallCause): void;
}

export interface Stamp {
  /** The write that was in progress when the stamp was taken. The read must then not start. */
  readonly blocker?: CallCause;
  /** What has outdated the read, if anything has. A scope that cannot tell gives a cause too, and never rejects. */
  check(): Awaitable<CallCause | undefined>;
  release(): void;
}

/** What keeps early reads away from a write. */
export interface Fence {
  /** Resolves once the write may start, or with an error if it must not. The message completes "…, because". */
  readonly standing?: Promise<Error | undefined>;
  /** Call it when the write has ended or will not start. The program is told only after this. It never rejects. */
  lift(): Awaitable<void>;
}

/** Two REPLs hear of each other's writes if they have a tie in common, or if their places overlap. */
export interface Ties {
  /** Its scopes, and its tools that read or write. */
  ties: ReadonlySet<unknown>;
  /** The resources within which its tools work, such as a root folder. */
  places: readonly string[];
}

/** One REPL's connection to all the REPLs whose writes concern it. */
export interface Scope {
  /** Call it before a write starts. */
  fence(write: Change): Fence;
  stamp(reader: Reader): Awaitable<Stamp>;
  /** A write that is known to be in progress, so that a read need not be tried. The REPL is woken when it ends. */
  blocker(resources: Resources): CallCause | undefined;
  /** Tells every REPL in the scope of a change that has been made. */
  announce(change: Change): void;
  /** Tells this REPL alone. */
  notice(change: Change): void;
  /** The REPL's tools have changed. */
  retie(ties: Ties): void;
  leave(): void;
}
