// A program can make calls far faster than tools answer them, and be sent results faster than it takes them in. Both
// would pile up outside the isolate, where no limit sees them. So each side is made to wait for the other.
import type { Outcome } from './protocol.js';

/** The arguments of the calls in progress, past which the program waits. */
const MAX_ARGUMENT_BYTES = 128_000_000;
/** The results that the program has yet to be given, past which the host holds back further calls. */
const MAX_RESULT_BYTES = 32_000_000;

export function sizeOf(outcome: Outcome): number {
  return outcome.error ? outcome.error.message.length : outcome.value.size;
}

export class CallTraffic {
  /** The results that have arrived, and that the program has yet to be given. */
  resultBytes = 0;
  readonly #onCongestion: (congested: boolean) => void;
  #argumentBytes = 0;
  #congested = false;
  #asleep = false;
  #onRoom: (() => void) | undefined;

  constructor(onCongestion: (congested: boolean) => void) {
    this.#onCongestion = onCongestion;
  }

  get asleep(): boolean {
    return this.#asleep;
  }

  /** While the isolate sleeps it takes in no result, so the host must go on with the calls that it is waiting for. */
  set asleep(asleep: boolean) {
    this.#asleep = asleep;
    this.countResults(0);
  }

  countArguments(bytes: number): void {
    this.#argumentBytes += bytes;
    if (this.#argumentBytes <= MAX_ARGUMENT_BYTES) this.release();
  }

  countResults(bytes: number): void {
    this.resultBytes += bytes;
    const congested = this.resultBytes > MAX_RESULT_BYTES && !this.#asleep;
    if (congested !== this.#congested) this.#onCongestion((this.#congested = congested));
  }

  /** Calls `wake` once the program may make more calls. */
  whenRoom(wake: () => void): void {
    this.#onRoom = wake;
    this.countArguments(0);
  }

  release(): void {
    const wake = this.#onRoom;
    this.#onRoom = undefined;
    wake?.();
  }
}
