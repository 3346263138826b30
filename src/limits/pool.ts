import type { CallLimits } from '../types.js';
import type { Ticket } from './slots.js';

/** The calls that count against one concurrency and one rate: all of a limiter's, or those of one key. */
export class Pool {
  limits: CallLimits;
  /** In the order in which they started. */
  readonly running = new Set<Ticket>();
  /** When calls started, as far back as the rate looks. */
  readonly #starts: number[] = [];

  constructor(limits: CallLimits) {
    this.limits = limits;
  }

  get full(): boolean {
    return this.running.size >= (this.limits.concurrency ?? Infinity);
  }

  /** How long it is until the rate allows another start. */
  get restMs(): number {
    const { rateLimit } = this.limits;
    return rateLimit ? this.#untilForgotten(this.#starts.at(-rateLimit.limit)) : 0;
  }

  /** How long it is until the rate has forgotten every start. */
  get memoryMs(): number {
    return this.#untilForgotten(this.#starts.at(-1));
  }

  get admits(): boolean {
    return !this.full && this.restMs === 0;
  }

  /** Every slot is held by a call that waits for its children. */
  get jammed(): boolean {
    if (!this.full) return false;
    for (const { hasChildren } of this.running) if (!hasChildren) return false;
    return true;
  }

  get runsEarlyCalls(): boolean {
    for (const { speculative } of this.running) if (speculative) return true;
    return false;
  }

  start(ticket: Ticket): void {
    this.running.add(ticket);
    if (!this.limits.rateLimit) return;
    this.#starts.push(performance.now());
    while (this.#starts.length > this.limits.rateLimit.limit) this.#starts.shift();
  }

  /** If it is full, revokes early calls until `wanted` slots are free or soon will be, and says how many of those it could find. */
  makeRoom(wanted: number): number {
    const { concurrency = Infinity } = this.limits;
    const running = [...this.running];
    const soonFree = (): number => concurrency - running.filter(({ aborted }) => !aborted).length;
    let free = soonFree();
    // The youngest has the least work to lose. Revoking it may abort others, which are its children.
    for (const ticket of this.full ? running.toReversed() : []) {
      if (free >= wanted) break;
      if (!ticket.speculative || ticket.aborted) continue;
      ticket.revoke();
      free = soonFree();
    }
    return Math.max(0, Math.min(wanted, free));
  }

  #untilForgotten(start = -Infinity): number {
    return Math.max(0, start + (this.limits.rateLimit?.intervalMs ?? 0) - performance.now());
  }
}
