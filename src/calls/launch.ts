import type { Failure } from '../../sandbox/process/protocol.js';
import type { Resources } from '../changes/resources.js';
import { andThen, isThenable, type Awaitable } from '../common/awaitable.js';
import type { Account } from './account.js';
import type { CallHost } from './call-host.js';
import { EarlyRead } from './early-read.js';
import { detailsOf, type Ending } from './ending.js';
import { Execution, type Target } from './execution.js';
import type { Condition, Sponsor } from './family.js';
import { MISSES, overToolLimit, type Miss } from './miss.js';

export interface LaunchListener {
  started(): void;
  /** Its tool has returned, or will never be called. */
  ended(): void;
  /** It will never be claimed. If `retry`, the same call may be launched again. */
  dropped(miss: Miss, retry: boolean): void;
}

/** One early call, from its checks to its claim or its waste. */
export class Launch implements Sponsor {
  readonly execution: Execution;
  /** `waiting` covers the checks and the queue, and is silent: until its tool is called, nothing has been launched. */
  state: 'waiting' | 'running' | 'done' | 'dropped' | 'claimed' = 'waiting';
  /** Why it is kept although no pass may want it: its cell failed and will be tried again, or it is paid for already. */
  shelved: 'for-retry' | 'spare' | undefined;
  /** While it is waiting, what for. Once it is dropped, why. */
  miss: Miss = MISSES.late;
  ending: Ending | undefined;
  /** `authorize` has allowed it, or the launch that it stands in for, which never started. */
  allowed = false;
  /** Set while `authorize` has yet to answer. It gives the refusal, if there is one. */
  question: Promise<Failure | undefined> | undefined;
  startedAt = 0;
  endedAt = Infinity;
  /** Resolves when it is done or dropped. */
  readonly settled: Promise<void>;
  readonly #listener: LaunchListener;
  #settle!: () => void;
  #read: EarlyRead | undefined;
  /** What the calls of its children depend on. */
  #conditions: Condition[] = [];

  constructor(host: CallHost, account: Account, target: Target, listener: LaunchListener) {
    this.execution = new Execution(host, account, target, { sponsor: this });
    this.#listener = listener;
    this.settled = new Promise((resolve) => (this.#settle = resolve));
  }

  /** It is in its tool's queue. */
  get queued(): boolean {
    return this.state === 'waiting' && this.miss.cause.kind === 'tool-limit';
  }

  /** What it reads, once it has come as far as its slot. */
  get read(): { resources: Resources } | undefined {
    return this.#read && { resources: this.#read.resources };
  }

  async start(allowed: boolean): Promise<void> {
    const { execution } = this;
    const { tool } = execution.target;
    this.allowed = allowed;
    if (tool.validate && this.#waitFor(MISSES.invalid) && (await execution.validate()))
      this.drop(MISSES.invalid, false);
    if (execution.host.authorize && this.#waitFor(MISSES.refused)) {
      execution.claiming = this.allowed;
      const denied = await (this.question = execution.authorize());
      this.question = undefined;
      if (denied) this.drop(MISSES.refused, false);
    }

    if (this.#waitFor(MISSES.late)) this.allowed = true;
    const ending = await execution.execute({
      queued: (limit) => this.#waitFor(overToolLimit(limit)),
      granted: () => this.#begin(),
    });
    this.endedAt = performance.now();
    const { aborted, family, id } = execution;
    tool.backOff.ended(execution, aborted || family.wrote ? 'aborted' : ending.error ? 'failed' : 'succeeded');

    if (this.state === 'running') execution.emit('settled', detailsOf(ending));
    // Its tool has given up on a child that was only waiting for the claim, and would not have had to otherwise.
    if (family.stalled > 0 && execution.speculative) this.drop(MISSES.abandonedChild, false);
    if (ending.error && !family.wrote) this.drop({ reason: 'failed', cause: { kind: 'failure', call: id } }, false);
    if (this.state === 'running') {
      this.state = 'done';
      this.ending = ending;
      this.#settle();
    }
    this.#listener.ended();
  }

  /** In place of `start`, for a call whose ending is known. */
  restore(ending: Ending): void {
    const { execution } = this;
    this.state = 'done';
    this.allowed = true;
    this.ending = ending;
    this.startedAt = this.endedAt = performance.now();
    execution.account.stats.launched++;
    execution.emit('launched');
    if (this.ending) execution.emit('settled', detailsOf(ending));
    this.#settle();
    this.#listener.ended();
  }

  require(condition: Condition): void {
    if (this.state === 'dropped') return condition.release?.();
    condition.heldBy?.(this);
    this.#conditions.push(condition);
  }

  /** The real program has asked for this call, as its `order`th, and `after` the result of another. */
  reserve(account: Account, order: number, after?: string): void {
    this.execution.account = account;
    this.#read?.asked(order);
    this.execution.emit('requested', after === undefined ? {} : { after });
  }

  /** Drops the launch unless all that it depends on still holds, and otherwise makes it and its children real. */
  verify(): Awaitable<void> {
    return andThen(this.#check(0, undefined, false), () => {
      if (this.state === 'dropped') return;
      const { family } = this.execution;
      const above = this.execution.host.parent?.family.sponsor;
      // Claimed by a child of another launch, it is still early, and that launch now depends on all that it did.
      if (above && this.#read) this.#conditions.push(this.#read);
      if (above) this.#read = undefined;
      for (const condition of this.#conditions.splice(0)) {
        if (above) above.require(condition);
        else condition.release?.();
      }
      family.promote(this.startedAt);
    });
  }

  claim(): void {
    this.state = 'claimed';
    this.#read?.release();
    this.execution.emit('claimed', detailsOf(this.ending!));
  }

  drop(miss: Miss, retry = true): void {
    const { state, execution } = this;
    if (state === 'dropped' || state === 'claimed') return;
    this.state = 'dropped';
    this.miss = miss;
    this.ending = undefined;
    execution.fate.wasted = true;
    this.#read?.release();
    for (const condition of this.#conditions.splice(0)) condition.release?.();
    this.#listener.dropped(miss, retry);
    if (state !== 'waiting') {
      execution.account.stats.wasted++;
      execution.emit('wasted', miss);
    }
    // A child may go on working after the tool that made it has returned.
    if (this.endedAt === Infinity || execution.family.adopted) execution.abort();
    this.#settle();
  }

  #waitFor(miss: Miss): boolean {
    if (this.state === 'waiting') this.miss = miss;
    return this.state === 'waiting';
  }

  /**
   * Puts the questions of the conditions from `asked` on, and then checks those from `checked` on. A question takes
   * time, so everything is checked after the last. Children go on working meanwhile, and may add more conditions.
   */
  #check(asked: number, checked: number | undefined, afterPerson: boolean): Awaitable<void> {
    if (this.state === 'dropped') return undefined;
    const count = this.#conditions.length;
    const unasked = this.execution.host.parent?.speculative ? [] : this.#conditions.slice(asked);
    const questions = unasked.flatMap((condition) => condition.confirm?.() ?? []);
    if (questions.length > 0) {
      const heard = questions.map((question) =>
        question.then(({ denied, slow }) => (denied && this.drop(MISSES.refused), slow)),
      );
      return Promise.all(heard).then((slow) => this.#check(count, undefined, afterPerson || slow.includes(true)));
    }
    const conditions = [
      ...(checked === undefined && this.#read ? [this.#read] : []),
      ...this.#conditions.slice(checked),
    ];
    if (conditions.length === 0) return undefined;
    const checks = conditions.map((condition) =>
      andThen(condition.check?.(afterPerson), (miss) => miss && this.drop(miss)),
    );
    return andThen<unknown, void>(checks.some(isThenable) && Promise.all(checks), () =>
      this.#check(count, count, afterPerson),
    );
  }

  /** The last checks, made as the call gets its slot, since it may have waited long for it. */
  #begin(): Awaitable<void> {
    const { execution } = this;
    const { backOff } = execution.target.tool;
    if (!this.#waitFor(MISSES.late)) return undefined;
    if (execution.effect === 'read') this.#read = new EarlyRead(execution, 'launch');
    if (this.#read && execution.target.tool.definition.stamp) this.#waitFor(MISSES.stamp);
    return andThen(this.#read?.begin(), (miss) => {
      if (miss) this.drop(miss, miss !== MISSES.stamp);
      if (!backOff.allows()) this.drop(MISSES.backOff);
      if (this.state !== 'waiting') return this.#read?.release();
      this.state = 'running';
      this.startedAt = performance.now();
      backOff.started(execution);
      execution.account.stats.launched++;
      execution.emit('launched');
      this.#listener.started();
    });
  }
}
