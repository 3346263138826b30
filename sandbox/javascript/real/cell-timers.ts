/** Once a cell's body and calls are done, timers that are due within this time still run. */
const GRACE_MS = 1000;
const MAX_DELAY_MS = 2 ** 31 - 1;

interface Timer {
  handle: NodeJS.Timeout;
  due: number;
  repeats: boolean;
}

/** A running cell's timers. */
export class CellTimers {
  readonly #timers = new Map<number, Timer>();
  readonly #fire: (id: number) => void;
  /** The grace period starts again after each call, for timeouts. For intervals it runs from the body's end, or it might never end. */
  #deadline: number | undefined;
  #intervalDeadline = Infinity;

  constructor(fire: (id: number) => void) {
    this.#fire = fire;
  }

  get size(): number {
    return this.#timers.size;
  }

  set(id: number, givenDelay: number, repeats: boolean): void {
    const delay = Math.min(Math.max(givenDelay, 1), MAX_DELAY_MS);
    const fire = (): void => {
      // It stays in the table, to be counted as cancelled.
      if (repeats && performance.now() > this.#intervalDeadline) return;
      this.#timers.delete(id);
      if (repeats) this.set(id, delay, true);
      this.#fire(id);
    };
    this.#timers.set(id, { handle: setTimeout(fire, delay), due: performance.now() + delay, repeats });
  }

  clear(id: number): void {
    clearTimeout(this.#timers.get(id)?.handle);
    this.#timers.delete(id);
  }

  bodyEnded(): void {
    this.#intervalDeadline = Math.min(this.#intervalDeadline, performance.now() + GRACE_MS);
  }

  restartGrace(): void {
    this.#deadline = undefined;
  }

  /** Whether a cell that has nothing else to do should wait for a timer. */
  anyDueSoon(): boolean {
    const deadline = (this.#deadline ??= performance.now() + GRACE_MS);
    const intervalDeadline = performance.now() < this.#intervalDeadline ? this.#intervalDeadline : -Infinity;
    for (const { due, repeats } of this.#timers.values())
      if (due <= (repeats ? intervalDeadline : deadline)) return true;
    return false;
  }

  clearAll(): void {
    for (const id of this.#timers.keys()) this.clear(id);
  }
}
