// Wires one REPL together: its cells, its two sandboxes, and the cache and launcher between them.
import { isDeepStrictEqual } from 'node:util';
import PQueue from 'p-queue';
import type { RealRequest, Reply, SandboxConfig } from '../../sandbox/process/protocol.js';
import type { SavedState } from '../../sandbox/process/state.js';
import type { Budgets } from '../calls/account.js';
import { CallCache } from '../calls/cache.js';
import type { CallHost } from '../calls/call-host.js';
import { Launcher } from '../calls/launcher.js';
import type { Language } from '../languages/language.js';
import type { ReplOptions } from '../types.js';
import { CellRun } from './cell-run.js';
import { ABORTED_CELL, OpenCell, type CellHost, type Conclusion } from './cell.js';
import { Events } from './events.js';
import { createCallHost, replaceTools } from './join.js';
import { Lineup } from './lineup.js';
import { DEFAULT_WARM_MS } from './options.js';
import type { RunContext } from './run-context.js';
import { RealSandbox } from './sandbox/real-client.js';
import { ShadowClient, type ShadowContext } from './sandbox/shadow-client.js';
import { StateStore } from './sandbox/store.js';
import { forgetReplaced } from './suspension/catch-up.js';
import { History } from './suspension/history.js';
import type { Origin, Suspension } from './suspension/recording.js';
import { Resumptions } from './suspension/resumptions.js';
import { Toolset, type ToolChanges } from './toolset.js';
import { unheardWrites } from './write-report.js';

function sandboxFailure({ message }: Error): Conclusion {
  return { ...ABORTED_CELL, error: { name: 'SandboxError', message } };
}

export class Engine {
  readonly events = new Events();
  readonly host: CallHost;
  toolset: Toolset;
  readonly #language: Language;
  readonly #real: RealSandbox;
  /** Missing when no tool may run early. */
  #shadow: ShadowClient | undefined;
  readonly #shadowContext: Omit<ShadowContext, 'config'>;
  /** Whether a shadow is started ahead of the first cell that needs it. */
  #speculates = false;
  readonly #context: RunContext;
  readonly #cellHost: CellHost;
  /** Cells, and the host's own requests, take turns here. */
  readonly #turns = new PQueue({ concurrency: 1 });
  readonly #lineup = new Lineup();
  readonly #resumptions: Resumptions;
  #run: CellRun | undefined;

  constructor(options: ReplOptions, language: Language, packages: SandboxConfig['packages']) {
    const { durable, dedicated = false, warmMs = DEFAULT_WARM_MS } = options;
    const toolset = new Toolset(language, options.tools, options.toolSearch);
    const host = createCallHost(
      { ...options, tools: toolset.callable },
      (name, event, account) => this.events.emit(name, event, account),
      () => launcher.wake(),
    );
    const config: SandboxConfig = { limits: host.limits, tools: toolset.shapes, packages };
    const store = new StateStore(language.words);
    const history = new History(store, host.limits.journalBytes);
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
        replaced: () => (history.update(), this.#shadow?.startOver()),
        copied: () => (history.update(), this.#shadow?.copied()),
      },
    );
    this.host = host;
    this.toolset = toolset;
    this.#language = language;
    this.#real = real;
    this.#context = { language: language.name, host, real, cache, launcher, events: this.events, history };
    this.#resumptions = new Resumptions(this.#context);
    this.#shadowContext = {
      process: { main: language.main('shadow'), dedicated, warmMs },
      store,
      cache,
      launcher,
      requestCopy: (names) => real.send({ type: 'copy', names }),
      cells: () => {
        const { expected } = this.#lineup;
        return cache.replayable && !expected.some(({ resumes }) => resumes) ? expected : [];
      },
    };
    this.#shadow = this.#createShadow();
    this.#cellHost = {
      events: this.events,
      limits: host.limits,
      scanner: language.scanners([...host.tools.keys()]),
      holdsTools: () => real.holdsTools,
      changed: (trigger) => this.#shadow?.request(trigger),
      attended: (cell) => this.#lineup.revive(cell),
      enqueue: (cell) => this.#enqueue(cell),
      abort: (cell) => this.#abort(cell),
    };
  }

  async start(from: SavedState | Suspension | undefined, speculates: boolean): Promise<void> {
    await Promise.all([this.#resumptions.open(from), speculates && this.#shadow?.connect()]);
    this.#speculates = speculates;
  }

  /** The suspension that `resume()` goes on from, until a cell does. */
  get suspension(): Suspension | undefined {
    return this.#resumptions.current;
  }

  createCell(id: number, budgets: Budgets, onEnd: () => void, resumes?: Suspension): OpenCell {
    const cell = new OpenCell(this.#cellHost, id, budgets, onEnd, resumes);
    this.#lineup.add(cell);
    return cell;
  }

  /** A request of the host's own, after the cells that are already waiting. Throws if it fails. */
  request(request: RealRequest): Promise<Reply> {
    if (request.type === 'set') this.#resumptions.noteChange(request);
    return this.#turns.add(() => this.#real.demand(request));
  }

  /** The state after the cells that are already waiting. */
  checkpoint(): Promise<SavedState> {
    return this.#turns.add(() => this.#real.save());
  }

  /** Changes the tools, after the cells that are already waiting. */
  setTools(changes: ToolChanges): Promise<void> {
    return this.#turns.add(async () => {
      const toolset = this.toolset.with(changes);
      // A server that has reconnected gives new tools of the same shapes, and then the sandboxes need hear nothing.
      const reshaped = !isDeepStrictEqual(toolset.shapes, this.toolset.shapes);
      // A suspension would take the cells since the last checkpoint along, and replay them with the wrong tools.
      if (this.#context.history.bytes > 0) await this.#real.request({ type: 'checkpoint' });
      if (reshaped) await this.#real.setTools(toolset.shapes);
      this.#real.checkOpen();

      if (this.suspension) forgetReplaced(this.suspension, this.toolset.callable, toolset.callable);
      this.toolset = toolset;
      replaceTools(this.host, toolset.callable);
      this.#cellHost.scanner = this.#language.scanners([...this.host.tools.keys()]);
      this.#context.launcher.dropReplaced();
      const outdated = reshaped ? this.#shadow : undefined;
      if (reshaped) this.#shadow = this.#createShadow();
      this.#turnPage();
      // The new shadow connects first, so that the process stays.
      await Promise.all([this.#speculates && this.#shadow?.connect(), outdated?.dispose()]);
    });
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

  #createShadow(): ShadowClient | undefined {
    return this.toolset.mayLaunch ? new ShadowClient({ ...this.#shadowContext, config: this.#real.config }) : undefined;
  }

  #enqueue(cell: OpenCell): void {
    for (const { account } of this.#lineup.submit(cell)) this.#context.launcher.setAside(account);
    this.#shadow?.request('urgent');
    const origin = this.#resumptions.noteCell(cell);
    void this.#turns.add(() => cell.finished || this.#execute(cell, origin));
  }

  async #execute(cell: OpenCell, origin: Origin | undefined): Promise<void> {
    const { cache, launcher } = this.#context;
    const preparing = this.#resumptions.prepare(cell, origin);
    const failure = preparing && (await preparing.then(() => undefined, sandboxFailure));
    if (failure) cell.finish(() => (this.#lineup.remove(cell), launcher.abort(cell.account), failure));
    if (cell.finished) return;
    const run = (this.#run = new CellRun(this.#context, cell));
    cell.start();
    const { expected } = this.#lineup;
    cache.followed = this.#shadow !== undefined && expected.some(({ account }) => account.budgets.level !== 'off');
    if (!expected.some(({ worthAPass }) => worthAPass)) this.#shadow?.cancel();
    const conclusion = await run.execute().catch(sandboxFailure);
    this.#resumptions.keep(cell, run.suspension);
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
      this.#real.notes.push(...unheardWrites(cell.account.writes, this.host.limits));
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
