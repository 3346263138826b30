// The slots of a limiter in this process. Each key has a lane, and the lanes that could start a call take turns: first
// those with a real call waiting, and then the others. A limiter without `key` has one lane.
import { timerMs } from '../common/timers.js';
import type { LimiterOptions } from '../types.js';
import { shareOf } from './keys.js';
import { Lane } from './lane.js';
import { Line } from './line.js';
import { Pool } from './pool.js';
import { NO_LEASE, PREEMPT_AFTER_MS, type Lease, type Slots, type Ticket } from './slots.js';

interface Turns {
  readonly line: Line<Lane>;
  /** The lane that had the last turn. It goes to the back only as the next is given, behind any that came meanwhile. */
  served?: Lane;
}

export class LocalQueue implements Slots {
  readonly #options: LimiterOptions;
  readonly #unlimited: boolean;
  readonly #pool: Pool;
  readonly #lanes = new Map<string, Lane>();
  readonly #real: Turns = { line: new Line() };
  readonly #early: Turns = { line: new Line() };
  /** The tickets that wait, each with what starts its call. */
  readonly #waiting = new Map<Ticket, () => void>();
  /** The lanes in which a real call waits. */
  readonly #pressing = new Set<Lane>();
  #dispatching = false;
  #preempting = false;
  #rest: NodeJS.Timeout | undefined;

  constructor(options: LimiterOptions) {
    const { concurrency = Infinity, rateLimit, perKey } = options;
    this.#options = options;
    this.#unlimited = concurrency === Infinity && !rateLimit && !perKey;
    this.#pool = new Pool(options);
  }

  acquire(ticket: Ticket, granted: (lease: Lease) => void): Lease {
    if (this.#unlimited) {
      granted(NO_LEASE);
      return NO_LEASE;
    }
    const share = shareOf(this.#options, ticket);
    if (!share) return NO_LEASE;
    const lane = this.#lanes.get(share.key) ?? new Lane(share.key);
    this.#lanes.set(share.key, lane);
    lane.limits = share.limits;
    const lease = { promote: () => this.#promote(lane, ticket), release: () => this.#release(lane, ticket) };

    if (!lane.first && !this.#turns && this.#pool.admits && lane.admits) {
      this.#start(lane, ticket);
      granted(lease);
    } else {
      this.#waiting.set(ticket, () => granted(lease));
      const rated = !this.#pool.full && !lane.full && this.#pool.restMs + lane.restMs > 0;
      ticket.queued(rated ? 'rateLimit' : 'concurrency');
      this.#wait(lane, ticket);
    }
    return lease;
  }

  /** Whose turn it is, if any lane could start a call. */
  get #turns(): Turns | undefined {
    return this.#real.line.first ? this.#real : this.#early.line.first && this.#early;
  }

  #wait(lane: Lane, ticket: Ticket): void {
    lane.join(ticket);
    this.#seat(lane);
    this.#dispatchSoon();
    // Calls that wait for their children cannot all keep their slots while a child waits for one.
    if (this.#pool.jammed || lane.jammed) ticket.releaseAncestors();
    this.#preemptSoon(lane);
  }

  #promote(lane: Lane, ticket: Ticket): void {
    if (lane.leave(ticket)) this.#wait(lane, ticket);
  }

  #start(lane: Lane, ticket: Ticket): void {
    this.#pool.start(ticket);
    lane.start(ticket);
    (ticket.speculative ? this.#early : this.#real).served = lane;
  }

  #release(lane: Lane, ticket: Ticket): void {
    if (!this.#waiting.delete(ticket) && !this.#pool.running.delete(ticket)) return;
    lane.leave(ticket);
    lane.running.delete(ticket);
    this.#seat(lane);
    this.#dispatchSoon();
  }

  /** Puts a lane that has changed where it now belongs: in a line, on a timer, or nowhere. */
  #seat(lane: Lane): void {
    const waits = lane.first !== undefined;
    const restMs = waits ? lane.restMs : 0;
    const turns = waits && !lane.full && restMs === 0 && (lane.real > 0 ? this.#real : this.#early);
    for (const each of [this.#real, this.#early]) {
      if (each === turns) each.line.join(lane);
      else each.line.leave(lane);
    }
    if (lane.real > 0) this.#pressing.add(lane);
    else this.#pressing.delete(lane);

    clearTimeout(lane.timer);
    const wake = (): void => {
      this.#seat(lane);
      this.#dispatch();
    };
    if (restMs > 0) lane.timer = setTimeout(wake, timerMs(restMs));
    if (waits || lane.running.size > 0) return;
    if (lane.memoryMs > 0) lane.timer = setTimeout(wake, timerMs(lane.memoryMs)).unref();
    else this.#lanes.delete(lane.key);
  }

  /** No call starts within another's `release`, so that what follows from that one's ending comes first. */
  #dispatchSoon(): void {
    if (this.#dispatching || (!this.#turns && !this.#rest)) return;
    this.#dispatching = true;
    queueMicrotask(() => {
      this.#dispatching = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    clearTimeout(this.#rest);
    this.#rest = undefined;
    for (let turns = this.#turns; turns && !this.#pool.full; turns = this.#turns) {
      const { restMs } = this.#pool;
      if (restMs > 0) return void (this.#rest = setTimeout(() => this.#dispatch(), timerMs(restMs)));
      const { line, served } = turns;
      if (served && line.leave(served)) line.join(served);
      const lane = line.first!;
      const ticket = lane.first!;
      const begin = this.#waiting.get(ticket)!;
      this.#waiting.delete(ticket);
      lane.leave(ticket);
      this.#start(lane, ticket);
      line.leave(lane);
      this.#seat(lane);
      begin();
    }
    // A real call that its key's rate held back may now find the slots taken.
    if (this.#real.line.first) this.#preemptSoon(this.#real.line.first);
  }

  #preemptSoon(lane: Lane): void {
    if (this.#preempting || lane.real === 0) return;
    if (![lane, this.#pool].some((pool) => pool.full && pool.runsEarlyCalls)) return;
    this.#preempting = true;
    setTimeout(() => {
      this.#preempting = false;
      let wanted = 0;
      for (const lane of [...this.#pressing]) {
        const { due } = lane;
        if (due < lane.real) this.#preemptSoon(lane);
        if (lane.restMs === 0) wanted += lane.makeRoom(due);
      }
      this.#pool.makeRoom(wanted);
    }, PREEMPT_AFTER_MS);
  }
}
