import type { Interpreter } from '../isolate/interpreter.js';

/** Up to this size, memory is saved after every cell. It takes a few milliseconds. */
const SMALL_BYTES = 32 * 2 ** 20;
/** About how fast it is copied. */
const BYTES_PER_MS = 4 * 2 ** 20;

/**
 * A saved copy of Python's memory, to go back to when a cell had to be cut off in the middle of C code, or has filled
 * the memory. Unlike a checkpoint, it loses nothing, not even a running generator.
 *
 * A large memory is saved when the REPL is idle, or once the cells since the last save have taken as long as saving
 * would. So quick cells on a large state stay quick, and what could be lost is never much work.
 */
export class WayBack {
  readonly #interpreter: Interpreter;
  #unsaved: number[] = [];
  #unsavedMs = Infinity;

  constructor(interpreter: Interpreter) {
    this.#interpreter = interpreter;
  }

  /** Going back would lose nothing of earlier cells. */
  get current(): boolean {
    return this.#unsaved.length === 0;
  }

  noteCell(cell: number, ms: number): void {
    this.#unsaved.push(cell);
    this.#unsavedMs += ms;
  }

  /** The host has changed the state, which it could not be told of losing. */
  noteChange(): void {
    this.#unsavedMs = Infinity;
  }

  /** Saves the memory if that is due, and says whether it was. */
  async update(idle: boolean): Promise<boolean> {
    const { usedBytes } = this.#interpreter;
    const isDue = idle || usedBytes <= SMALL_BYTES || this.#unsavedMs >= usedBytes / BYTES_PER_MS;
    if (!isDue || (this.current && this.#unsavedMs === 0)) return false;
    await this.#interpreter.save();
    this.#unsaved = [];
    this.#unsavedMs = 0;
    return true;
  }

  /** Returns notes on what that loses of earlier cells. */
  async go(): Promise<string[]> {
    const lost = this.#unsaved.splice(0);
    this.#unsavedMs = 0;
    await this.#interpreter.reset();
    if (lost.length === 0) return [];
    const cells = lost.length === 1 ? `cell ${lost[0]}` : `cells ${lost[0]} to ${lost.at(-1)}`;
    return [`The state is large, so it had not been saved since before ${cells}. What changed there is lost too.`];
  }
}
