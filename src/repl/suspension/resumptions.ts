// Which suspension a REPL can go on from, and how it gets back to the state that the suspended cell started with.
import type { SavedState } from '../../../sandbox/process/state.js';
import type { OpenCell } from '../cell.js';
import type { RunContext } from '../run-context.js';
import type { Origin, Suspension } from './recording.js';
import { replayWhole } from './replayer.js';

export class Resumptions {
  readonly #context: RunContext;
  /** The suspension that the REPL was opened with, whose origin is its state. */
  #opened: Suspension | undefined;
  /** That of its own last cell. It is given up when anything else changes the state, which going back would lose. */
  #own: Suspension | undefined;
  /** The latest cell, or request of the host's, to change the state, which may still be waiting for its turn. */
  #latestChange: object | undefined;

  constructor(context: RunContext) {
    this.#context = context;
  }

  /** The suspension that `resume()` goes on from, until a cell does. */
  get current(): Suspension | undefined {
    return this.#own ?? this.#opened;
  }

  /** Gives the REPL its first state. */
  open(from: SavedState | Suspension | undefined): Promise<unknown> {
    if (!from || !('recording' in from)) return this.#context.real.open(from);
    this.#opened = from;
    return this.#goBack(from);
  }

  noteChange(change: object): void {
    this.#latestChange = change;
    this.#own = undefined;
  }

  /** Notes a cell that is to run. Returns the state that it must first go back to, if any. */
  noteCell(cell: OpenCell): Origin | undefined {
    const origin = cell.resumes === this.#opened ? undefined : cell.resumes;
    if (cell.resumes) this.#opened = undefined;
    this.noteChange(cell);
    return origin;
  }

  /** Keeps the suspension of a cell that has run, unless a later change is already waiting. */
  keep(cell: OpenCell, suspension: Suspension | undefined): void {
    if (!cell.finished && this.#latestChange === cell) this.#own = suspension;
  }

  /** What a cell has to wait for, if anything: the state that it resumes from, or one from which it could be suspended. */
  prepare(cell: OpenCell, origin: Origin | undefined): Promise<unknown> | undefined {
    const { host, real, launcher, history } = this.#context;
    if (cell.resumes) launcher.abort();
    if (origin) return this.#goBack(origin);
    return host.authorize && history.repair(() => real.request({ type: 'checkpoint' }));
  }

  /** Makes the state what it was before a suspended cell. */
  async #goBack({ state, earlier }: Origin): Promise<void> {
    const { real, history } = this.#context;
    await real.open(state);
    history.update();
    for (const recording of earlier) await replayWhole(real, recording);
    if (earlier.length > 0) await real.demand({ type: 'checkpoint' });
  }
}
