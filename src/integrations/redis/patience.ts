import { timerMs } from '../../common/timers.js';

/** The deadlines of what waits for Redis. They run only while it is down: a long queue is no fault. */
export class Patience<Item> {
  readonly #waitMs: number;
  readonly #giveUp: (item: Item, outage: Error) => void;
  readonly #timers = new Map<Item, NodeJS.Timeout | undefined>();
  #outage: Error | undefined;

  constructor(waitMs: number, giveUp: (item: Item, outage: Error) => void) {
    this.#waitMs = waitMs;
    this.#giveUp = giveUp;
  }

  /** Why Redis is taken to be down, if it is. */
  get outage(): Error | undefined {
    return this.#outage;
  }

  set outage(outage: Error | undefined) {
    const changed = !outage !== !this.#outage;
    this.#outage = outage;
    if (changed) for (const item of this.#timers.keys()) this.#restart(item);
  }

  /** An item that is waiting already keeps its deadline. */
  wait(item: Item): void {
    if (!this.#timers.has(item)) this.#restart(item);
  }

  done(item: Item): void {
    clearTimeout(this.#timers.get(item));
    this.#timers.delete(item);
  }

  #restart(item: Item): void {
    const expire = (): void => {
      this.#timers.delete(item);
      this.#giveUp(item, this.#outage!);
    };
    clearTimeout(this.#timers.get(item));
    this.#timers.set(item, this.#outage && setTimeout(expire, timerMs(this.#waitMs)));
  }
}
