/** How long past its time limit an isolate may run before only killing the process will stop it. */
const GRACE_MS = 1000;

/** Notices an isolate that outlasts its time limit. Entries are many and short, so they share a timer. */
export class Watchdog {
  readonly #onStuck: () => void;
  #deadline: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(onStuck: () => void) {
    this.#onStuck = onStuck;
  }

  start(limitMs: number): void {
    this.#deadline = performance.now() + limitMs + GRACE_MS;
    this.#timer ??= setTimeout(() => this.#check(), GRACE_MS);
  }

  stop(): void {
    this.#deadline = undefined;
  }

  #check(): void {
    this.#timer = undefined;
    if (this.#deadline === undefined) return;
    const leftMs = this.#deadline - performance.now();
    if (leftMs <= 0) this.#onStuck();
    else this.#timer = setTimeout(() => this.#check(), Math.min(leftMs, GRACE_MS));
  }
}
