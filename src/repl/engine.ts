// Wires one REPL together: its cells, its two sandboxes, and the cache and launcher between them.
import PQueue from 'p-queue';
import type { RealRequest, Reply, SandboxConfig } from '../../sandbox/process/protocol.js';
import type { SavedState } from '../../sandbox/process/state.js';
import type { Budgets } from '../calls/account.js';
import { CallCache } from '../calls/cache.js';
import type { CallHost } from '../calls/call-host.js';
import { Launcher } from '../calls/launcher.js';
import type { Language } from '../languages/language.js';
import type { ReplOptions } from '../types.js';
import { CellRun, type RunContext } from './cell-run.js';
import { ABORTED_CELL, OpenCell, type CellHost } from './cell.js';
import { Events } from './events.js';
import { createCallHost } from './join.js';
import { Lineup } from './lineup.js';
import { DEFAULT_WARM_MS } from './options.js';
import { RealSandbox } from './sandbox/real-client.js';
import { ShadowClient } from './sandbox/shadow-client.js';
import { StateStore } from './sandbox/store.js';

export class Engine {
  readonly events = new Events();
  readonly host: CallHost;
  readonly #real: RealSandbox;
  /** Missing when no tool may run early. */
  readonly #shadow: ShadowClient | undefined;
  readonly #context: RunContext;
  readonly #cellHost: CellHost;
  /** Cells, and the host's own requests, take turns here. */
  readonly #turns = new PQueue({ concurrency: 1 });
  readonly #lineup = new Lineup();
  #run: CellRun | undefined;

  constructor(options: ReplOptions, language: Language, packages: SandboxConfig['packages']) {
    const { durable, dedicated = false, warmMs = DEFAULT_WARM_MS } = options;
    const host = createCallHost(
      options,
      (name, event, account) => this.events.emit(name, event, account),
      () => launcher.wake(),
    );
    const shapes = Array.from(host.tools, ([name, { definition }]) => {
      const { blocking = language.blocking, deterministic = false, effect } = definition;
      return { name, blocking, deterministic, write: effect === 'write', ...language.parametersOf?.(definition) };
    });
    const config: SandboxConfig = { limits: host.limits, tools: shapes, packages };
    const store = new StateStore(language.words);
    const cache = new CallCache(host, {
      moved: (launch) => launcher.wake(launch),
      changed: (expected) => this.#shadow?.learned(expected),
      overflowed: () => this.#shadow?.startOver(),
    });
    const launcher: Launcher = new Launcher(host, cache);
    const real = new RealSandbox(
      config,
      { durable, process: { main: language.main('real'), dedicated, warmMs } },
      store,
      {
        replaced: () => this.#shadow?.startOver(),
        copied: () => this.#shadow?.copied(),
      },
    );
    this.host = host;
    this.#real = real;
    this.#context = { host, real, cache, launcher, events: this.events };
    if (shapes.some(({ write }) => !write)) {
      this.#shadow = new ShadowClient({
        config,
        process: { main: language.main('shadow'), dedicated, warmMs },
        store,
        cache,
        launcher,
        requestCopy: (names) => real.send({ type: 'copy', names }),
        cells: () => (cache.replayable ? this.#lineup.expected : []),
      });
    }
    this.#cellHost = {
      events: this.events,
      sourceChars: host.limits.sourceChars,
      scanner: language.scanners([...host.tools.keys()]),
      holdsTools: () => real.holdsTools,
      changed: (trigger) => this.#shadow?.request(trigger),
      attended: (cell) => this.#lineup.revive(cell),
      enqueue: (cell) => this.#enqueue(cell),
      abort: (cell) => this.#abort(cell),
    };
  }

  async start(state: SavedState | undefined, speculates: boolean): Promise<void> {
    await Promise.all([this.#real.open(state), speculates && this.#shadow?.connect()]);
  }

  createCell(id: number, budgets: Budgets, onEnd: () => void): OpenCell {
    const cell = new OpenCell(this.#cellHost, id, budgets, onEnd);
    this.#lineup.add(cell);
    return cell;
  }

  /** A request of the host's own, after the cells that are already waiting. Throws if it fails. */
  request(request: RealRequest): Promise<Reply> {
    return this.#turns.add(() => this.#real.demand(request));
  }

  /** The state after the cells that are already waiting. */
  checkpoint(): Promise<SavedState> {
    return this.#turns.add(() => this.#real.save());
  }

  /** Cancels the launches that no cell owns any more. */
  abortLaunches(): void {
    this.#context.launcher.abort();
  }

  /** Every cell must have finished or been aborted. */
  async dispose(): Promise<void> {
    this.#context.launcher.dispose();
    this.host.scope.leave();
    await Promise.all([this.#real.dispose(), this.#shadow?.dispose()]);
  }

  #enqueue(cell: OpenCell): void {
    for (const { account } of this.#lineup.submit(cell)) this.#context.launcher.setAside(account);
    this.#shadow?.request('urgent');
    void this.#turns.add(() => cell.finished || this.#execute(cell));
  }

  async #execute(cell: OpenCell): Promise<void> {
    const { cache, launcher } = this.#context;
    const run = (this.#run = new CellRun(this.#context, cell));
    cell.start();
    const { expected } = this.#lineup;
    cache.followed = this.#shadow !== undefined && expected.some(({ account }) => account.budgets.level !== 'off');
    if (!expected.some(({ worthAPass }) => worthAPass)) this.#shadow?.cancel();
    const conclusion = await run
      .execute()
      .catch((error: Error) => ({ ...ABORTED_CELL, error: { name: 'SandboxError', message: error.message } }));
    this.#run = undefined;
    this.#turnPage();
    cell.finish(() => {
      this.#lineup.remove(cell);
      launcher.finish(cell.account, conclusion.error !== undefined);
      return conclusion;
    });
  }

  #abort(cell: OpenCell): void {
    const { cache, launcher } = this.#context;
    cell.finish(() => {
      this.#lineup.remove(cell);
      const conclusion = this.#run?.cell === cell ? this.#run.abort() : ABORTED_CELL;
      launcher.abort(cell.account);
      // What the shadow wanted for a cell can fill the journal before the cell runs.
      if (!this.#run && cache.journal.full) this.#turnPage();
      this.#shadow?.cancel();
      this.#shadow?.request('urgent');
      return conclusion;
    });
  }

  /** Forgets the calls of the cell that has run. */
  #turnPage(): void {
    this.#context.launcher.turnPage();
    this.#context.cache.turnPage();
    this.#shadow?.startOver();
  }
}
