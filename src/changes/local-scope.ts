// Scopes within one process. Nothing is kept for each tool or name. There are only the writes in progress and the
// REPLs that are reading early, and whether two REPLs concern each other is worked out when they first meet. So a REPL
// that is made in the middle of a write knows of it, and an idle REPL costs a write nothing.
import type { Awaitable } from '../common/awaitable.js';
import type { CallCause } from '../types.js';
import { overlaps, type Resources } from './resources.js';
import type { Change, Fence, Reader, Scope, Stamp, Ties } from './scope.js';

export interface Membership extends Ties {
  /** The tools that it once had. A call to one may still be in progress, so they tie it for as long as anyone has them. */
  formerTies?: WeakSet<object>;
  /** The ids of the calls that it serves as a child. Their writes are its own doing, and do not hold up its reads. */
  serves: ReadonlySet<string | undefined>;
}

const writes = new Map<Change, LocalScope>();
/** The scopes that have an early read, or wait to launch one. */
const listening = new Set<LocalScope>();

export class LocalScope implements Scope {
  #membership: Membership;
  readonly #onUnblocked: () => void;
  readonly #readers = new Map<Reader, { outdatedBy?: CallCause }>();
  #concerns = new WeakMap<Membership, boolean>();
  #blocked = false;

  /** `onUnblocked` hears when a write that held up a read may have ended. */
  constructor(membership: Membership, onUnblocked: () => void) {
    this.#membership = membership;
    this.#onUnblocked = onUnblocked;
  }

  fence(write: Change): Fence {
    writes.set(write, this);
    this.#tell(write);
    const lift = (): void => {
      writes.delete(write);
      for (const scope of [...listening]) if (scope.#blocked && scope.#hears(write, this)) scope.#unblock();
    };
    return { lift };
  }

  stamp(reader: Reader): Awaitable<Stamp> {
    const state: { outdatedBy?: CallCause } = {};
    const blocker = this.#writeOver(reader.resources);
    this.#readers.set(reader, state);
    listening.add(this);
    return {
      blocker,
      check: () => blocker ?? state.outdatedBy,
      release: () => {
        this.#readers.delete(reader);
        this.#rest();
      },
    };
  }

  blocker(resources: Resources): CallCause | undefined {
    const cause = this.#writeOver(resources);
    if (cause) {
      this.#blocked = true;
      listening.add(this);
    }
    return cause;
  }

  announce(change: Change): void {
    this.#tell(change);
  }

  notice(change: Change): void {
    for (const [reader, state] of [...this.#readers]) {
      if (state.outdatedBy || reader.ignores(change) || !overlaps(change.resources, reader.resources)) continue;
      reader.outdated((state.outdatedBy = this.#causeOf(change)));
    }
  }

  retie({ ties, places }: Ties): void {
    const { formerTies = new WeakSet(), ...before } = this.#membership;
    for (const tie of before.ties) if (!ties.has(tie)) formerTies.add(tie as object);
    this.#membership = { ...before, ties, formerTies, places: [...new Set([...before.places, ...places])] };
    this.#concerns = new WeakMap();
  }

  /** Its readers stay until they are released: a child's reads outlive it, on behalf of the call that it served. */
  leave(): void {
    this.#blocked = false;
    this.#rest();
  }

  #tell(change: Change): void {
    for (const scope of [...listening]) if (scope.#hears(change, this)) scope.notice(change);
  }

  #unblock(): void {
    this.leave();
    this.#onUnblocked();
  }

  #rest(): void {
    if (!this.#blocked && this.#readers.size === 0) listening.delete(this);
  }

  #writeOver(resources: Resources): CallCause | undefined {
    for (const [write, writer] of writes)
      if (this.#hears(write, writer) && overlaps(write.resources, resources)) return this.#causeOf(write);
    return undefined;
  }

  /** A line in another REPL's cell would be taken for one of this REPL's. */
  #causeOf({ cause, origin }: Change): CallCause {
    return origin === this || cause.line === undefined ? cause : { ...cause, line: undefined };
  }

  #hears(change: Change, writer: LocalScope): boolean {
    if (writer === this) return true;
    const theirs = writer.#membership;
    let concerns = this.#concerns.get(theirs);
    if (concerns === undefined) this.#concerns.set(theirs, (concerns = areTied(this.#membership, theirs)));
    return concerns && !this.#membership.serves.has(change.cause.call);
  }
}

function holdsTieOf({ ties }: Membership, other: Membership): boolean {
  for (const tie of ties) if (other.ties.has(tie) || other.formerTies?.has(tie as object)) return true;
  return false;
}

function areTied(first: Membership, second: Membership): boolean {
  return holdsTieOf(first, second) || holdsTieOf(second, first) || overlaps(first.places, second.places);
}
