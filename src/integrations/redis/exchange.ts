// A limiter or a scope has one request in flight at a time, and all that happens meanwhile goes in the next. So its
// requests reach Redis in order, and a fan-out costs two round trips rather than one for each call.
import { timerMs } from '../../common/timers.js';
import type { Access } from './options.js';
import type { Script } from './script.js';

const RETRY_MS = 100;

/** How often a host that has anything in Redis shows that it is alive. */
export const BEAT_MS = 250;

export interface Party<Request, Reply> {
  /** What there is to say now. With nothing, the exchange rests until `soon` is called. */
  request(): Request | undefined;
  answered(reply: Reply, request: Request): void;
  /** Redis may or may not have run the request. Another is asked for shortly. */
  failed(): void;
  /** The exchange keeps its `outage`, which ends when Redis answers, or when there is no more to ask. */
  readonly patience: { outage: Error | undefined };
}

export class Exchange<Request extends object, Reply> {
  readonly #access: Access;
  readonly #script: Script;
  readonly #party: Party<Request, Reply>;
  #state: 'resting' | 'due' | 'sent' | 'sent-and-due' = 'resting';
  #timer: NodeJS.Timeout | undefined;

  constructor(access: Access, script: Script, party: Party<Request, Reply>) {
    this.#access = access;
    this.#script = script;
    this.#party = party;
  }

  /** Asks the party for a request, as soon as one can be sent. */
  soon(): void {
    if (this.#state === 'sent') this.#state = 'sent-and-due';
    if (this.#state !== 'resting' || this.#party.patience.outage) return;
    this.#state = 'due';
    queueMicrotask(() => void this.#send());
  }

  /** For `answered`: asks the party again after this long, unless it has been asked by then. */
  within(ms: number, keepAlive = false): void {
    if (this.#state !== 'resting') return;
    this.#timer = setTimeout(() => void this.#send(), timerMs(ms));
    if (!keepAlive) this.#timer.unref();
  }

  async #send(): Promise<void> {
    clearTimeout(this.#timer);
    this.#state = 'sent';
    const request = this.#party.request();
    if (!request) return this.#rest(undefined);
    const { link, prefix, timeoutMs } = this.#access;
    const keepAlive = !this.#party.patience.outage;
    let reply: Reply;
    try {
      reply = await link.run<Reply>(this.#script, request, { prefix, timeoutMs, keepAlive });
    } catch (error) {
      this.#rest(error as Error);
      this.within(RETRY_MS);
      return this.#party.failed();
    }
    this.#rest(undefined);
    this.#party.answered(reply, request);
  }

  #rest(outage: Error | undefined): void {
    const due = this.#state === 'sent-and-due';
    this.#party.patience.outage = outage;
    this.#state = 'resting';
    if (due) this.soon();
  }
}
