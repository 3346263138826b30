/** So many reports of one call are passed on as they come. After that, only the latest in each interval is. */
const UNPACED_REPORTS = 256;
const INTERVAL_MS = 100;

/** What a running tool says of its progress. However much it says, only one report is ever held. */
export class Progress {
  readonly #emit: (data: unknown) => void;
  #count = 0;
  #emittedAt = 0;
  #held: [data: unknown] | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(emit: (data: unknown) => void) {
    this.#emit = emit;
  }

  add(data: unknown): void {
    this.#held = [data];
    const waitMs = this.#emittedAt + INTERVAL_MS - performance.now();
    if (++this.#count <= UNPACED_REPORTS || waitMs <= 0) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), waitMs).unref();
  }

  /** Passes on the report that is held, if there is one. */
  flush(): void {
    const held = this.#held;
    this.discard();
    this.#emittedAt = performance.now();
    if (held) this.#emit(held[0]);
  }

  discard(): void {
    clearTimeout(this.#timer);
    this.#held = this.#timer = undefined;
  }
}
