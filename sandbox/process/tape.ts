// A cell is suspended by ending it, and resumed by running it again. For the second run to be the same as the first, a
// *tape* holds all that the program learned apart from its calls' outcomes: the order in which results and timers
// reached it, what the clocks said, and its random bytes. Each of those has a track of its own.
//
// A replay gives the program its results only as the tape cues them. Where the tape ends, the cell goes on live, and
// what it learns from then on is added to the tape, so that it can be suspended again.
import type { Failure, FromReal, Mark, Replay, Reply, RunRequest, Tracks } from './protocol.js';
import type { Taping } from './taped-clock.js';

/** The host keeps the tape, within its journal's cap. It is sent a part once that has about so many bytes. */
const PART_BYTES = 64_000;

const SUSPENDED: Failure = { name: 'SuspendedError', message: 'The cell was suspended.' };
const DIVERGED: Failure = { name: 'DivergedError', message: 'The cell did not follow its tape.' };

export function sizeOfMark(mark: Mark): number {
  return 8 + (typeof mark === 'string' ? mark.length : 0);
}

export function tapingOf({ taped, replay }: RunRequest): Taping {
  return replay ? 'replay' : taped ? 'record' : 'off';
}

export class Tape {
  readonly #send: (message: FromReal) => void;
  readonly #stop: (failure: Failure) => void;
  #replay: Replay | undefined;
  /** How many marks of each track have been replayed. */
  readonly #played: Record<string, number> = {};
  /** The results that have arrived before their cue, in that order, and the cues that have come before their result. */
  readonly #held = new Map<number, () => void>();
  readonly #cued = new Set<number>();
  #part: Tracks = {};
  #partBytes = 0;
  #sealed = false;
  #pause: number[] | undefined;

  constructor(replay: Replay | undefined, send: (message: FromReal) => void, stop: (failure: Failure) => void) {
    this.#replay = replay;
    this.#send = send;
    this.#stop = stop;
  }

  get replaying(): boolean {
    return this.#replay !== undefined;
  }

  /** What the program prints now was given before it was suspended, or will be after it is resumed. */
  get muted(): boolean {
    return this.replaying || this.#pause !== undefined;
  }

  /** A result has been cued, and has yet to arrive. */
  get waiting(): boolean {
    return this.#cued.size > 0;
  }

  record(track: string, mark: Mark): void {
    if (this.#replay || this.#sealed) return;
    (this.#part[track] ??= []).push(mark);
    if ((this.#partBytes += sizeOfMark(mark)) > PART_BYTES) this.#flush();
  }

  /** The next mark of a track that is being replayed, if it has any more. */
  next(track: string): number | undefined {
    const played = this.#played[track] ?? 0;
    const mark = this.#replay?.tracks[track]?.[played];
    if (mark !== undefined) this.#played[track] = played + 1;
    return mark as number | undefined;
  }

  /** A reading: the one on the tape during a replay, and otherwise `live`, which is recorded. */
  through<Value extends Mark>(track: string, live: Value): Value {
    if (!this.#replay) return (this.record(track, live), live);
    const mark = this.next(track) as Value | undefined;
    if (mark === undefined) this.diverge();
    return mark ?? live;
  }

  bytes(live: Uint8Array): Uint8Array {
    const bytes = new Uint8Array(live.length);
    const taped = Buffer.from(this.through('random', Buffer.from(live).toString('base64')), 'base64');
    if (taped.length === bytes.length) bytes.set(taped);
    else this.diverge();
    return bytes;
  }

  /** For a `TapedClock`. */
  recordRun(time: number, count: number): void {
    this.record('clock', Number(time));
    this.record('clock', Number(count));
  }

  nextRun(): [time: number, count: number] | undefined {
    return this.#replay && [this.through('clock', 0), this.through('clock', 1)];
  }

  /** The result of the cell's nth call has arrived. During a replay, `give` waits for its cue. */
  arrived(nth: number, give: () => void): void {
    if (!this.#replay || this.#cued.delete(nth)) give();
    else this.#held.set(nth, give);
  }

  cue(nth: number): void {
    const give = this.#held.get(nth);
    if (this.#held.delete(nth)) give!();
    else this.#cued.add(nth);
  }

  diverge(): void {
    this.#stop(DIVERGED);
  }

  /**
   * The cues have run out. If that is where the cell was suspended, it is live from now on, and this returns true.
   * `prepare` gets what `pause` was given, before the program gets the results that are left over.
   */
  goLive(prepare: (pause: number[]) => void): boolean {
    const pause = this.#replay?.pause;
    if (!pause) return false;
    if (!this.#playedOut()) return (this.diverge(), false);
    this.#replay = undefined;
    this.#send({ type: 'replayed' });
    prepare(pause);
    for (const give of this.#held.values()) give();
    this.#held.clear();
    return true;
  }

  /** Ends the tape and stops the cell, which must be waiting. `pause` is what its language needs to go on with its timers. */
  pause(pause: number[]): void {
    this.#sealed = true;
    this.#pause = pause;
    this.#stop(SUSPENDED);
  }

  /** For the reply, once the cell has ended. One that was `stopped` ended at a place that no replay would find again. */
  end(stopped: boolean): Pick<Reply, 'taped'> {
    this.#flush();
    this.#sealed = true;
    return this.#pause || (!stopped && this.#playedOut()) ? { taped: { pause: this.#pause } } : {};
  }

  #playedOut(): boolean {
    return Object.entries(this.#replay?.tracks ?? {}).every(
      ([name, { length }]) => (this.#played[name] ?? 0) === length,
    );
  }

  #flush(): void {
    if (this.#partBytes > 0) this.#send({ type: 'taped', tracks: this.#part });
    this.#part = {};
    this.#partBytes = 0;
  }
}
