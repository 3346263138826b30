const FIRST_PAUSE_MS = 200;
const MAX_PAUSE_MS = 30_000;
/** A tool that has not failed for this long gets a fresh start. */
const FORGET_AFTER_MS = 60_000;

/**
 * How hard one tool may be speculated on. A failed early call may have hit a limit that nobody declared, so launches
 * pause, for longer each time, and then resume with no more at once than were running when it failed. Each success
 * widens that window a little.
 */
export class BackOff {
  /** The early executions in progress, each as the promise of its end. */
  readonly #running = new Map<{ readonly speculative: boolean }, Promise<unknown>>();
  #window = Infinity;
  #pausedUntil = -Infinity;
  #rounds = 0;
  #draining = 0;

  /** Whether one more may launch. */
  allows(): boolean {
    const sincePause = performance.now() - this.#pausedUntil;
    if (sincePause > FORGET_AFTER_MS) this.forgive();
    return sincePause >= 0 && this.#draining === 0 && this.#running.size < this.#window;
  }

  started(execution: { readonly speculative: boolean }, end: Promise<unknown>): void {
    this.#running.set(execution, end);
  }

  ended(execution: { readonly speculative: boolean }, how: 'succeeded' | 'failed' | 'aborted'): void {
    this.#running.delete(execution);
    if (how === 'failed') this.#slowDown();
    if (how !== 'succeeded') return;
    this.#window += 1 / this.#window;
    if (performance.now() >= this.#pausedUntil) this.#rounds = 0;
  }

  /** The real call failed as the early one did, so speculation was not to blame. */
  forgive(): void {
    this.#window = Infinity;
    this.#pausedUntil = -Infinity;
    this.#rounds = 0;
  }

  /** Waits, with launches held, for the unclaimed early calls that are running. `undefined` if there are none. */
  drain(): Promise<void> | undefined {
    const unclaimed = [...this.#running].filter(([{ speculative }]) => speculative);
    if (unclaimed.length === 0) return undefined;
    this.#draining++;
    return Promise.all(unclaimed.map(([, end]) => end)).then(() => {
      this.#draining--;
      this.#slowDown(unclaimed.length);
    });
  }

  #slowDown(tolerated = this.#running.size): void {
    const now = performance.now();
    this.#window = Math.max(1, Math.min(this.#window, tolerated));
    if (now >= this.#pausedUntil)
      this.#pausedUntil = now + Math.min(MAX_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#rounds++);
  }
}
