/** A countdown that can be paused. */
export class Countdown {
  readonly #expire: () => void;
  #leftMs: number;
  #since: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(ms: number, expire: () => void) {
    this.#leftMs = ms;
    this.#expire = expire;
    this.resume();
  }

  get leftMs(): number {
    return this.#leftMs - (this.#since === undefined ? 0 : performance.now() - this.#since);
  }

  pause(): void {
    this.#leftMs = this.leftMs;
    this.#since = undefined;
    clearTimeout(this.#timer);
  }

  resume(): void {
    if (this.#since !== undefined) return;
    this.#since = performance.now();
    if (this.#leftMs < 2 ** 31) this.#timer = setTimeout(this.#expire, Math.max(0, this.#leftMs));
  }
}
