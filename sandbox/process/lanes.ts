import PQueue from 'p-queue';

/** Work that takes longer than this gives up its lane, so that one that spins or waits holds up no other. */
const HOLD_MS = 10;

/**
 * Lets a few shadows work at a time, in the order of asking. isolated-vm would start a thread for each, and then fifty
 * short passes would all end late, having crowded out the host and the real REPLs.
 */
export class Lanes {
  readonly #queue: PQueue;

  constructor(count: number) {
    this.#queue = new PQueue({ concurrency: count });
  }

  run<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve) => {
      // The queue's own timeout would build an error, with its stack, for every pass.
      const hold = (free: () => void): void => {
        const timer = setTimeout(free, HOLD_MS);
        resolve(
          work().finally(() => {
            clearTimeout(timer);
            free();
          }),
        );
      };
      void this.#queue.add(() => new Promise<void>(hold));
    });
  }
}
