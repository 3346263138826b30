/** Work that takes longer than this gives up its lane, so that one that spins or waits holds up no other. */
const HOLD_MS = 10;

/**
 * Lets a few shadows work at a time, in the order of asking. isolated-vm would start a thread for each, and then fifty
 * short passes would all end late, having crowded out the host and the real REPLs.
 */
export class Lanes {
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let held = true;
    const leave = (): void => {
      if (!held) return;
      held = false;
      clearTimeout(timer);
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    };
    const timer = setTimeout(leave, HOLD_MS);
    try {
      return await work();
    } finally {
      leave();
    }
  }
}
