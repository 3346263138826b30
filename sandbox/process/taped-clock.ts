// This runs inside isolates. A program may read the clock millions of times a second, which is too often to tell the
// process of each reading. So the tape gets *runs*: a time, and how many readings in a row gave it.

export type Taping = 'off' | 'record' | 'replay';

/** The tape, which is in the process. */
export interface ClockTrack {
  record(time: number, count: number): void;
  /** `undefined` once the replay is over. */
  next(): [time: number, count: number] | undefined;
}

export class TapedClock {
  taping: Taping = 'off';
  readonly #track: ClockTrack;
  #time = 0;
  /** The readings of the present run: those that are left to replay, and those that the tape has not been told of. */
  #left = 0;
  #untold = 0;

  constructor(track: ClockTrack) {
    this.#track = track;
  }

  start(taping: Taping): void {
    this.taping = taping;
    this.#left = this.#untold = 0;
  }

  /** What the program is to see, where the clock says `live`. */
  read(live: number): number {
    if (this.taping === 'off') return live;
    if (this.taping === 'replay' && (this.#left > 0 || this.#fetch())) return (this.#left--, this.#time);
    if (live !== this.#time) this.flush();
    this.#untold++;
    return (this.#time = live);
  }

  /** Call it wherever the cell may be suspended, and at its end. */
  flush(): void {
    if (this.#untold > 0) this.#track.record(this.#time, this.#untold);
    this.#untold = 0;
  }

  #fetch(): boolean {
    const run = this.#track.next();
    if (!run) this.taping = 'record';
    else {
      this.#time = run[0];
      this.#left = run[1];
    }
    return run !== undefined;
  }
}
