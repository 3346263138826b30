// What the server writes to its host. A host may read slowly, or not at all for a while, so whatever can wait does,
// before it has been turned into text: a tool's request, a REPL's next turn, and in the end the server's own reading.
// Events cannot wait, so past a limit they are left out, and the host is told how many.
import type { Writable } from 'node:stream';

/** With more than this unread, the host is behind. */
const MAX_UNREAD_BYTES = 16_000_000;
const MAX_UNREAD_EVENT_BYTES = 64_000_000;
/** What a message takes in memory besides its text, so that many small ones count too. */
const OVERHEAD_BYTES = 500;

export class Outbox {
  readonly #output: Writable;
  readonly #waiting = new Set<() => void>();
  #unread = 0;
  #unreadEvents = 0;
  /** How much the host has sent since it fell behind. */
  #takenIn = 0;
  #closed = false;

  constructor(output: Writable) {
    this.#output = output;
  }

  get isBehind(): boolean {
    return this.#unread > MAX_UNREAD_BYTES && !this.#closed;
  }

  get takesEvents(): boolean {
    return this.#unreadEvents <= MAX_UNREAD_EVENT_BYTES;
  }

  /** Writes at once. It throws for a message that cannot be turned into text. */
  send(message: unknown, isEvent = false): void {
    const line = Buffer.from(`${JSON.stringify(message)}\n`);
    const count = (bytes: number): void => {
      this.#unread += bytes;
      if (isEvent) this.#unreadEvents += bytes;
    };
    count(line.length + OVERHEAD_BYTES);
    this.#output.write(line, () => {
      count(-line.length - OVERHEAD_BYTES);
      this.#release();
    });
  }

  /**
   * Does `work` once the host is not behind, after the work that was given before it. If `signal` aborts first, it
   * does the work at once, so the work should look at the signal.
   */
  whenRoom<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (!this.isBehind || signal?.aborted) return work();
    return new Promise((resolve) => {
      const start = (): void => {
        this.#waiting.delete(start);
        signal?.removeEventListener('abort', start);
        resolve(work());
      };
      this.#waiting.add(start);
      signal?.addEventListener('abort', start);
    });
  }

  /**
   * The server has read a message of this length, and waits for this before it reads another. It does not stop as soon
   * as the host is behind, since a host with one thread may have to finish a write before it can read.
   */
  async took(length: number): Promise<void> {
    this.#takenIn = this.isBehind ? this.#takenIn + length + OVERHEAD_BYTES : 0;
    if (this.#takenIn > MAX_UNREAD_BYTES) await this.whenRoom(async () => (this.#takenIn = 0));
  }

  /** The host has gone, so nothing waits for it any more. */
  close(): void {
    this.#closed = true;
    this.#release();
  }

  #release(): void {
    for (const start of this.#waiting) {
      if (this.isBehind) return;
      start();
    }
  }
}
