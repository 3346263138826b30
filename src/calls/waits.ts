// The time that a cell spends waiting for something other than its tools: for a person, or for the claim of the early
// call that its REPL serves. Neither may count against the cell.
import type { Execution } from './execution.js';
import { MISSES } from './miss.js';

export interface WaitListener {
  /** The count of `wallMs` should stop, or go on. */
  paused(paused: boolean): void;
  /** The cell's timers should stand still, or go on. */
  held(held: boolean): void;
}

export class Waits {
  readonly #listener: WaitListener | undefined;
  #pauses = 0;
  #holds = 0;

  constructor(listener?: WaitListener) {
    this.#listener = listener;
  }

  async withClockPaused<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#pause(1);
    const result = await work();
    this.#pause(-1);
    return result;
  }

  /**
   * Waits until a child's call is real or aborted, or until `sooner` has come. The wait would not have happened under a
   * real parent, so if the child is given up meanwhile, what the parent makes of that must not be claimed.
   */
  async untilReal(execution: Execution, sooner?: Promise<unknown>): Promise<void> {
    const { family, signal } = execution;
    if (!execution.speculative || execution.aborted) return;
    let wake!: () => void;
    const woken = new Promise<void>((resolve) => (wake = resolve));
    const giveUp = (): void => {
      family.sponsor?.drop(MISSES.abandonedChild, false);
      wake();
    };
    const stopListening = family.onClaim(() => execution.speculative || wake());
    signal.addEventListener('abort', giveUp);
    this.#hold(execution, 1);
    await (sooner ? Promise.race([woken, sooner]) : woken);
    this.#hold(execution, -1);
    signal.removeEventListener('abort', giveUp);
    stopListening();
  }

  #hold({ family }: Execution, change: 1 | -1): void {
    family.countStall(change);
    this.#pause(change);
    this.#holds += change;
    if (this.#holds === Math.max(0, change)) this.#listener?.held(change > 0);
  }

  #pause(change: 1 | -1): void {
    this.#pauses += change;
    if (this.#pauses === Math.max(0, change)) this.#listener?.paused(change > 0);
  }
}
