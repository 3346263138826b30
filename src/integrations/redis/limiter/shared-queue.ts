// One host's side of a limiter on Redis. queue-script.ts describes the other side, and what passes between them.
import { randomBytes } from 'node:crypto';
import { shareOf } from '../../../limits/keys.js';
import { NO_LEASE, type Lease, type LimitName, type Slots, type Ticket } from '../../../limits/slots.js';
import type { LimiterOptions } from '../../../types.js';
import { BEAT_MS, Exchange } from '../exchange.js';
import type { Access } from '../options.js';
import { Patience } from '../patience.js';
import { Offers, finite, type Entry } from './offers.js';
import { QUEUE_SCRIPT, type QueueReply, type QueueRequest } from './queue-script.js';
import { RecentStarts } from './recent-starts.js';
import { SharedPauses } from './shared-pauses.js';

export class SharedQueue implements Slots {
  readonly #host = randomBytes(9).toString('base64url');
  readonly #access: Access;
  readonly #options: LimiterOptions;
  readonly #fallback: Slots | undefined;
  readonly #exchange: Exchange<QueueRequest, QueueReply>;
  /** For the real calls that wait. Early ones wait for as long as they are wanted. */
  readonly #patience: Patience<Entry>;
  readonly #entries = new Map<string, Entry>();
  readonly #offers = new Offers();
  readonly #starts: RecentStarts;
  readonly #pauses = new SharedPauses(() => this.#exchange.soon());
  /** The entries that have gone to the fallback, with their leases there. */
  readonly #fallen = new Map<Entry, Lease>();
  /** The calls of child REPLs that wait, and whose ancestors have kept their slots. */
  readonly #children = new Set<Entry>();
  #ticketCount = 0;
  #requestCount = 0;
  #joined = false;
  #epoch: string | undefined;
  #sentAt = 0;
  /** When it last had a ticket. Redis may hold that ticket for a lease longer, unless it is told. */
  #busyAt = -Infinity;

  constructor(access: Access, options: LimiterOptions, fallback: Slots | undefined) {
    this.#access = access;
    this.#options = options;
    this.#fallback = fallback;
    this.#starts = new RecentStarts(options);
    this.#patience = new Patience(access.waitMs, (entry, outage) => this.#giveUp(entry, outage));
    this.#exchange = new Exchange(access, QUEUE_SCRIPT, {
      patience: this.#patience,
      request: () => this.#request(),
      answered: (reply, request) => this.#answered(reply, request),
      failed: () => this.#failed(),
    });
  }

  acquire(ticket: Ticket, granted: (lease: Lease) => void): Lease {
    const share = shareOf(this.#options, ticket);
    if (!share) return NO_LEASE;
    const lease = { promote: () => this.#offer(entry), release: () => this.#release(entry) };
    const entry: Entry = {
      id: `${this.#host}:${++this.#ticketCount}`,
      // Redis's JSON parser refuses half of a surrogate pair.
      key: share.key.toWellFormed(),
      limits: share.limits,
      ticket,
      begin: () => granted(lease),
      running: false,
      queued: false,
    };
    this.#entries.set(entry.id, entry);
    if (ticket.hasParent) this.#children.add(entry);
    this.#pauses.follow(ticket);
    this.#offer(entry);
    return lease;
  }

  #offer(entry: Entry): void {
    if (!this.#entries.has(entry.id)) return;
    const offered = this.#offers.offer(entry);
    if (!entry.running && !entry.ticket.speculative && !this.#fallen.has(entry)) this.#patience.wait(entry);
    if (this.#patience.outage) noteQueued(entry, 'unreachable');
    else if (!offered) noteQueued(entry, this.#options.concurrency ? 'concurrency' : 'rateLimit');
    this.#exchange.soon();
  }

  #start(entry: Entry, byRedis: boolean): void {
    entry.running = true;
    this.#offers.start(entry, byRedis);
    this.#patience.done(entry);
    this.#children.delete(entry);
    entry.begin();
    this.#starts.note(entry);
  }

  #release(entry: Entry): void {
    if (!this.#entries.delete(entry.id)) return;
    this.#busyAt = performance.now();
    this.#offers.release(entry);
    this.#patience.done(entry);
    this.#children.delete(entry);
    this.#fallen.get(entry)?.release();
    this.#fallen.delete(entry);
    this.#exchange.soon();
  }

  #giveUp(entry: Entry, outage: Error): void {
    if (!this.#fallback) return entry.ticket.refuse(outage);
    const lease = this.#fallback.acquire(entry.ticket, () => this.#start(entry, false));
    if (this.#entries.has(entry.id)) this.#fallen.set(entry, lease);
    else lease.release();
  }

  get #hasNews(): boolean {
    return this.#offers.pending || this.#starts.pending || this.#pauses.pending;
  }

  #request(): QueueRequest | undefined {
    const { link, timeoutMs, leaseMs } = this.#access;
    this.#sentAt = performance.now();
    if (this.#patience.outage && this.#entries.size === 0 && this.#sentAt - this.#busyAt > leaseMs)
      return this.#goIdle();
    link.sleepers.set(this.#host, () => this.#exchange.soon());
    if (!this.#joined) this.#offers.startOver();
    return {
      host: this.#host,
      number: ++this.#requestCount,
      join: !this.#joined,
      channel: link.channel,
      quietMs: Math.min(timeoutMs + BEAT_MS, leaseMs / 2),
      leaseMs,
      ...finite(this.#options),
      ...this.#offers.take(),
      starts: this.#starts.take(),
      pauses: this.#pauses.take(),
    };
  }

  #answered(reply: QueueReply, request: QueueRequest): void {
    this.#leaveFallback();
    if (reply.epoch !== (this.#epoch ?? reply.epoch) || (reply.mustJoin && request.starts.length > 0))
      this.#starts.startOver();
    this.#epoch = reply.epoch;
    // If this process was held up for a whole lease, the slots in the reply may be someone else's by now.
    this.#joined = !reply.mustJoin && performance.now() - this.#sentAt < request.leaseMs;
    if (!this.#joined) return this.#exchange.soon();
    if (this.#entries.size === 0 && !this.#hasNews) return this.#goIdle();

    for (const letter of reply.mail ?? []) this.#read(letter, reply);
    const limit = reply.opensInMs ? 'unreachable' : reply.rated ? 'rateLimit' : 'concurrency';
    for (const { id } of request.tickets) noteQueued(this.#entries.get(id), limit);
    if (reply.allJammed || reply.jammed) this.#unjam(reply);
    if (this.#hasNews) this.#exchange.soon();
    else this.#exchange.within(Math.min(BEAT_MS, reply.againInMs ?? BEAT_MS), this.#offers.waiting > 0);
  }

  /** An idle host does not beat, so Redis will forget it. */
  #goIdle(): undefined {
    this.#access.link.sleepers.delete(this.#host);
    this.#joined = false;
  }

  #failed(): void {
    this.#joined = false;
    this.#starts.startOver();
    for (const entry of this.#entries.values()) noteQueued(entry, 'unreachable');
  }

  #read(letter: string, { pauses }: QueueReply): void {
    const entry = this.#entries.get(letter.slice(1));
    if (!entry) return;
    if (letter.startsWith('-')) {
      if (entry.ticket.speculative) entry.ticket.revoke();
    } else if (!entry.running) {
      this.#pauses.adopt(entry.ticket, pauses);
      this.#start(entry, true);
    }
  }

  /** The calls that the fallback has not started wait for Redis again. */
  #leaveFallback(): void {
    for (const [entry, lease] of this.#fallen) {
      if (entry.running) continue;
      lease.release();
      this.#fallen.delete(entry);
      this.#patience.wait(entry);
    }
  }

  /** Calls that wait for their children cannot all keep their slots while a child waits for one. */
  #unjam({ allJammed, jammed }: QueueReply): void {
    const { running } = this.#offers;
    for (const entry of this.#children) {
      if (!allJammed && !jammed?.includes(entry.key)) continue;
      this.#children.delete(entry);
      entry.ticket.releaseAncestors();
      if (this.#offers.running < running) return;
    }
  }
}

function noteQueued(entry: Entry | undefined, limit: LimitName): void {
  if (!entry || entry.running || entry.queued) return;
  entry.queued = true;
  entry.ticket.queued(limit);
}
