// Wires one REPL together: its cells, its two sandboxes, and the cache and launcher between them.
import { createRequire } from 'node:module';
import type { ProcessChoice } from './sandbox/channel.js';
import PQueue from 'p-queue';
import type { RealRequest, Reply, SandboxConfig } from '../../sandbox/process/protocol.js';
import type { SavedState } from '../../sandbox/process/state.js';
import { CallCache } from '../calls/cache.js';
import { Execution } from '../calls/execution.js';
import type { CallHost } from '../calls/host.js';
import { Launcher } from '../calls/launcher.js';
import { World } from '../changes/world.js';
import { ABORTED, OpenCell, type CellHost } from './cell.js';
import { Events } from './events.js';
import { resolveLimits, type Budgets } from './options.js';
import { Reach } from '../languages/javascript/reach.js';
import { Run, type RunContext } from './cell-run.js';
import { RealSandbox } from './sandbox/real-client.js';
import { Shadow } from './sandbox/shadow-client.js';
import { StateStore } from './sandbox/store.js';
import { sharedOf } from '../calls/tool.js';
import type { ReplOptions } from '../types.js';

export class Engine {
  readonly events = new Events();
  readonly host: CallHost;
  readonly #store = new StateStore();
  readonly #real: RealSandbox;
  /** Missing when no tool may run early. */
  readonly #shadow: Shadow | undefined;
  readonly #context: RunContext;
  readonly #cellHost: CellHost;
  /** Cells, and the host's own requests, take turns here. */
  readonly #turns = new PQueue({ concurrency: 1 });
  /** Unfinished cells: those not yet run in the order of their opening, and the others in the order of their turns. */
  readonly #open = new Set<OpenCell>();
  readonly #submitted = new Set<OpenCell>();
  #run: Run | undefined;

  constructor(options: ReplOptions) {
    const tools = new Map(Object.entries(options.tools ?? {}).map(([name, tool]) => [name, sharedOf(tool)]));
    const limits = resolveLimits(options.limits);
    const parent = Execution.of(options.parent);
    const groups = [...tools.values()]
      .filter(({ definition }) => definition.effect !== 'pure')
      .map(({ worlds }) => worlds);
    this.host = {
      tools,
      limits,
      parent,
      caller: options.caller,
      authorize: options.authorize,
      tracers: options.trace ? [options.trace].flat() : (parent?.host.tracers ?? []),
      world: new World(groups, () => launcher.wake()),
      emit: (event) => this.events.emit('call', event),
    };

    const shapes = Array.from(tools, ([name, { definition }]) => {
      const { blocking = false, deterministic = false, effect } = definition;
      return { name, blocking, deterministic, write: effect === 'write' };
    });
    const processOf = (kind: string): ProcessChoice => ({
      main: createRequire(import.meta.url).resolve(`#sandbox/javascript/${kind}/main`),
      dedicated: options.dedicated ?? false,
    });
    const config: SandboxConfig = { limits, tools: shapes };
    const cache = new CallCache(this.host, {
      moved: (launch) => launcher.wake(launch),
      changed: (expected) => this.#shadow?.learned(expected),
    });
    const launcher: Launcher = new Launcher(this.host, cache);
    const real = new RealSandbox(config, { durable: options.durable, process: processOf('real') }, this.#store, {
      replaced: () => this.#shadow?.restart(),
      copied: () => this.#shadow?.copied(),
    });
    this.#real = real;
    this.#context = { host: this.host, real, cache, launcher, events: this.events };
    if (shapes.some(({ write }) => !write)) {
      const requestCopy = (names: string[]): void => real.send({ type: 'copy', names });
      this.#shadow = new Shadow({
        config,
        process: processOf('shadow'),
        store: this.#store,
        cache,
        launcher,
        requestCopy,
        drafts: () => this.#drafts(),
      });
    }
    this.#cellHost = {
      events: this.events,
      reach: new Reach([...tools.keys()]),
      sourceChars: limits.sourceChars,
      holdsTools: () => real.holdsTools,
      changed: (trigger) => this.#shadow?.request(trigger),
      enqueue: (cell) => this.#enqueue(cell),
      abort: (cell) => this.#abort(cell),
    };
  }

  async start(state: SavedState | undefined, speculates: boolean): Promise<void> {
    await Promise.all([this.#real.open(state), speculates && this.#shadow?.connect()]);
  }

  openCell(id: number, budgets: Budgets, onEnd: () => void): OpenCell {
    const cell = new OpenCell(this.#cellHost, id, budgets, onEnd);
    this.#open.add(cell);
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

  /** Every cell must have finished or been aborted. */
  async dispose(): Promise<void> {
    this.#context.launcher.dispose();
    this.host.world.leave();
    await Promise.all([this.#real.dispose(), this.#shadow?.dispose()]);
  }

  #drafts(): OpenCell[] {
    return [...this.#submitted, ...this.#open].filter(({ overtaken, tooLong }) => !overtaken && !tooLong);
  }

  #enqueue(cell: OpenCell): void {
    for (const earlier of this.#open) {
      if (earlier.id >= cell.id || earlier.overtaken) continue;
      earlier.overtaken = true;
      this.#context.launcher.setAside(earlier.account);
    }
    this.#open.delete(cell);
    this.#submitted.add(cell);
    cell.overtaken = false;
    this.#shadow?.request('urgent');
    void this.#turns.add(() => cell.finished || this.#execute(cell));
  }

  async #execute(cell: OpenCell): Promise<void> {
    const { cache, launcher } = this.#context;
    this.#run = new Run(this.#context, cell);
    cell.running = true;
    if (!this.#drafts().some(({ worthAPass }) => worthAPass)) this.#shadow?.cancel();
    this.events.emit('cell', { type: 'started', cell: cell.id, time: performance.now(), source: cell.source });
    const ending = await this.#run
      .execute()
      .catch((error: Error) => ({ ...ABORTED, error: { name: 'SandboxError', message: error.message } }));
    this.#run = undefined;
    this.#submitted.delete(cell);

    if (!cell.finished) launcher.finish(cell.account, ending.error !== undefined);
    launcher.restart(true);
    cache.restart();
    this.#shadow?.restart();
    cell.finish(ending);
  }

  #abort(cell: OpenCell): void {
    const ending = this.#run?.cell === cell ? this.#run.abort() : ABORTED;
    this.#open.delete(cell);
    this.#submitted.delete(cell);
    this.#context.launcher.abort(cell.account);
    this.#shadow?.cancel();
    this.#shadow?.request('urgent');
    cell.finish(ending);
  }
}
