const FIRST_PAUSE_MS = 200;
const MAX_PAUSE_MS = 30_000;
/** A tool that has not failed for this long gets a fresh start. */
export const FORGET_AFTER_MS = 60_000;

/** A real call waits for early ones to drain for twice as long as they usually take, and at least this long. */
const MIN_DRAIN_MS = 2000;

interface Early {
  readonly speculative: boolean;
  revoke(): void;
}

/** A back-off as it is told to other hosts. With no `rounds`, it has been lifted. */
export interface Pause {
  leftMs: number;
  window: number;
  rounds: number;
}

/**
 * How hard one tool may be speculated on. A failed early call may have hit a limit that nobody declared, so launches
 * pause, for longer each time, and then resume with no more at once than were running when it failed. Each success
 * widens that window a little.
 */
export class BackOff {
  /** Hears when it slows down or is lifted. A limiter that several hosts share sets this. */
  listener: ((pause: Pause) => void) | undefined;
  /** The early executions in progress, each with when it started and what waits for its end. */
  readonly #running = new Map<Early, { startedAt: number; waiters: (() => void)[] }>();
  #window = Infinity;
  #pausedUntil = -Infinity;
  #rounds = 0;
  #draining = 0;
  #usualMs = 0;

  /** Whether one more may launch. */
  allows(): boolean {
    const sincePause = performance.now() - this.#pausedUntil;
    if (sincePause > FORGET_AFTER_MS) this.#reset();
    return sincePause >= 0 && this.#draining === 0 && this.#running.size < this.#window;
  }

  started(execution: Early): void {
    this.#running.set(execution, { startedAt: performance.now(), waiters: [] });
  }

  /** Does nothing for one that has not started, or has ended already. */
  ended(execution: Early, how: 'succeeded' | 'failed' | 'aborted'): void {
    const running = this.#running.get(execution);
    if (!running) return;
    this.#running.delete(execution);
    for (const wake of running.waiters) wake();
    if (how === 'failed') this.#slowDown();
    if (how !== 'succeeded') return;
    this.#usualMs = performance.now() - running.startedAt;
    this.#window += 1 / this.#window;
    if (performance.now() >= this.#pausedUntil) this.#rounds = 0;
  }

  /** The real call failed as the early one did, so speculation was not to blame. */
  forgive(): void {
    this.#reset();
    this.listener?.({ leftMs: 0, window: 0, rounds: 0 });
  }

  /** Takes on what the same tool has learnt on another host. */
  adopt({ leftMs, window, rounds }: Pause): void {
    if (rounds === 0) return this.#reset();
    this.#window = Math.min(this.#window, window);
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + leftMs);
    this.#rounds = Math.max(this.#rounds, rounds);
  }

  /**
   * Waits, with launches held, for the unclaimed early calls that are running. `undefined` if there are none. One that
   * takes too long is aborted: the program may never make it, and must not hang on it.
   */
  drain(): Promise<void> | undefined {
    const unclaimed = [...this.#running].filter(([{ speculative }]) => speculative);
    if (unclaimed.length === 0) return undefined;
    this.#draining++;
    let timer: NodeJS.Timeout;
    const late = new Promise(
      (resolve) => (timer = setTimeout(resolve, Math.max(MIN_DRAIN_MS, 2 * this.#usualMs)).unref()),
    );
    const ends = unclaimed.map(([, { waiters }]) => new Promise<void>((resolve) => waiters.push(resolve)));
    return Promise.race([Promise.all(ends), late]).then(() => {
      clearTimeout(timer);
      for (const [early] of unclaimed) if (early.speculative && this.#running.has(early)) early.revoke();
      this.#draining--;
      this.#slowDown(unclaimed.length);
    });
  }

  #reset(): void {
    this.#window = Infinity;
    this.#pausedUntil = -Infinity;
    this.#rounds = 0;
  }

  #slowDown(tolerated = this.#running.size): void {
    const now = performance.now();
    this.#window = Math.max(1, Math.min(this.#window, tolerated));
    if (now >= this.#pausedUntil)
      this.#pausedUntil = now + Math.min(MAX_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#rounds++);
    this.listener?.({ leftMs: this.#pausedUntil - now, window: this.#window, rounds: Math.max(1, this.#rounds) });
  }
}
