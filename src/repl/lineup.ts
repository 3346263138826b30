import type { OpenCell } from './cell.js';

/** A REPL's unfinished cells, in the order in which they are expected to run. */
export class Lineup {
  /** Those whose `run()` has been called, in the order of their turns. */
  readonly #submitted = new Set<OpenCell>();
  /** The others, in the order of their opening. */
  readonly #open = new Set<OpenCell>();
  /** Open cells that have shown no life since a later one was run, and may have been given up. */
  readonly #overtaken = new Set<OpenCell>();

  /** The cells to speculate on. */
  get expected(): OpenCell[] {
    return [...this.#submitted, ...this.#open].filter((cell) => !this.#overtaken.has(cell) && !cell.tooLong);
  }

  add(cell: OpenCell): void {
    this.#open.add(cell);
  }

  revive(cell: OpenCell): void {
    this.#overtaken.delete(cell);
  }

  /** Returns the cells that this one overtakes. */
  submit(cell: OpenCell): OpenCell[] {
    this.remove(cell);
    this.#submitted.add(cell);
    const passed = [...this.#open].filter((other) => other.id < cell.id && !this.#overtaken.has(other));
    for (const other of passed) this.#overtaken.add(other);
    return passed;
  }

  remove(cell: OpenCell): void {
    for (const cells of [this.#submitted, this.#open, this.#overtaken]) cells.delete(cell);
  }
}
