import { AsyncResource } from 'node:async_hooks';
import type { CellStats, SpeculationOptions } from '../types.js';
import type { Ledger } from './ledger.js';
import { StartOrder } from './start-order.js';
import { WriteLog } from './write-log.js';

export type Budgets = Required<SpeculationOptions>;

/** Code that arrives within this time did not really stream. */
const BURST_MS = 5;

/** What the calls of one cell, or one direct call, belong to: its budgets, its counts and its async context. */
export class Account {
  readonly cell: number | undefined;
  readonly budgets: Budgets;
  readonly stats: Omit<CellStats, 'runMs' | 'burst'> = {
    launched: 0,
    claimed: 0,
    missed: 0,
    wasted: 0,
    savedMs: 0,
    streamMs: 0,
  };
  /** Made by the first report. */
  ledger: Ledger | undefined;
  guesses = 0;
  finished = false;
  readonly starts = new StartOrder();
  readonly writes = new WriteLog();
  readonly #context = new AsyncResource('sptc.cell');

  /** Make it in the async context of whoever opens the cell. */
  constructor(budgets: Budgets, cell?: number) {
    this.budgets = budgets;
    this.cell = cell;
  }

  get burst(): boolean {
    return this.stats.streamMs < BURST_MS;
  }

  /**
   * Runs a callback of the user's in the cell's async context. What sets a callback off is a message from a shared
   * process, or a slot that another REPL freed, and their contexts may be another tenant's. Each callback gets a
   * resource of its own, so that what it stores there does not reach the next.
   */
  within<Result>(work: () => Result): Result {
    return this.#context.runInAsyncScope(() => new AsyncResource('sptc.callback').runInAsyncScope(work));
  }
}
