// Launches and retracts calls to match what the latest pass wants. The shadow only asks: every rule about what may run
// early is applied here, to arguments and keys that the host works out for itself.
import type { PassReport } from '../../sandbox/process/protocol.js';
import { overlaps } from '../changes/resources.js';
import type { SharedTool } from './tool.js';
import type { CallReason } from '../types.js';
import type { CallCache } from './cache.js';
import type { Account, CallHost } from './host.js';
import type { Launch } from './launch.js';
import { WantedCall } from './wanted.js';

/** How long the launches of a failed cell wait for its retry. */
const KEEP_MS = 60_000;
const BACK_OFF_POLL_MS = 50;
const MAX_REFILL_DELAY_MS = 8;

interface Planned {
  call: WantedCall;
  occurrence: number;
  account: Account;
  line: number;
  guess: boolean;
  timers: number;
  open: boolean;
}

export class Launcher {
  /** Wanted calls that wait only for room. */
  backlog = 0;
  readonly #host: CallHost;
  readonly #cache: CallCache;
  readonly #known = new Map<number, WantedCall>();
  #plan: Planned[] = [];
  /** The plan may hold a call that has yet to launch. */
  #unfinished = false;
  #timersFired = 0;
  #scheduled = false;
  #refill: NodeJS.Timeout | undefined;
  #poll: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(host: CallHost, cache: CallCache) {
    this.#host = host;
    this.#cache = cache;
  }

  /** `accounts` are those of the cells that may still make calls. */
  follow({ definitions, wants, conclusive }: PassReport, accounts: ReadonlyMap<number, Account>): void {
    for (const definition of definitions) {
      const tool = this.#host.tools.get(definition.tool);
      if (tool) this.#known.set(definition.number, new WantedCall(definition, tool, this.#host, this.#cache));
    }
    if (!wants) return;

    const wanted = new Set<Launch>();
    this.#plan = [];
    for (const [number, occurrence, cell, line, guess, timers, open] of wants) {
      const call = this.#known.get(number);
      const account = accounts.get(cell);
      if (!call || !account) continue;
      const made = call.slot?.made[occurrence];
      if (made && (made.outcome || !call.isWrite)) continue;
      this.#plan.push({ call, occurrence, account, line, guess, timers, open });
      const launch = call.slot?.live[occurrence - call.slot.made.length];
      // A call that has become a mere guess is worth finishing, but not worth starting.
      if (!launch || (launch.state === 'waiting' && guess && account.budgets.level !== 'aggressive')) continue;
      wanted.add(launch);
      launch.execution.account = account;
    }
    for (const launch of [...this.#cache.unclaimed.keys()]) {
      if (!wanted.has(launch) && !launch.kept && (conclusive || launch.state === 'waiting')) launch.drop('retracted');
    }
    clearTimeout(this.#refill);
    this.#refill = undefined;
    this.#pump();
  }

  /**
   * Launches more if there is room. After a slow call has ended, it waits a moment for the pass that sees the result:
   * what depends on that result comes earlier in the program, and would otherwise have to preempt.
   */
  wake(cause?: Launch): void {
    this.#unfinished ||= cause?.state === 'dropped';
    if (!this.#unfinished || this.#plan.length === 0 || this.#refill || this.#scheduled) return;
    const delay =
      cause?.ending && performance.now() - cause.endedAt < 1
        ? Math.min(MAX_REFILL_DELAY_MS, (cause.endedAt - cause.startedAt) / 100)
        : 0;
    if (delay >= 1) {
      this.#refill = setTimeout(() => {
        this.#refill = undefined;
        this.#pump();
      }, delay);
      return;
    }
    this.#scheduled = true;
    queueMicrotask(() => {
      this.#scheduled = false;
      this.#pump();
    });
  }

  timerFired(): void {
    this.#timersFired++;
    this.wake();
  }

  /** A cell has run. If it failed, its pure calls are kept for the retry. */
  finish(account: Account, failed: boolean): void {
    clearTimeout(this.#expiry);
    for (const launch of [...this.#cache.unclaimed.keys()]) {
      const own = launch.execution.account === account;
      const keep =
        own && failed && launch.state !== 'waiting' && launch.execution.target.tool.definition.effect === 'pure';
      const orphan = launch.kept && launch.execution.account.finished;
      launch.kept = keep;
      if ((own || orphan) && !keep) launch.drop('unclaimed');
    }
    if (failed) this.#expiry = setTimeout(() => this.#dropWhere(({ kept }) => kept, 'unclaimed'), KEEP_MS).unref();
  }

  /** A cell has been overtaken, and may never run. */
  setAside(account: Account): void {
    this.#plan = this.#plan.filter((planned) => planned.account !== account);
    this.#dropWhere((launch) => !launch.kept && launch.execution.account === account, 'retracted');
  }

  abort(account: Account): void {
    this.#plan = this.#plan.filter((planned) => planned.account !== account);
    this.#dropWhere((launch) => launch.kept || launch.execution.account === account, 'aborted');
  }

  /** The shadow starts over, and will number its calls anew. With `newCell`, so does the count of timers. */
  restart(newCell: boolean): void {
    this.#known.clear();
    this.#plan = [];
    this.backlog = 0;
    if (newCell) this.#timersFired = 0;
  }

  dispose(): void {
    this.restart(true);
    this.#dropWhere(() => true, 'aborted');
    for (const timer of [this.#refill, this.#poll, this.#expiry]) clearTimeout(timer);
  }

  #dropWhere(test: (launch: Launch) => boolean, reason: CallReason): void {
    for (const launch of [...this.#cache.unclaimed.keys()]) if (test(launch)) launch.drop(reason);
  }

  #pump(): void {
    const writes: Planned[] = [];
    const queued = new Set<SharedTool>();
    for (const launch of this.#cache.inFlight) if (launch.queued) queued.add(launch.execution.target.tool);
    this.backlog = 0;
    this.#unfinished = false;

    for (const planned of this.#plan) {
      const { call, occurrence, account, line } = planned;
      const { slot, tool } = call;
      if (call.isWrite) {
        if (!slot?.made[occurrence]?.outcome) writes.push(planned);
        continue;
      }
      if (!slot || occurrence < slot.made.length + slot.live.length) continue;
      // One call at a time waits in a tool's queue, so that a narrow tool cannot use up the room of the others.
      const obstacle = this.#obstacle(planned, writes) ?? (queued.has(tool) ? 'budget' : undefined);
      if (obstacle === 'budget') this.backlog++;
      if (obstacle === 'back-off') this.#pollSoon();
      if (obstacle) slot.reason = obstacle;
      if (obstacle || occurrence > slot.made.length + slot.live.length) {
        this.#unfinished = true;
        continue;
      }

      if (planned.guess) account.guesses++;
      const launch = this.#cache.launch(slot, account, call.target(line));
      if (launch.queued) queued.add(tool);
    }
  }

  #obstacle(planned: Planned, earlierWrites: Planned[]): CallReason | undefined {
    const { budgets, stats, guesses } = planned.account;
    const { definition, backOff } = planned.call.tool;
    if (budgets.level === 'off') return 'off';
    if (planned.guess && (budgets.level !== 'aggressive' || guesses >= budgets.maxGuesses)) return 'guess';
    if (this.#cache.inFlight.size >= budgets.maxInFlight || this.#cache.unclaimed.size >= budgets.maxAhead)
      return 'budget';
    if (stats.wasted >= Math.max(1, budgets.maxWasted)) return 'budget';
    // An exit may be about to stream, which would waste them all at once.
    if (planned.open && this.#cache.unclaimed.size >= Math.max(budgets.maxWasted, budgets.maxInFlight)) return 'budget';
    if (!backOff.allows()) return 'back-off';
    if (definition.effect !== 'read') return undefined;
    const resources = planned.call.resources(planned.account);
    const held =
      planned.timers > this.#timersFired ||
      this.#host.world.isChanging(resources) ||
      earlierWrites.some((write) => overlaps(write.call.resources(write.account), resources));
    return held ? 'after-write' : undefined;
  }

  /** A back-off ends with time, or with the calls of other REPLs, and neither wakes this launcher. */
  #pollSoon(): void {
    this.#poll ??= setTimeout(() => {
      this.#poll = undefined;
      this.#pump();
    }, BACK_OFF_POLL_MS).unref();
  }
}
