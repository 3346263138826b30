import type { CallReason } from '../types.js';
import { Execution, detailsOf, type Ending, type Target } from './execution.js';
import type { Account, CallHost } from './host.js';
import type { EarlyRead } from '../changes/world.js';

export interface LaunchListener {
  started(launch: Launch): void;
  /** Its tool has returned, or will never be called. */
  ended(launch: Launch): void;
  /** It will never be claimed. If `retry`, the same call may be launched again. */
  dropped(launch: Launch, reason: CallReason, retry: boolean): void;
}

/** One early call, from its checks to its claim or its waste. */
export class Launch {
  readonly execution: Execution;
  /** `waiting` covers the checks and the queue, and is silent: until its tool is called, nothing has been launched. */
  state: 'waiting' | 'running' | 'done' | 'dropped' | 'claimed' = 'waiting';
  /** Its cell failed, and it is kept for the retry. */
  kept = false;
  queued = false;
  ending: Ending | undefined;
  reason: CallReason | undefined;
  startedAt = 0;
  endedAt = Infinity;
  /** Resolves when it is done or dropped. */
  readonly settled: Promise<void>;
  readonly #listener: LaunchListener;
  #settle!: () => void;
  #read: EarlyRead | undefined;
  #unwatch: (() => void) | undefined;

  constructor(host: CallHost, account: Account, target: Target, listener: LaunchListener) {
    this.execution = new Execution(host, account, target, { onPreempt: () => this.drop('preempted') });
    this.#listener = listener;
    this.settled = new Promise((resolve) => (this.#settle = resolve));
  }

  async start(): Promise<void> {
    const { execution } = this;
    const { tool } = execution.target;
    if (tool.validate && (await execution.validate())) this.drop('invalid-input', false);
    if (execution.host.authorize && this.state === 'waiting' && (await execution.authorize()))
      this.drop('not-authorized', false);

    let finish!: () => void;
    const end = new Promise<void>((resolve) => (finish = resolve));
    this.queued = true;
    const ending = await execution.execute(() => this.#begin(end));
    this.queued = false;
    this.endedAt = performance.now();
    if (this.startedAt > 0)
      tool.backOff.ended(
        execution,
        execution.aborted ? 'aborted' : ending.error ? 'failed' : 'succeeded',
        this.endedAt - this.startedAt,
      );
    finish();

    if (this.state === 'running') {
      execution.emit('settled', detailsOf(ending));
      if (ending.error) this.drop('failed', false);
    }
    if (this.state === 'running') {
      this.state = 'done';
      this.ending = ending;
      this.#settle();
    }
    this.#listener.ended(this);
  }

  /** The real program has asked for this call, as its `order`th. */
  reserve(account: Account, order: number): void {
    this.execution.account = account;
    if (this.#read) this.#read.order = order;
    this.execution.emit('requested');
  }

  claim(): void {
    this.state = 'claimed';
    this.#unwatch?.();
    this.execution.emit('claimed', detailsOf(this.ending!));
  }

  drop(reason: CallReason, retry = true): void {
    const { state, execution } = this;
    if (state === 'dropped' || state === 'claimed') return;
    this.state = 'dropped';
    this.reason = reason;
    this.ending = undefined;
    this.#unwatch?.();
    this.#listener.dropped(this, reason, retry);
    if (state !== 'waiting') {
      execution.account.stats.wasted++;
      execution.emit('wasted', { reason });
    }
    if (this.endedAt === Infinity) execution.abort();
    this.#settle();
  }

  /** The last checks, made as the call gets its slot, since it may have waited long for it. */
  #begin(end: Promise<void>): void {
    const { execution } = this;
    const { definition, backOff } = execution.target.tool;
    const { world } = execution.host;
    this.queued = false;
    if (this.state !== 'waiting') return;
    if (!backOff.allows()) return this.drop('back-off');
    if (definition.effect === 'read') {
      this.#read = { resources: execution.resources(), drop: () => this.drop('stale') };
      if (world.isChanging(this.#read.resources)) return this.drop('after-write');
      this.#unwatch = world.watch(this.#read);
    }
    this.state = 'running';
    this.startedAt = performance.now();
    backOff.started(execution, end);
    execution.account.stats.launched++;
    execution.emit('launched');
    this.#listener.started(this);
  }
}
