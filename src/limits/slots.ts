// The seam between calls and a limiter. A call asks for a slot with a ticket, and is given a lease on one. Any number
// of tickets may wait, and nothing else reads a limiter's state, so a limiter may answer from another machine.
import type { Call } from '../types.js';
import type { BackOff } from './back-off.js';

/** Real calls come in batches, and the next may be about to claim the very call that this one would preempt. */
export const PREEMPT_AFTER_MS = 20;

/** What a call waits for. `unreachable` is the store of a limiter that several hosts share. */
export type LimitName = 'concurrency' | 'rateLimit' | 'unreachable';

/** What a limiter needs to know of a call, and what it may tell it. */
export interface Ticket {
  readonly id: string;
  readonly speculative: boolean;
  /** The highest goes first. */
  readonly priority: number;
  /** When the unclaimed launch that it serves was made. Launches tend to be claimed in that order, so the oldest goes first. */
  readonly sponsoredAt: number;
  /** Before this time a real call is still ahead of where it would be without speculation, and need not preempt. */
  readonly dueAt: number;
  /** It has been told to stop, so its slot should soon be free. */
  readonly aborted: boolean;
  /** It waits for calls of its own, made by a child REPL. */
  readonly hasChildren: boolean;
  /** It is made by a child REPL. */
  readonly hasParent: boolean;
  /** Its tool, whose back-off a limiter may share with other hosts under that name. */
  readonly target: { readonly name: string; readonly tool: { readonly backOff: BackOff } };
  /** Runs a callback of the user's on the call, in the call's async context. */
  consult<Answer>(callback: (call: Call) => Answer): Answer;
  /** The call fails without running. The message completes the words "It was not called, because". */
  refuse(error: Error): void;
  /** Said at most once: there is no slot for it yet. While one of a REPL's launches is queued, the REPL sends no more for that tool. */
  queued(limit: LimitName): void;
  /** Takes back the lease of a speculative call, which then stops and releases it. */
  revoke(): void;
  /** Makes the calls that this one serves release their leases. */
  releaseAncestors(): void;
}

export interface Lease {
  /** The ticket's priority has risen. */
  promote(): void;
  /** Frees the slot, or leaves the queue. A second call does nothing. */
  release(): void;
}

/** For a call that has no limits, or was refused. */
export const NO_LEASE: Lease = { promote() {}, release() {} };

export interface Slots {
  /** Calls `granted` once the ticket has a slot: before returning, if that can be known at once. */
  acquire(ticket: Ticket, granted: (lease: Lease) => void): Lease;
}
