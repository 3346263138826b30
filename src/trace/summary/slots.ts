import { countUpTo } from './sorted.js';

/** A limit on how many calls run at once, for calls that are booked one after another at any times. */
export class Slots {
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
