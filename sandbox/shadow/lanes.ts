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
    this.#queue = new PQueue({ concurrency: count, timeout: HOLD_MS });
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    let result!: Promise<Result>;
    // The queue's timeout only frees the lane. The work goes on, and how it ends is the answer.
    await this.#queue.add(() => (result = work())).catch(() => {});
    return result;
  }
}
