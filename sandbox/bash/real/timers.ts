import { Countdown } from '../../process/countdown.js';

/** A cell's `sleep` and `timeout` commands. Time can stand still for them. */
export class Timers {
  readonly #onDue: (timer: number) => void;
  readonly #countdowns = new Map<number, Countdown>();
  #held = false;

  constructor(onDue: (timer: number) => void) {
    this.#onDue = onDue;
  }

  /** For the tape: each timer's number, and then the time that it has left. */
  get remaining(): number[] {
    return [...this.#countdowns].flatMap(([timer, { leftMs }]) => [timer, Math.max(0, leftMs)]);
  }

  set(timer: number, ms: number): void {
    this.clear(timer);
    const countdown = new Countdown(ms, () => this.#onDue(timer));
    this.#countdowns.set(timer, countdown);
    if (this.#held) countdown.pause();
  }

  /** Says whether there was such a timer. One that is due is kept until the cell has been told. */
  clear(timer: number): boolean {
    this.#countdowns.get(timer)?.pause();
    return this.#countdowns.delete(timer);
  }

  hold(held: boolean): void {
    this.#held = held;
    for (const countdown of this.#countdowns.values()) countdown[held ? 'pause' : 'resume']();
  }
}
