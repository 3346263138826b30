// What must hold in every case, whatever its cells compute: each call has one ending, tools and `authorize` run in
// their own cell's async context, and an abort stops everything that the cell started.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Call, CallEvent, Cell, CellOptions, CellResult, Repl } from '../../src/index.js';

const ENDINGS = ['claimed', 'ran', 'wasted'];
const STARTS = ['launched', 'started'];

const context = new AsyncLocalStorage<WatchedCell>();

/** A cell with an async context of its own, as a request to a server has. */
export class WatchedCell {
  /** The case's own cell that this one serves, or else this one. */
  readonly top: WatchedCell = context.getStore()?.top ?? this;
  readonly repl: Repl;
  readonly #cell: Cell;
  readonly #options: CellOptions;
  readonly #resumed = new AbortController();
  /** Its own, and that of each cell that has resumed it. */
  readonly ids: number[] = [];
  aborted = false;

  constructor(repl: Repl, options: CellOptions) {
    this.repl = repl;
    this.#cell = context.run(this, () => repl.cell(options));
    this.#options = options;
    this.ids.push(this.#cell.id);
  }

  get id() {
    return this.ids.at(-1);
  }

  write = (delta: string) => context.run(this, () => this.#cell.write(delta));
  end = () => context.run(this, () => this.#cell.end());
  run = (options?: { source: string }) =>
    context.run(this, () => this.#cell.run(options).then((result) => this.#resume(result)));

  abort = () => {
    this.aborted = true;
    this.#cell.abort();
    this.#resumed.abort();
  };

  /** Goes on from the bytes, in a new isolate, for as long as the cell is suspended. */
  async #resume(first: CellResult): Promise<CellResult> {
    if (!first.suspended) return first;
    const { signal: outer, speculation } = this.#options;
    const signal = AbortSignal.any([this.#resumed.signal, ...(outer ? [outer] : [])]);
    const unlisten = this.repl.on('cell', ({ type, cell }) => {
      if (type === 'opened' && context.getStore() === this) this.ids.push(cell);
    });
    const result = await this.#resume(
      await this.repl.resume({ suspended: first.suspended, signal, speculation }).finally(unlisten),
    );
    return { ...result, output: first.output + result.output };
  }
}

/** Watches one case. */
export class Audit {
  readonly faults: string[] = [];
  readonly #cells: WatchedCell[] = [];
  /** By id. `cell` is the one that the call's latest event named. */
  readonly #calls = new Map<string, { tool: string; events: string[]; cell?: WatchedCell }>();
  readonly #running = new Map<Promise<unknown>, Call>();

  open(repl: Repl, options: CellOptions): WatchedCell {
    const cell = new WatchedCell(repl, options);
    this.#cells.push(cell);
    return cell;
  }

  heard(repl: Repl, { id, type, tool, cell, cause }: CallEvent) {
    // It starts over in the resumed cell.
    if (cause?.kind === 'authorize' && cause.name === 'suspend') return void this.#calls.delete(id);
    const call = this.#calls.get(id) ?? { tool, events: [] };
    this.#calls.set(id, call);
    call.events.push(type);
    call.cell = this.#cells.find((other) => other.repl === repl && other.ids.includes(cell));
    if (STARTS.includes(type) && call.cell?.top.aborted) this.faults.push(`${tool} was ${type} after an abort`);
  }

  asked(repl: Repl, { tool }: Call) {
    if (context.getStore()?.repl !== repl) this.faults.push(`authorize ran for ${tool} outside its REPL's context`);
  }

  execute(call: Call, work: () => Promise<unknown>): Promise<unknown> {
    const cell = this.#calls.get(call.id)?.cell;
    if (!cell || context.getStore() !== cell) this.faults.push(`${call.tool} ran outside its cell's context`);
    if (cell?.top.aborted) this.faults.push(`${call.tool} began to run after an abort`);
    const running = work().finally(() => this.#running.delete(running));
    this.#running.set(running, call);
    return running;
  }

  checkStopped(aborted: WatchedCell) {
    for (const { id, tool, signal } of this.#running.values()) {
      const own = this.#calls.get(id)?.cell?.top === aborted;
      if (own && !signal.aborted) this.faults.push(`${tool} was left running after an abort`);
    }
  }

  /** Waits for the tools first, since one that was aborted may still be disposing of its child. */
  async checkEndings() {
    while (this.#running.size > 0) await Promise.allSettled(this.#running.keys());
    for (const { tool, events } of this.#calls.values()) {
      const endings = events.filter((type) => ENDINGS.includes(type)).length;
      if (endings !== 1) this.faults.push(`a call to ${tool} had ${endings} endings: ${events.join(', ')}`);
    }
  }
}
