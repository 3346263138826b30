/** How long past its time limit an isolate may run before only killing the process will stop it. */
const GRACE_MS = 1000;

/** Notices an isolate that outlasts its time limit. Entries are many and short, so they share a timer. */
export class Watchdog {
  readonly #onStuck: () => void;
  #deadline: number | undefined;
  #checkPending = false;

  constructor(onStuck: () => void) {
    this.#onStuck = onStuck;
  }

  start(limitMs: number): void {
    this.#deadline = performance.now() + limitMs + GRACE_MS;
    if (!this.#checkPending) this.#checkIn(GRACE_MS);
  }

  stop(): void {
    this.#deadline = undefined;
  }

  #checkIn(ms: number): void {
    this.#checkPending = true;
    setTimeout(() => this.#check(), ms);
  }

  #check(): void {
    this.#checkPending = false;
    if (this.#deadline === undefined) return;
    const leftMs = this.#deadline - performance.now();
    if (leftMs <= 0) this.#onStuck();
    else this.#checkIn(Math.min(leftMs, GRACE_MS));
  }
}
