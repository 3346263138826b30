// One host's side of a scope on Redis. log-script.ts describes the other side.
//
// Why no claim is stale: a write starts only once Redis has its beginning, and its program goes on only once Redis has
// its end. A claim waits for the reply to a request that was sent after the program asked for the read.
import type { Relay } from '../../../changes/relay.js';
import type { Change, Fence } from '../../../changes/scope.js';
import { BEAT_MS, Exchange } from '../exchange.js';
import type { Access } from '../options.js';
import { Patience } from '../patience.js';
import { LOG_SCRIPT, type LogReply, type LogRequest, type StoredWrite } from './log-script.js';
import { Mirror } from './mirror.js';

/** How often a watcher looks. This only decides how soon a stale read is launched again. */
const POLL_MS = 100;
/** Past this many changes that an outage has held up, the rest are told as one change to everything. */
const MAX_HELD_UP = 1000;

type Waiter = (outage?: Error) => void;

export class RedisRelay implements Relay {
  readonly #leaseMs: number;
  readonly #exchange: Exchange<LogRequest, LogReply>;
  readonly #patience: Patience<Waiter>;
  readonly #mirror = new Mirror(this);
  /** The beginnings and the ends that Redis has not confirmed, each with what waits for that. */
  readonly #begun = new Map<StoredWrite, Waiter>();
  readonly #ended = new Map<StoredWrite, Waiter | undefined>();
  /** The writes whose beginnings it has confirmed, and which have not ended. */
  readonly #open = new Set<StoredWrite>();
  /** Those that wait to catch up: for the next request, and for the one in flight. */
  #behind: (() => void)[] = [];
  #catchingUp: (() => void)[] = [];
  #overflow: StoredWrite | undefined;
  #watchers = 0;
  #renewedAt = 0;

  constructor(access: Access) {
    this.#leaseMs = access.leaseMs;
    this.#patience = new Patience(access.waitMs, (waiter, outage) => waiter(outage));
    this.#exchange = new Exchange(access, LOG_SCRIPT, {
      patience: this.#patience,
      request: () => this.#request(),
      answered: (reply, request) => this.#answered(reply, request),
      failed: () => this.#failed(),
    });
  }

  fence(change: Change): Fence {
    const write = this.#mirror.encode(change);
    const lift = async (): Promise<void> => {
      const started = this.#open.delete(write);
      this.#confirm(this.#begun, write);
      if (started) await this.#tell(this.#ended, write);
      // It never ran. If Redis has its beginning and cannot be told, its lease will run out.
      else if (!this.#patience.outage) this.#end(write);
    };
    return { standing: this.#tell(this.#begun, write), lift };
  }

  announce(change: Change): void {
    if (!this.#patience.outage || this.#ended.size < MAX_HELD_UP) this.#end(this.#mirror.encode(change));
    else this.#overflow = this.#mirror.encode({ ...change, resources: undefined });
  }

  watch(): () => void {
    if (this.#watchers++ === 0) this.#exchange.soon();
    return () => void this.#watchers--;
  }

  async catchUp(): Promise<void> {
    if (this.#patience.outage) return this.#mirror.blackOut();
    this.#exchange.soon();
    await new Promise<void>((resolve) => this.#behind.push(resolve));
  }

  /** Resolves when Redis has confirmed, or with the outage if it has been down for too long. */
  #tell(unconfirmed: Map<StoredWrite, Waiter | undefined>, write: StoredWrite): Promise<Error | undefined> {
    return new Promise((resolve) => {
      unconfirmed.set(write, resolve);
      this.#patience.wait(resolve);
      this.#exchange.soon();
    });
  }

  #end(write: StoredWrite): void {
    this.#ended.set(write, undefined);
    this.#exchange.soon();
  }

  /** Says whether it was waiting for that. */
  #confirm(unconfirmed: Map<StoredWrite, Waiter | undefined>, write: StoredWrite): boolean {
    const waiter = unconfirmed.get(write);
    if (waiter) this.#patience.done(waiter);
    waiter?.();
    return unconfirmed.delete(write);
  }

  #request(): LogRequest | undefined {
    if (this.#overflow) this.#ended.set(this.#overflow, undefined);
    this.#overflow = undefined;
    const watching = this.#watchers + this.#behind.length > 0;
    if (!watching) this.#mirror.clear();
    if (!watching && this.#begun.size + this.#ended.size + this.#open.size === 0) return undefined;
    const renewing = this.#patience.outage || performance.now() - this.#renewedAt >= BEAT_MS / 2;
    if (renewing) this.#renewedAt = performance.now();
    this.#catchingUp = this.#behind.splice(0);
    return {
      begun: [...(renewing ? this.#open : []), ...this.#begun.keys()],
      ended: [...this.#ended.keys()],
      leaseMs: this.#leaseMs,
      watching,
      cursor: this.#mirror.cursor,
    };
  }

  #answered(reply: LogReply, { begun, ended, watching }: LogRequest): void {
    for (const write of begun) if (this.#confirm(this.#begun, write)) this.#open.add(write);
    for (const write of ended) this.#confirm(this.#ended, write);
    if (watching) this.#mirror.play(reply);
    for (const resolve of this.#catchingUp.splice(0)) resolve();
    this.#exchange.within(watching || this.#overflow ? POLL_MS : BEAT_MS);
  }

  #failed(): void {
    this.#mirror.blackOut();
    for (const resolve of [...this.#catchingUp.splice(0), ...this.#behind.splice(0)]) resolve();
  }
}
