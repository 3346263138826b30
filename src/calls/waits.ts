// The time that a cell spends waiting for something other than its tools: for a person, or for the claim of the early
// call that its REPL serves. Neither may count against the cell.
//
// A call that must wait for the claim *freezes* its cell. Later calls do not start, and the results of those that are
// running come as much later as the freeze lasted. So the program sees things happen in the order that they would have
// had under a real parent.
import type { Execution } from './execution.js';
import { MISSES } from './miss.js';

export interface WaitListener {
  /** The count of `wallMs` should stop, or go on. */
  paused(paused: boolean): void;
  /** The cell's timers should stand still, or go on. */
  held(held: boolean): void;
}

interface Freeze {
  since: number;
  /** The calls that are waiting for the claim. */
  holders: Set<Execution>;
  thawed: Promise<void>;
  thaw(): void;
}

export class Waits {
  readonly #listener: WaitListener | undefined;
  /** For each call that has waited for the claim, the cell's frozen time when it stopped waiting. */
  readonly #resumedAt = new Map<string, number>();
  #pauses = 0;
  #holds = 0;
  #freeze: Freeze | undefined;
  #earlierFrozenMs = 0;
  #hasReadClock = false;

  constructor(listener?: WaitListener) {
    this.#listener = listener;
  }

  /** How long the cell has been frozen in all. */
  get frozenMs(): number {
    return this.#earlierFrozenMs + (this.#freeze ? performance.now() - this.#freeze.since : 0);
  }

  /** Set while the cell is frozen. It resolves once the calls that were waiting have had their turn. */
  get thawed(): Promise<void> | undefined {
    return this.#freeze?.thawed;
  }

  /** The clock cannot be stopped, so a cell that reads it would notice a freeze. Its sponsor is dropped instead. */
  noteClockReading(): void {
    this.#hasReadClock = true;
    for (const { family } of [...(this.#freeze?.holders ?? [])]) family.sponsor?.drop(MISSES.abandonedChild, false);
  }

  async withClockPaused<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#pause(1);
    const result = await work();
    this.#pause(-1);
    return result;
  }

  /** Freezes the cell until a child's call is real or aborted. */
  async untilClaim(execution: Execution): Promise<void> {
    if (!execution.speculative || execution.aborted) return;
    if (!this.#freeze) {
      let thaw!: () => void;
      const thawed = new Promise<void>((resolve) => (thaw = resolve));
      this.#freeze = { since: performance.now(), holders: new Set(), thawed, thaw };
    }
    const freeze = this.#freeze;
    freeze.holders.add(execution);
    const real = this.untilReal(execution);
    if (this.#hasReadClock) this.noteClockReading();
    await real;
    this.#resumedAt.set(execution.id, this.frozenMs);
    freeze.holders.delete(execution);
    if (freeze.holders.size > 0) return;
    this.#earlierFrozenMs = this.frozenMs;
    this.#freeze = undefined;
    setImmediate(freeze.thaw);
  }

  /** Holds back a call's result for as long as the cell was frozen while the call ran. `from` is `frozenMs` at its start. */
  async makeUpFor({ id }: Execution, from: number): Promise<void> {
    const owedMs = this.frozenMs - Math.max(from, this.#resumedAt.get(id) ?? 0);
    const runningAt = (): number => performance.now() - this.frozenMs;
    const due = runningAt() + owedMs;
    while (this.#freeze || runningAt() < due)
      await (this.thawed ?? new Promise((resolve) => setTimeout(resolve, Math.max(0, due - runningAt())).unref()));
  }

  /** A call that could not start during a freeze owes nothing for it. */
  async untilThawed({ id }: Execution): Promise<void> {
    while (this.thawed) await this.thawed;
    this.#resumedAt.set(id, this.frozenMs);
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
