import { Countdown } from '../../process/countdown.js';

/** Once a cell's body and calls are done, timers that are due within this time still run. */
const GRACE_MS = 1000;
const MAX_DELAY_MS = 2 ** 31 - 1;

interface Timer {
  countdown: Countdown;
  repeats: boolean;
  fire(): void;
}

/** A running cell's timers. Their times are by a clock that stands still while the cell is held. */
export class CellTimers {
  readonly #timers = new Map<number, Timer>();
  readonly #fire: (id: number) => void;
  /** The grace period starts again after each call, for timeouts. For intervals it runs from the body's end, or it might never end. */
  #deadline: number | undefined;
  #intervalDeadline = Infinity;
  #heldAt: number | undefined;
  #heldMs = 0;

  constructor(fire: (id: number) => void) {
    this.#fire = fire;
  }

  get size(): number {
    return this.#timers.size;
  }

  set(id: number, givenDelay: number, repeats: boolean): void {
    const delay = Math.min(Math.max(givenDelay, 1), MAX_DELAY_MS);
    const fire = (): void => {
      // It stays in the table, to be counted as cancelled.
      if (repeats && this.#now > this.#intervalDeadline) return;
      this.#timers.delete(id);
      if (repeats) this.set(id, delay, true);
      this.#fire(id);
    };
    const countdown = new Countdown(delay, fire);
    if (this.#heldAt !== undefined) countdown.pause();
    this.#timers.set(id, { countdown, repeats, fire });
  }

  clear(id: number): void {
    this.#timers.get(id)?.countdown.pause();
    this.#timers.delete(id);
  }

  hold(held: boolean): void {
    const now = performance.now();
    this.#heldMs += now - (this.#heldAt ?? now);
    this.#heldAt = held ? now : undefined;
    for (const { countdown } of this.#timers.values()) countdown[held ? 'pause' : 'resume']();
  }

  /** How long each timer has to go, soonest first. */
  left(): [id: number, ms: number][] {
    const left = Array.from(this.#timers, ([id, { countdown }]): [number, number] => [id, countdown.leftMs]);
    return left.sort((a, b) => a[1] - b[1]);
  }

  /** In a replay, the timers are held, and the tape says when one fires. */
  fireNow(id: number): void {
    if (!this.#timers.get(id)?.repeats) this.clear(id);
    this.#fire(id);
  }

  /** Ends a replay. Each timer goes on with the time that it had left. */
  restart(left: [id: number, ms: number][]): void {
    for (const [id, ms] of left) {
      const timer = this.#timers.get(id);
      if (timer) timer.countdown = new Countdown(ms, timer.fire);
    }
    this.hold(false);
  }

  bodyEnded(): void {
    this.#intervalDeadline = Math.min(this.#intervalDeadline, this.#now + GRACE_MS);
  }

  restartGrace(): void {
    this.#deadline = undefined;
  }

  /** Whether a cell that has nothing else to do should wait for a timer. */
  anyDueSoon(): boolean {
    const now = this.#now;
    const deadline = (this.#deadline ??= now + GRACE_MS);
    const intervalDeadline = now < this.#intervalDeadline ? this.#intervalDeadline : -Infinity;
    for (const { countdown, repeats } of this.#timers.values())
      if (now + countdown.leftMs <= (repeats ? intervalDeadline : deadline)) return true;
    return false;
  }

  clearAll(): void {
    for (const id of this.#timers.keys()) this.clear(id);
  }

  get #now(): number {
    return (this.#heldAt ?? performance.now()) - this.#heldMs;
  }
}
