import type {
  CellUpdate,
  FromShadow,
  PassReport,
  PassRequest,
  SandboxConfig,
  ToShadow,
} from '../../../sandbox/process/protocol.js';
import type { Segment } from '../../../sandbox/process/state.js';
import type { CallCache } from '../../calls/cache.js';
import type { Account } from '../../calls/account.js';
import type { Launcher } from '../../calls/launcher.js';
import { Pacer, type Trigger } from './pacer.js';
import { openChannel, type Channel, type ProcessChoice } from './channel.js';
import type { StateStore } from './store.js';

/** After this many deaths, the shadow sits out the rest of the cell. */
const MAX_DEATHS = 2;
const OVERDUE_MS = 5000;

/** A cell as the shadow sees it. */
export interface ShadowedCell {
  readonly id: number;
  readonly account: Account;
  readonly seed: number;
  readonly readings: number[];
  readonly source: string;
  /** Changes when `source` is replaced rather than extended. */
  readonly revision: number;
  readonly ended: boolean;
  readonly running: boolean;
  /** Whether the cell might call a tool, and whether a pass over it could gain anything now. */
  readonly reachesTools: boolean;
  readonly worthAPass: boolean;
}

export interface ShadowContext {
  config: SandboxConfig;
  process: ProcessChoice;
  store: StateStore;
  cache: CallCache;
  launcher: Launcher;
  /** The cells to speculate on, in the order in which they would run. */
  cells(): ShadowedCell[];
  requestCopy(names: string[]): void;
}

/** The host's end of a shadow: asks for one pass at a time, sending only what is new. Nothing ever waits for it. */
export class ShadowClient {
  readonly #context: ShadowContext;
  readonly #pacer = new Pacer();
  #channel: Channel<ToShadow> | undefined;
  /**
   * How much the shadow has. It is `blank` while its process is up and it knows nothing, and `configured` once it has the
   * tools and limits. Only when `synchronized` does it know the present state, and any report until then is of an earlier one.
   */
  #state: 'unconnected' | 'connecting' | 'blank' | 'configured' | 'synchronized' | 'disposed' = 'unconnected';
  #sentCells = new Map<number, { revision: number; length: number }>();
  readonly #sentSegments = new Set<string>();
  readonly #sentTexts = new Map<number, string>();
  readonly #needs = new Set<string>();
  readonly #triggers = new Set<Trigger>();
  #passStartedAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #immediate: NodeJS.Immediate | undefined;
  /** The last pass found every call that its code will make. */
  #complete = false;
  #savedMs = 0;
  #deaths = 0;

  constructor(context: ShadowContext) {
    this.#context = context;
  }

  /** Starts the process. Never rejects: without a shadow, cells only run more slowly. */
  connect(): Promise<void> {
    return this.#connect().catch(() => this.#lose());
  }

  async #connect(): Promise<void> {
    if (this.#state !== 'unconnected') return;
    this.#state = 'connecting';
    const channel = openChannel<FromShadow, ToShadow>(this.#context.process, {
      // One that is stuck is about to die.
      receive: (message) =>
        message.type === 'report' ? this.#follow(message) : message.stuck || this.#lose(message.idle),
      died: () => {
        this.#channel = undefined;
        this.#lose();
      },
    });
    this.#channel = channel;
    channel.setBusy(true);
    const ready = await channel.ready.then(
      () => true,
      () => false,
    );
    channel.setBusy(false);
    if (!ready || this.#channel !== channel || this.#state !== 'connecting') return;
    this.#state = 'blank';
    channel.send({ type: 'prepare', config: this.#context.config });
    this.#schedule();
  }

  request(trigger: Trigger): void {
    if (this.#triggers.has(trigger)) return;
    this.#triggers.add(trigger);
    this.#schedule();
  }

  /** A call has ended, or a result has been withdrawn. */
  learned(expected: boolean): void {
    if (!expected || !this.#complete) this.request('result');
  }

  /** The real state has changed, or a cell has ended. */
  startOver(): void {
    this.#forgetState();
    this.#deaths = 0;
    this.#pacer.reset();
    this.cancel();
    this.request('urgent');
  }

  /** Stops the pass in progress, whose result is no longer of use. */
  cancel(): void {
    if (this.#passStartedAt === undefined) return;
    this.#channel?.send({ type: 'cancel' });
    // A frozen process would leave every REPL in it without a shadow for good.
    if (performance.now() - this.#passStartedAt > OVERDUE_MS) void this.#channel?.probe();
  }

  copied(): void {
    if ([...this.#needs].some((name) => this.#context.store.closure(name))) this.request('urgent');
  }

  async dispose(): Promise<void> {
    this.#state = 'disposed';
    clearTimeout(this.#timer);
    await this.#channel?.close();
  }

  #endPass(): void {
    this.#passStartedAt = undefined;
    this.#channel?.setBusy(false);
  }

  #forgetState(): void {
    if (this.#state === 'synchronized') this.#state = 'configured';
    this.#sentSegments.clear();
    this.#needs.clear();
    this.#context.launcher.forgetPlan();
  }

  #lose(idle = false): void {
    const interrupted = this.#passStartedAt !== undefined;
    if (this.#state === 'disposed') return;
    if (!idle && (this.#state === 'synchronized' || !interrupted)) this.#deaths++;
    this.#state = this.#channel ? 'blank' : 'unconnected';
    this.#endPass();
    this.#sentCells.clear();
    this.#sentTexts.clear();
    this.#forgetState();
    if (interrupted || !idle) this.#triggers.add('urgent');
    this.#schedule();
  }

  #schedule(): void {
    if (this.#triggers.size === 0 || this.#passStartedAt !== undefined || this.#immediate || this.#state === 'disposed')
      return;
    clearTimeout(this.#timer);
    const delay = Math.min(...Array.from(this.#triggers, (trigger) => this.#pacer.delayMs(trigger)));
    if (delay >= 1) {
      this.#timer = setTimeout(() => this.#pass(), delay);
      return;
    }
    // Deltas and results that arrive together make one pass.
    this.#immediate = setImmediate(() => {
      this.#immediate = undefined;
      this.#pass();
    });
  }

  #pass(): void {
    const cells = this.#context.cells();
    const last = cells.findLast(({ worthAPass }) => worthAPass);
    if (!last || this.#state === 'disposed' || this.#deaths >= MAX_DEATHS) return this.#triggers.clear();
    if (this.#state === 'unconnected' || this.#state === 'connecting') return void this.connect();
    this.#triggers.clear();

    const { config, store, cache } = this.#context;
    const synchronized = this.#state === 'synchronized';
    if (!synchronized) cache.changeAll();
    const segments = this.#takeSegments();
    const request: PassRequest = {
      type: 'pass',
      config: this.#state === 'blank' ? config : undefined,
      variables: synchronized ? undefined : store.variables,
      segments,
      texts: this.#takeTexts(segments),
      outcomes: cache.takeChanges(),
      cells: this.#takeCells(cells),
      maxAhead: last.account.budgets.maxAhead,
      maxGuesses: last.account.budgets.maxGuesses,
    };
    this.#state = 'synchronized';
    this.#complete = false;
    this.#passStartedAt = performance.now();
    this.#channel!.setBusy(true);
    this.#channel!.send(request);
  }

  #takeCells(cells: ShadowedCell[]): CellUpdate[] {
    const sent = this.#sentCells;
    this.#sentCells = new Map(cells.map(({ id, revision, source }) => [id, { revision, length: source.length }]));
    return cells.map(({ id, revision, source, ended, seed, readings, account, reachesTools }) => {
      const from = sent.get(id)?.revision === revision ? sent.get(id)!.length : 0;
      const { level } = account.budgets;
      return {
        id,
        from,
        text: source.slice(from),
        ended,
        seed,
        readings,
        level: level === 'off' ? 'balanced' : level,
        reachesTools,
      };
    });
  }

  #takeSegments(): Segment[] {
    const segments: Segment[] = [];
    for (const name of this.#needs) {
      const closure = this.#context.store.closure(name);
      if (closure) this.#needs.delete(name);
      for (const segment of closure ?? []) {
        if (!this.#sentSegments.has(segment.name)) segments.push(segment);
        this.#sentSegments.add(segment.name);
      }
    }
    return segments;
  }

  #takeTexts(segments: Segment[]): PassRequest['texts'] {
    const { texts } = this.#context.store;
    const changes = new Map<number, string | undefined>();
    for (const [id, text] of this.#sentTexts) {
      if (texts.get(id) === text) continue;
      this.#sentTexts.delete(id);
      changes.set(id, undefined);
    }
    for (const id of segments.flatMap((segment) => segment.texts)) {
      if (this.#sentTexts.has(id)) continue;
      this.#sentTexts.set(id, texts.get(id)!);
      changes.set(id, texts.get(id));
    }
    return [...changes];
  }

  #follow(report: PassReport): void {
    const { launcher, cache, store } = this.#context;
    const costMs = performance.now() - (this.#passStartedAt ?? 0);
    if (report.final) this.#endPass();
    if (this.#state !== 'synchronized') return this.#schedule();

    const cells = this.#context.cells();
    launcher.follow(report, new Map(cells.map(({ id, account }) => [id, account])));
    const fresh = report.needs.filter((name) => !this.#sentSegments.has(name) && !this.#needs.has(name));
    for (const name of fresh) this.#needs.add(name);
    const uncopied = fresh.filter((name) => !store.closure(name));
    if (uncopied.length > 0) this.#context.requestCopy(uncopied);
    if (uncopied.length < fresh.length) this.#triggers.add('urgent');
    if (!report.final) return;

    this.#complete = report.complete ?? false;
    const savedMs = cells[0]?.account.stats.savedMs ?? 0;
    this.#pacer.record({
      costMs,
      sourceChars: cells.at(-1)?.source.length ?? 0,
      exhausted: report.exhausted,
      backlogged: launcher.backlog > cache.inFlight.size,
      fruitless: Boolean(cells[0]?.running) && cache.unclaimed.size < 2 && savedMs - this.#savedMs < 2,
    });
    this.#savedMs = savedMs;
    this.#schedule();
  }
}
