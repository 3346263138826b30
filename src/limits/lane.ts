import { Line } from './line.js';
import { Pool } from './pool.js';
import type { Ticket } from './slots.js';

/** Longer than any process lives, so that a ticket's sponsor orders it only among those of its priority. */
const LIFETIME_MS = 2 ** 40;

/** The calls of one key: those that are running, and those that wait, by priority and then in order. */
export class Lane extends Pool {
  readonly key: string;
  /** How many of the waiting calls are real. */
  real = 0;
  /** Set while it waits for its rate, to start a call or to be forgotten. */
  timer: NodeJS.Timeout | undefined;
  readonly #lines = new Map<number, Line<Ticket>>();
  /** Each ticket as it was when it joined, since a claim changes it. */
  readonly #places = new Map<Ticket, { priority: number; real: boolean }>();

  constructor(key: string) {
    super({});
    this.key = key;
  }

  get first(): Ticket | undefined {
    return this.#lines.get(Math.max(...this.#lines.keys()))?.first;
  }

  /** How many of the waiting real calls have no head start left. */
  get due(): number {
    const now = performance.now();
    return [...this.#places].filter(([ticket, { real }]) => real && ticket.dueAt <= now).length;
  }

  join(ticket: Ticket): void {
    const place = { priority: ticket.priority - ticket.sponsoredAt / LIFETIME_MS, real: !ticket.speculative };
    const line = this.#lines.get(place.priority) ?? new Line();
    line.join(ticket);
    this.#lines.set(place.priority, line);
    this.#places.set(ticket, place);
    if (place.real) this.real++;
  }

  /** Says whether the ticket was waiting. */
  leave(ticket: Ticket): boolean {
    const place = this.#places.get(ticket);
    if (!place) return false;
    const line = this.#lines.get(place.priority)!;
    line.leave(ticket);
    if (!line.first) this.#lines.delete(place.priority);
    if (place.real) this.real--;
    return this.#places.delete(ticket);
  }
}
