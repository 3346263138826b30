import PQueue from 'p-queue';
import type { LimiterOptions } from '../types.js';

/** Real calls come in batches, and the next may be about to claim the very call that this one would preempt. */
const PREEMPT_AFTER_MS = 20;

/** What a queue needs to know of an execution. */
export interface Ticket {
  readonly id: string;
  readonly signal: AbortSignal;
  readonly speculative: boolean;
  readonly priority: number;
  /** It waits for calls of its own, made by a child REPL. */
  readonly hasChildren: boolean;
  /** Gives up a speculative execution, or the early call that it serves. */
  preempt(): void;
  /** Makes the calls that this one serves give back their slots. */
  releaseAncestors(): void;
}

/** The slots of one limiter. Real calls go first, and take the slots of early ones when there is no other. */
export class Queue {
  readonly #queue: PQueue | undefined;
  readonly #concurrency: number;
  readonly #rated: boolean;
  readonly #waiting = new Set<Ticket>();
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

  /**
   * Calls `start` once the ticket has a slot, at once if one is free, or `skip` if it is aborted first. The slot is held
   * until `release`, even after an abort: a tool that ignores its signal is still using its endpoint.
   */
  enter(ticket: Ticket, start: (release: () => void) => void, skip: () => void): void {
    if (!this.#queue) return start(() => {});
    if (this.#rated || this.#queue.size > 0 || this.#queue.pending + this.#unlisted.size >= this.#concurrency)
      return this.#wait(this.#queue, ticket, start, skip);
    this.#unlisted.add(ticket);
    this.#running.set(ticket, undefined);
    start(() => this.#release(ticket));
  }

  /** Call it when a ticket's priority has risen. */
  promote(ticket: Ticket): void {
    if (!this.#waiting.has(ticket)) return;
    this.#queue!.setPriority(ticket.id, ticket.priority);
    this.#makeRoom(ticket);
  }

  #wait(queue: PQueue, ticket: Ticket, start: (release: () => void) => void, skip: () => void): void {
    for (const other of this.#unlisted) void queue.add(() => this.#hold(other));
    this.#unlisted.clear();

    const task = (): Promise<void> => {
      if (this.#waiting.delete(ticket)) ticket.signal.removeEventListener('abort', leave);
      const held = this.#hold(ticket);
      start(() => this.#release(ticket));
      return held;
    };
    const leave = (): void => {
      this.#waiting.delete(ticket);
      wait.abort();
      skip();
    };
    // p-queue would free the slot of a running task as soon as its signal aborts, so it gets a signal for the wait alone.
    const wait = new AbortController();
    this.#waiting.add(ticket);
    ticket.signal.addEventListener('abort', leave, { once: true });
    queue.add(task, { id: ticket.id, priority: ticket.priority, signal: wait.signal }).catch(() => {});
    this.#makeRoom(ticket);
  }

  #hold(ticket: Ticket): Promise<void> {
    return new Promise((free) => this.#running.set(ticket, free));
  }

  #release(ticket: Ticket): void {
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
    const wanted = [...this.#waiting].filter(({ speculative }) => !speculative).length;
    const running = [...this.#running.keys()];
    const soonFree = (): number => this.#concurrency - running.filter(({ signal }) => !signal.aborted).length;
    // The youngest has the least work to lose.
    for (const other of running.toReversed()) {
      if (other.speculative && !other.signal.aborted && soonFree() < wanted) other.preempt();
    }
  }
}
