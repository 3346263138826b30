import { isThenable, type Awaitable } from '../common/awaitable.js';

/**
 * Keeps a cell's reads and writes in the order in which they got their slots. A write may have to wait for its fence,
 * and a read that the program made after it, without waiting, must not start first.
 */
export class StartOrder {
  #last: Promise<void> | undefined;

  /** Resolves after `ready`, and after all that came before. There is nothing to wait for if nothing is pending. */
  after(ready: Awaitable<void>): Awaitable<void> {
    if (!this.#last && !isThenable(ready)) return undefined;
    const turn: Promise<void> = Promise.all([this.#last, ready]).then(() => {
      if (this.#last === turn) this.#last = undefined;
    });
    return (this.#last = turn);
  }
}
