import { unpack } from '../../sandbox/process/pack.js';
import type { Outcome } from '../../sandbox/process/protocol.js';
import { isThenable } from '../common/awaitable.js';
import type { Account } from './account.js';
import { admit, inherit } from './admission.js';
import type { CallCache, Slot, Taken } from './cache.js';
import type { CallHost } from './call-host.js';
import { withEffect } from './effect.js';
import { ABORTED_CALL, bare, detailsOf, type Ending } from './ending.js';
import { Execution, type Request, type Target } from './execution.js';
import type { Foresight, Place } from './foresight.js';
import type { Launch } from './launch.js';
import { MISSES, miss, overBudget, type Miss } from './miss.js';
import { runSafe, runWrite, type RealCall } from './normal-run.js';
import { Waits, type WaitListener } from './waits.js';
import { WriteLine } from './write-line.js';
import { logWrite } from './write-log.js';

interface Pending extends RealCall {
  /** While it counts on this launch, the call has the launch's id. */
  launch: Launch | undefined;
}

/** A real call that has had its ending. */
export interface Answered extends Place {
  id: string;
  /** `authorize` has put its answer off. The program and the shadow are not to hear of that outcome. */
  suspended?: boolean;
}

export interface ClaimOptions {
  foresight?: Foresight;
  listener?: WaitListener;
}

/** The real calls of one cell: each claims its launch if there is a good one, and otherwise runs normally. */
export class Claims {
  readonly #host: CallHost;
  readonly #cache: CallCache;
  readonly #account: Account;
  readonly #foresight: Foresight | undefined;
  readonly #waits: Waits;
  readonly #pending = new Set<Pending>();
  readonly #line = new WriteLine();
  /** Set while a launch's stamps are being checked. The reads and writes that follow it in the program wait behind it. */
  #gate: Promise<void> | undefined;
  /** The id of the latest call to each tool on each line. Of writes that ran together, none is the latest. */
  readonly #latest = new Map<string, string | undefined>();
  readonly #writes = new Map<string, { running: number }>();

  constructor(host: CallHost, cache: CallCache, account: Account, { foresight, listener }: ClaimOptions = {}) {
    this.#host = host;
    this.#cache = cache;
    this.#account = account;
    this.#foresight = foresight;
    this.#waits = new Waits(listener);
  }

  /** `after` is the call whose result led the program to this one. Rejects only for arguments that cannot be unpacked. */
  async call(request: Request, after?: Answered): Promise<{ outcome: Outcome; answered: Answered }> {
    const target = withEffect(request, this.#account);
    const { name, line, effect } = target;
    const args = unpack(target.args) as unknown[];
    const taken = this.#cache.take(target, args, effect === 'write');
    // An `effectOf` that has changed its mind must not let a write pass for a read.
    if (taken.launch && taken.launch.execution.effect !== effect) taken.launch.drop(miss('retracted', 'effect'));
    const question = taken.launch?.state === 'waiting' && !taken.allowed ? taken.launch.question : undefined;
    // One that has not started is no help: the real call has a better place in the queue. It inherits the permission.
    if (taken.launch?.state === 'waiting') taken.launch.drop(taken.launch.miss);
    const launch = taken.launch?.state === 'dropped' ? undefined : taken.launch;
    const pending: Pending = {
      execution: new Execution(this.#host, this.#account, target, { id: launch?.execution.id ?? target.id, args }),
      entry: taken.entry,
      order: this.#host.nextOrder(),
      miss: launch ? MISSES.late : this.#explain(target, taken, after),
      launch,
    };
    pending.execution.claiming = taken.allowed;
    this.#pending.add(pending);
    if (pending.entry.write) this.#noteWrite(`${line} ${name}`, pending.execution.id);
    if (launch) launch.reserve(this.#account, pending.order, after?.id);
    else pending.execution.emit('requested', after && { after: after.id });

    const { frozenMs } = this.#waits;
    if (question) await inherit(pending.execution, question, this.#waits);
    const ending = await this.#make(pending, taken.slot);
    const { id } = pending.execution;
    if (pending.miss === MISSES.suspended)
      return { outcome: bare(ending), answered: { id, name, line, suspended: true } };
    if (pending.entry.write === 'asked') {
      pending.entry.write = 'refused';
      if (!pending.execution.aborted) logWrite(pending.execution, { state: 'refused', failure: ending.error?.message });
    }
    if (pending.entry.write) this.#writes.get(`${line} ${name}`)!.running--;
    else this.#latest.set(`${line} ${name}`, id);
    taken.settle(ending);
    if (this.#waits.frozenMs > frozenMs) await this.#waits.makeUpFor(pending.execution, frozenMs);
    return { outcome: bare(ending), answered: { id, name, line } };
  }

  /** Aborts every call in progress, and announces its ending at once, whether or not its tool obeys. */
  abort(): void {
    for (const pending of this.#pending) {
      this.#end(pending, { error: ABORTED_CALL });
      pending.execution.abort();
    }
  }

  noteClockReading(): void {
    this.#waits.noteClockReading();
  }

  #noteWrite(place: string, id: string): void {
    const writes = this.#writes.get(place) ?? { running: 0 };
    this.#writes.set(place, writes);
    this.#latest.set(place, writes.running++ === 0 ? id : undefined);
  }

  async #make(pending: Pending, slot: Slot | undefined): Promise<Ending> {
    const requestedAt = performance.now();
    const turn = this.#line.join(pending.execution);
    const refusal = await admit(pending.execution, pending.order, this.#waits);
    if (turn?.wait) await turn.wait;
    turn?.leave();
    if (refusal) {
      pending.miss = refusal.miss;
      return this.#end(pending, { error: refusal.error });
    }
    if (!slot || !pending.execution.target.tool.definition.deterministic) return this.#obtain(pending, requestedAt);

    // Identical calls that are made at once share a failure too. A later one tries again.
    if (slot.shared && !pending.launch) {
      pending.miss = miss(pending.miss.reason, 'shared');
      return this.#end(pending, await slot.shared);
    }
    const shared = this.#obtain(pending, requestedAt);
    if (!this.#cache.journal.full) slot.shared = shared;
    const ending = await shared;
    if (ending.error && slot.shared === shared) slot.shared = undefined;
    return ending;
  }

  async #obtain(pending: Pending, requestedAt: number): Promise<Ending> {
    const { launch } = pending;
    if (launch) {
      const verifying = launch.verify();
      if (isThenable(verifying)) await this.#waits.withClockPaused(() => this.#closeGate(verifying));
      if (launch.state === 'running') await launch.settled;
      if (!this.#pending.has(pending)) return { error: ABORTED_CALL };
      if (launch.ending) return this.#claim(pending, launch, requestedAt);

      // The launch has had its ending, so the call starts afresh under another id.
      const { target, args } = pending.execution;
      pending.execution = new Execution(this.#host, this.#account, target, { args });
      pending.launch = undefined;
      pending.miss = launch.miss;
      pending.execution.emit('requested', { after: launch.execution.id });
      if (target.tool.validate) await pending.execution.validate();
    } else if (this.#gate && pending.execution.effect !== 'pure') await this.#gate;
    if (pending.execution.effect !== 'write') return this.#end(pending, await runSafe(pending, this.#waits));
    return this.#end(pending, await runWrite(pending));
  }

  /** The gate opens a turn after the check, so that a read which failed it has started afresh by then. */
  async #closeGate(verifying: PromiseLike<void>): Promise<void> {
    const gate: Promise<void> = Promise.all([this.#gate, verifying.then(() => new Promise(setImmediate))]).then(() => {
      if (this.#gate === gate) this.#gate = undefined;
    });
    this.#gate = gate;
    await verifying;
  }

  #claim(pending: Pending, launch: Launch, requestedAt: number): Ending {
    const { stats } = this.#account;
    const ending = launch.ending!;
    this.#pending.delete(pending);
    stats.claimed++;
    stats.savedMs += Math.min(requestedAt, launch.endedAt) - launch.startedAt;
    launch.claim();
    return ending;
  }

  #explain(target: Target, taken: Taken, after: Answered | undefined): Miss {
    if (taken.entry.write) return miss('write', target.tool.definition.effectDeclared ? 'effect' : 'no-effect');
    if (this.#account.budgets.level === 'off') return MISSES.off;
    const known = taken.launch?.miss ?? (this.#cache.journal.full ? overBudget('journalBytes') : taken.miss);
    const { reason, cause } = this.#foresight?.explain(this.#account, target, after, known) ?? known ?? MISSES.late;
    if (cause.call !== undefined || (cause.kind !== 'call' && cause.kind !== 'write')) return { reason, cause };
    // A pass knows the other call only by its place.
    const ledHere = after?.name === cause.name && after?.line === cause.line;
    return { reason, cause: { ...cause, call: ledHere ? after?.id : this.#latest.get(`${cause.line} ${cause.name}`) } };
  }

  #end(pending: Pending, ending: Ending): Ending {
    if (!this.#pending.delete(pending)) return ending;
    const { execution, launch } = pending;
    if (launch) launch.drop(ending.error === ABORTED_CALL ? MISSES.aborted : pending.miss);
    else {
      this.#account.stats.missed++;
      execution.emit('ran', { ...pending.miss, ...detailsOf(ending) });
    }
    return ending;
  }
}
