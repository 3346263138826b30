import type { Budgets } from '../repl/options.js';
import type { SharedTool } from './tool.js';
import type { CallEvent, CellStats, Limits, ReplOptions, Tracer } from '../types.js';
import type { Execution } from './execution.js';
import type { World } from '../changes/world.js';

/** What the calls of one REPL share. */
export interface CallHost {
  tools: ReadonlyMap<string, SharedTool>;
  limits: Required<Limits>;
  caller: unknown;
  authorize: ReplOptions['authorize'];
  parent: Execution | undefined;
  tracers: readonly Tracer[];
  world: World;
  emit(event: CallEvent): void;
}

/** The budgets and counts of one cell, or of one direct call. */
export class Account {
  readonly cell: number | undefined;
  readonly budgets: Budgets;
  readonly stats: CellStats = {
    launched: 0,
    claimed: 0,
    missed: 0,
    wasted: 0,
    savedMs: 0,
    streamMs: 0,
    runMs: 0,
    burst: false,
  };
  guesses = 0;
  finished = false;

  constructor(budgets: Budgets, cell?: number) {
    this.budgets = budgets;
    this.cell = cell;
  }
}
