import type { Outbox } from './outbox.js';

/** One request to run, and one to speculate on. */
const AT_ONCE = 2;

/**
 * The requests that take turns in one REPL: its cells, and the reading and setting of its state. A short request can
 * have a long answer, so a host that sent many and read nothing would have them all worked out and held. Instead the
 * REPL is given two at a time, in order, and none while the host is behind.
 */
export class Turns {
  readonly #outbox: Outbox;
  readonly #held = new Set<() => void>();
  #running = 0;
  #waitsForHost = false;

  constructor(outbox: Outbox) {
    this.#outbox = outbox;
  }

  /** A request whose `signal` aborts has nothing left to do, and so does not wait for its turn. */
  take<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve) => {
      const start = (): void => {
        if (this.#held.delete(start)) resolve(this.#run(work));
      };
      this.#held.add(start);
      signal?.addEventListener('abort', start);
      if (signal?.aborted) start();
      this.#advance();
    });
  }

  async #run<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#running++;
    try {
      return await work();
    } finally {
      this.#running--;
      this.#advance();
    }
  }

  #advance(): void {
    for (const start of this.#held) {
      if (this.#running >= AT_ONCE || this.#waitsForHost) return;
      if (this.#outbox.isBehind) return this.#waitForHost();
      start();
    }
  }

  #waitForHost(): void {
    this.#waitsForHost = true;
    void this.#outbox.whenRoom(async () => {
      this.#waitsForHost = false;
      this.#advance();
    });
  }
}
