// Launches and retracts calls to match what the latest pass wants. The shadow only asks: every rule about what may run
// early is applied here, to arguments and keys that the host works out for itself.
import type { PassReport } from '../../sandbox/process/protocol.js';
import { overlaps } from '../changes/resources.js';
import type { CallCause } from '../types.js';
import type { Account } from './account.js';
import { noteMiss, type CallCache } from './cache.js';
import type { CallHost } from './call-host.js';
import { Foresight } from './foresight.js';
import type { Launch } from './launch.js';
import { MISSES, miss, overBudget, type Miss } from './miss.js';
import type { SharedTool } from './tool.js';
import { WantedCall } from './wanted.js';

/** How long launches are kept for a cell that may never come: the retry of one that failed, or one that was overtaken. */
const KEEP_MS = 60_000;
const BACK_OFF_POLL_MS = 50;
const MAX_REFILL_DELAY_MS = 8;

const OVER = {
  maxInFlight: overBudget('maxInFlight'),
  maxAhead: overBudget('maxAhead'),
  maxWasted: overBudget('maxWasted'),
  journalBytes: overBudget('journalBytes'),
  maxGuesses: miss('guess', 'budget', 'maxGuesses'),
};

interface Planned {
  call: WantedCall;
  occurrence: number;
  account: Account;
  line: number;
  guess: boolean;
  timers: number;
  open: boolean;
}

/** What one look over the plan knows as it goes. */
interface Sweep {
  /** The writes so far that the real run has yet to make. */
  writes: Planned[];
  /** The tools that have a launch in their queue, and what it waits for. */
  queued: Map<SharedTool, Miss>;
  /** How many spare results each cell has. They are out of the way, and count as wasted until they are wanted again. */
  spare: Map<Account, number>;
  spareInAll: number;
  heldBytes: number;
}

export class Launcher {
  /** Wanted calls that wait only for room. */
  backlog = 0;
  readonly foresight = new Foresight();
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
  follow(report: PassReport, accounts: ReadonlyMap<number, Account>): void {
    const { definitions, wants, conclusive } = report;
    for (const definition of definitions) {
      const tool = this.#host.tools.get(definition.tool);
      if (tool && this.#cache.replayable)
        this.#known.set(definition.number, new WantedCall(definition, tool, this.#host, this.#cache));
    }
    if (!wants || !this.#cache.replayable) return;
    this.foresight.update(report);

    const wanted = new Set<Launch>();
    this.#plan = [];
    for (const [number, occurrence, cell, line, guess, timers, open] of wants) {
      const call = this.#known.get(number);
      const account = accounts.get(cell);
      if (!call || !account) continue;
      const made = call.slot?.made[occurrence];
      if (made && (made.outcome || call.effect(account) !== 'write')) continue;
      this.#plan.push({ call, occurrence, account, line, guess, timers, open });
      const launch = call.slot?.live[occurrence - call.slot.made.length];
      // A call that has become a mere guess is worth finishing, but not worth starting.
      if (!launch || (launch.state === 'waiting' && guess && account.budgets.level !== 'aggressive')) continue;
      wanted.add(launch);
      launch.execution.account = account;
      if (launch.shelved === 'spare') launch.shelved = undefined;
    }
    for (const launch of [...this.#cache.unclaimed.keys()]) {
      if (!wanted.has(launch) && (conclusive || launch.state === 'waiting')) this.#retract(launch, MISSES.retracted);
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
    this.#host.scope.notice({
      resources: undefined,
      cause: { kind: 'timer' },
      origin: this.#host.scope,
      order: Infinity,
    });
    this.wake();
  }

  /** A cell has run. If it failed, its pure calls are kept for the retry. */
  finish(account: Account, failed: boolean): void {
    this.#unplan(account);
    for (const launch of [...this.#cache.unclaimed.keys()]) {
      const { execution, shelved } = launch;
      const own = execution.account === account;
      if (own && failed && launch.state !== 'waiting' && execution.effect === 'pure') launch.shelved = 'for-retry';
      else if (own || execution.account.finished)
        launch.drop(shelved === 'spare' ? MISSES.retracted : MISSES.unclaimed);
      else if (shelved === 'for-retry') launch.shelved = undefined;
    }
    this.#cache.writeOffDropped();
    clearTimeout(this.#expiry);
    if (this.#cache.unclaimed.size === 0) return;
    const kept = new Set([...this.#cache.unclaimed.keys()].filter(({ shelved }) => shelved));
    const expire = (): void =>
      this.#dropWhere((launch) => kept.has(launch) && Boolean(launch.shelved), MISSES.unclaimed);
    this.#expiry = setTimeout(expire, KEEP_MS).unref();
  }

  /** A cell has been overtaken, and may never run. */
  setAside(account: Account): void {
    this.#unplan(account);
    for (const launch of [...this.#cache.unclaimed.keys()])
      if (launch.execution.account === account) this.#retract(launch, MISSES.overtaken);
  }

  /** Without an account, for every cell. */
  abort(account?: Account): void {
    this.#unplan(account);
    this.#dropWhere(
      ({ shelved, execution }) => !account || shelved === 'for-retry' || execution.account === account,
      MISSES.aborted,
    );
    this.#cache.writeOffDropped();
  }

  /** The REPL's tools have changed. No call may claim what a tool that has gone had started. */
  dropReplaced(): void {
    const { tools } = this.#host;
    this.#dropWhere(({ execution: { target } }) => tools.get(target.name) !== target.tool, MISSES.replaced);
    this.#cache.writeOffDropped();
  }

  /** The shadow starts over, and will number its calls anew. */
  forgetPlan(): void {
    this.#known.clear();
    this.#plan = [];
    this.backlog = 0;
  }

  /** The next cell counts its timers from the start. */
  turnPage(): void {
    this.forgetPlan();
    this.#timersFired = 0;
    this.foresight.fullBudget = undefined;
  }

  dispose(): void {
    this.forgetPlan();
    this.abort();
    for (const timer of [this.#refill, this.#poll, this.#expiry]) clearTimeout(timer);
  }

  #unplan(account: Account | undefined): void {
    this.#plan = this.#plan.filter((planned) => account && planned.account !== account);
  }

  /** A pure result that has been paid for costs nothing to keep, and its cell may want it after all. */
  #retract(launch: Launch, why: Miss): void {
    if (launch.state === 'done' && launch.execution.effect === 'pure') launch.shelved ??= 'spare';
    if (!launch.shelved) launch.drop(why);
  }

  #dropWhere(test: (launch: Launch) => boolean, why: Miss): void {
    for (const launch of [...this.#cache.unclaimed.keys()]) if (test(launch)) launch.drop(why);
  }

  #startSweep(): Sweep {
    const { inFlight, unclaimed, journal, unclaimedBytes } = this.#cache;
    const sweep: Sweep = {
      writes: [],
      queued: new Map(),
      spare: new Map(),
      spareInAll: 0,
      heldBytes: journal.bytes + unclaimedBytes,
    };
    for (const launch of inFlight) if (launch.queued) sweep.queued.set(launch.execution.target.tool, launch.miss);
    for (const { shelved, execution } of unclaimed.keys()) {
      if (shelved !== 'spare') continue;
      sweep.spare.set(execution.account, (sweep.spare.get(execution.account) ?? 0) + 1);
      sweep.spareInAll++;
    }
    return sweep;
  }

  #pump(): void {
    const plan = this.#plan;
    const sweep = this.#startSweep();
    this.backlog = 0;
    this.#unfinished = false;

    for (const planned of plan) {
      // A launch runs the user's callbacks, and one of them has ended a cell.
      if (this.#plan !== plan) {
        this.#unfinished = true;
        return this.wake();
      }
      const { call, occurrence, account, line } = planned;
      const { slot, tool } = call;
      if (call.effect(account) === 'write') {
        if (!slot?.made[occurrence]?.outcome) sweep.writes.push(planned);
        continue;
      }
      if (!slot || account.finished || occurrence < slot.made.length + slot.live.length) continue;
      const obstacle = this.#obstacle(planned, sweep);
      if (obstacle) this.#noteObstacle(planned, obstacle);
      if (obstacle || occurrence > slot.made.length + slot.live.length) {
        this.#unfinished = true;
        continue;
      }

      if (planned.guess) account.guesses++;
      const launch = this.#cache.launch(slot, account, call.target(account, line));
      if (launch.queued) sweep.queued.set(tool, launch.miss);
    }
  }

  #noteObstacle({ call, occurrence }: Planned, obstacle: Miss): void {
    noteMiss(call.slot!, occurrence, obstacle);
    if (obstacle.reason === 'back-off') this.#pollSoon();
    if (obstacle.reason !== 'budget' && obstacle.reason !== 'preempted') return;
    this.backlog++;
    this.foresight.fullBudget = obstacle;
  }

  #obstacle(planned: Planned, sweep: Sweep): Miss | undefined {
    const { call, account } = planned;
    const { budgets, stats, guesses } = account;
    const ahead = this.#cache.unclaimed.size - sweep.spareInAll;
    if (budgets.level === 'off') return MISSES.off;
    if (planned.guess && budgets.level !== 'aggressive') return miss('guess', 'level', budgets.level);
    if (planned.guess && guesses >= budgets.maxGuesses) return OVER.maxGuesses;
    if (stats.wasted + (sweep.spare.get(account) ?? 0) >= Math.max(1, budgets.maxWasted)) return OVER.maxWasted;
    // Once a tool's queue is known to be full, no more join it, so that a narrow tool leaves room for the others.
    if (sweep.queued.has(call.tool)) return sweep.queued.get(call.tool);
    if (ahead >= budgets.maxAhead) return OVER.maxAhead;
    if (this.#cache.inFlight.size >= budgets.maxInFlight) return OVER.maxInFlight;
    // An exit may be about to stream, which would waste them all at once.
    if (planned.open && ahead >= Math.max(budgets.maxWasted, budgets.maxInFlight)) return OVER.maxWasted;
    if (sweep.heldBytes > this.#host.limits.journalBytes) return OVER.journalBytes;
    if (!call.tool.backOff.allows()) return MISSES.backOff;
    const cause = call.effect(account) === 'read' && this.#changeBefore(planned, sweep);
    return cause ? { reason: 'after-write', cause } : undefined;
  }

  /** What a read has to wait for. */
  #changeBefore({ call, account, timers }: Planned, { writes }: Sweep): CallCause | undefined {
    const resources = call.resources(account);
    const write = writes.findLast((write) => overlaps(write.call.resources(write.account), resources));
    if (write)
      return { kind: 'write', name: write.call.name, line: write.account === account ? write.line : undefined };
    return timers > this.#timersFired ? { kind: 'timer' } : this.#host.scope.blocker(resources);
  }

  /** A back-off ends with time, or with the calls of other REPLs, and neither wakes this launcher. */
  #pollSoon(): void {
    this.#poll ??= setTimeout(() => {
      this.#poll = undefined;
      this.#pump();
    }, BACK_OFF_POLL_MS).unref();
  }
}
