// The order in which things reached a JavaScript cell, as a track of its tape. A cue is n for the result of the cell's
// nth call, -n for its nth timer, and 0 for the copying of its value. The isolate's own numbers run on from cell to
// cell, so they would differ in a replay.
import type { Failure, FromReal, Replay } from '../../process/protocol.js';
import { Tape } from '../../process/tape.js';
import type { CellTimers } from './cell-timers.js';

const DELIVER = 0;
/** In a pause, the time left of a timer that had fired, and whose callback had yet to run. */
const FIRED = -1;

export interface CueTarget {
  send(message: FromReal): void;
  stop(failure: Failure): void;
  callCount(): number;
  deliver(): void;
}

export class Cues {
  readonly tape: Tape;
  /** The cell is to be paused as soon as it waits. */
  suspending = false;
  readonly #timers: CellTimers;
  readonly #target: CueTarget;
  /** The timers that have fired, and whose callbacks have yet to run. */
  readonly #fired: number[] = [];
  /** The isolate's number for the timer before the cell's first. */
  #lastTimerBefore: number | undefined;
  /** The blocking call for which the isolate is asleep. */
  #asleepFor: number | undefined;

  constructor(replay: Replay | undefined, timers: CellTimers, target: CueTarget) {
    this.tape = new Tape(replay, target.send, target.stop);
    this.#timers = timers;
    this.#target = target;
    if (replay) timers.hold(true);
  }

  /** It is for the tape to say what happens next. */
  get due(): boolean {
    return this.tape.replaying && !this.tape.waiting;
  }

  given(nth: number): void {
    this.#asleepFor = undefined;
    this.tape.record('cues', nth);
  }

  delivered(): void {
    this.tape.record('cues', DELIVER);
  }

  timerSet(id: number): void {
    this.#lastTimerBefore ??= id - 1;
  }

  timerDue(id: number): void {
    this.#fired.push(id);
  }

  timerFired(): void {
    this.tape.record('cues', -this.#nthTimer(this.#fired.shift()!));
  }

  /** These two are called before and after a blocking call is made, which may be settled at once. */
  blocking(): void {
    this.#asleepFor = this.#target.callCount() + 1;
  }

  blocked(): void {
    if (this.#asleepFor === undefined) return;
    if (this.suspending) this.pause();
    else if (this.tape.replaying && !this.play()) this.tape.diverge();
  }

  suspend(): void {
    this.suspending = true;
    if (this.#asleepFor !== undefined) this.pause();
  }

  /** The pause lists each timer, and the time that it had left. */
  pause(): void {
    const left = this.#timers.left().map(([id, ms]) => [id, Math.max(0, ms)]);
    const timers = [...this.#fired.map((id) => [id, FIRED]), ...left];
    this.tape.pause(timers.flatMap(([id, ms]) => [this.#nthTimer(id!), ms!]));
  }

  /** Follows the next cue, or goes live if there is none. Returns false if the cell has come to its end instead. */
  play(): boolean {
    const cue = this.tape.next('cues');
    if (cue === undefined) return this.tape.goLive((pause) => this.#restartTimers(pause));
    if (cue !== (this.#asleepFor ?? cue) || cue > this.#target.callCount()) this.tape.diverge();
    else if (cue > 0) this.tape.cue(cue);
    else if (cue === DELIVER) this.#target.deliver();
    else if (this.#lastTimerBefore === undefined) this.tape.diverge();
    else this.#timers.fireNow(this.#lastTimerBefore - cue);
    return true;
  }

  #nthTimer(id: number): number {
    return id - this.#lastTimerBefore!;
  }

  #restartTimers(pause: number[]): void {
    const left: [id: number, ms: number][] = [];
    for (let i = 0; i < pause.length; i += 2) {
      const id = (this.#lastTimerBefore ?? NaN) + pause[i]!;
      if (pause[i + 1] === FIRED) this.#timers.fireNow(id);
      else left.push([id, pause[i + 1]!]);
    }
    this.#timers.restart(left);
  }
}
