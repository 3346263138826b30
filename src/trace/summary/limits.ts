// The limits that hold in the replay of one cell. Calls are booked in the program's order, each at its own time.
import { CHANGES } from '../causes.js';
import type { CallSpan, CellSpan } from '../timeline.js';
import type { Scenario } from './replay.js';
import { countUpTo } from './sorted.js';

/** The default, for a trace that does not say. */
const MAX_IN_FLIGHT = 16;

export class Limits {
  readonly #change: string | undefined;
  readonly #inFlight: Slots;
  readonly #tools = new Map<string, Record<'concurrency' | 'rateLimit', Slots>>();

  constructor(cell: CellSpan | undefined, { level, change }: Scenario) {
    const { maxInFlight = MAX_IN_FLIGHT } = cell?.speculation ?? {};
    this.#change = change;
    this.#inFlight = new Slots(level === 'best' || change === CHANGES.budget('maxInFlight') ? undefined : maxInFlight);
  }

  /** When a call that is `wanted` at some time can start. Once the program has `asked`, no budget holds it back. */
  nextFree(call: CallSpan, wanted: number, asked: number): number {
    const { concurrency, rateLimit } = this.#slotsOf(call);
    return rateLimit.nextFree(concurrency.nextFree(Math.min(asked, this.#inFlight.nextFree(wanted))));
  }

  book(call: CallSpan, from: number, to: number, early: boolean): void {
    const { concurrency, rateLimit } = this.#slotsOf(call);
    if (early) this.#inFlight.book(from, to);
    concurrency.book(from, to);
    rateLimit.book(from, from + (call.declared?.rateLimit?.intervalMs ?? 0));
  }

  #slotsOf({ tool, declared }: CallSpan): Record<'concurrency' | 'rateLimit', Slots> {
    const slots = (name: string, size: number | undefined): Slots =>
      new Slots(this.#change === CHANGES.toolLimit(tool, name) ? undefined : size);
    const made = this.#tools.get(tool) ?? {
      concurrency: slots('concurrency', declared?.concurrency),
      rateLimit: slots('rateLimit', declared?.rateLimit?.limit),
    };
    this.#tools.set(tool, made);
    return made;
  }
}

class Slots {
  readonly #size: number;
  /** When each slot that has been used is free again, in order. */
  readonly #freeAt: number[] = [];

  /** Without a size there is no limit. */
  constructor(size: number | undefined) {
    this.#size = size && size >= 1 ? size : Infinity;
  }

  /** The first moment from `time` on at which a slot is free. */
  nextFree(time: number): number {
    return this.#freeAt.length < this.#size ? time : Math.max(time, this.#freeAt[0]!);
  }

  /** Takes the slot that became free last, which leaves the others for calls that can start sooner. */
  book(from: number, to: number): void {
    if (this.#size === Infinity) return;
    const free = countUpTo(this.#freeAt, from, Number);
    if (this.#freeAt.length >= this.#size) this.#freeAt.splice(Math.max(0, free - 1), 1);
    this.#freeAt.splice(countUpTo(this.#freeAt, to, Number), 0, to);
  }
}
