import PQueue from 'p-queue';
import type { LimiterOptions } from '../types.js';
import type { Lease, Slots, Ticket } from './slots.js';

/** Real calls come in batches, and the next may be about to claim the very call that this one would preempt. */
const PREEMPT_AFTER_MS = 20;

const UNLIMITED: Lease = { promote() {}, release() {} };

/** The slots of a limiter in this process. Real calls go first, and take the slots of early ones when there is no other. */
export class LocalQueue implements Slots {
  readonly #queue: PQueue | undefined;
  readonly #concurrency: number;
  readonly #rated: boolean;
  /** Each with what takes it out of p-queue. */
  readonly #waiting = new Map<Ticket, AbortController>();
  /** In the order in which they started, each with what frees its slot in p-queue. */
  readonly #running = new Map<Ticket, (() => void) | undefined>();
  /** Running tickets that p-queue has not been told of. Telling it is costly, and matters only once another must wait. */
  readonly #unlisted = new Set<Ticket>();
  #preempting = false;

  constructor({ concurrency = Infinity, rateLimit }: LimiterOptions) {
    this.#concurrency = concurrency;
    this.#rated = rateLimit !== undefined;
    const rate = rateLimit && { intervalCap: rateLimit.limit, interval: rateLimit.intervalMs, strict: true };
    if (rate || concurrency < Infinity) this.#queue = new PQueue({ concurrency, ...rate });
  }

  acquire(ticket: Ticket, granted: (lease: Lease) => void): Lease {
    const queue = this.#queue;
    const lease = queue ? { promote: () => this.#promote(ticket), release: () => this.#release(ticket) } : UNLIMITED;
    if (!queue) granted(lease);
    else if (this.#rated || queue.size > 0 || queue.pending + this.#unlisted.size >= this.#concurrency)
      this.#wait(queue, ticket, () => granted(lease));
    else {
      this.#unlisted.add(ticket);
      this.#running.set(ticket, undefined);
      granted(lease);
    }
    return lease;
  }

  #promote(ticket: Ticket): void {
    if (!this.#waiting.has(ticket)) return;
    this.#queue!.setPriority(ticket.id, ticket.priority);
    this.#makeRoom(ticket);
  }

  #wait(queue: PQueue, ticket: Ticket, start: () => void): void {
    for (const other of this.#unlisted) void queue.add(() => this.#hold(other));
    this.#unlisted.clear();

    const task = (): Promise<void> => {
      this.#waiting.delete(ticket);
      const held = this.#hold(ticket);
      start();
      return held;
    };
    const wait = new AbortController();
    this.#waiting.set(ticket, wait);
    queue.add(task, { id: ticket.id, priority: ticket.priority, signal: wait.signal }).catch(() => {});
    if (!this.#waiting.has(ticket)) return;
    ticket.queued(this.#rated && queue.pending < this.#concurrency ? 'rateLimit' : 'concurrency');
    this.#makeRoom(ticket);
  }

  #hold(ticket: Ticket): Promise<void> {
    return new Promise((free) => this.#running.set(ticket, free));
  }

  #release(ticket: Ticket): void {
    this.#waiting.get(ticket)?.abort();
    this.#waiting.delete(ticket);
    this.#running.get(ticket)?.();
    this.#running.delete(ticket);
    this.#unlisted.delete(ticket);
  }

  #makeRoom(ticket: Ticket): void {
    if (!this.#waiting.has(ticket) || this.#running.size < this.#concurrency) return;
    const running = [...this.#running.keys()];
    // Calls that wait for their children cannot all keep their slots while a child waits for one.
    if (running.every(({ hasChildren }) => hasChildren)) ticket.releaseAncestors();
    if (ticket.speculative || !running.some(({ speculative }) => speculative)) return;
    if (!this.#preempting) setTimeout(() => this.#preempt(), PREEMPT_AFTER_MS);
    this.#preempting = true;
  }

  #preempt(): void {
    this.#preempting = false;
    const wanted = [...this.#waiting.keys()].filter(({ speculative }) => !speculative).length;
    const running = [...this.#running.keys()];
    const soonFree = (): number => this.#concurrency - running.filter(({ aborted }) => !aborted).length;
    // The youngest has the least work to lose.
    for (const other of running.toReversed()) {
      if (other.speculative && !other.aborted && soonFree() < wanted) other.revoke();
    }
  }
}
