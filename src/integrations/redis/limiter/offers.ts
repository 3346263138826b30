// What Redis has yet to be told of one host's tickets.
import type { Share } from '../../../limits/keys.js';
import { Line } from '../../../limits/line.js';
import type { Ticket } from '../../../limits/slots.js';
import type { CallLimits } from '../../../types.js';
import type { QueueRequest, TicketRecord } from './queue-script.js';

/** The waiting tickets of one key and priority that Redis holds for a host. More would only make joining slow. */
const OFFERED_PER_GROUP = 128;
/** The waiting tickets in one request, so that no script holds Redis up. */
const BATCH = 500;

/** A ticket, from when it asks for a slot until it releases it. */
export interface Entry extends Share {
  readonly id: string;
  readonly ticket: Ticket;
  readonly begin: () => void;
  running: boolean;
  /** Its call has been told that it must wait. */
  queued: boolean;
}

interface Group {
  name: string;
  offered: number;
  /** Those that stay on the host until an offered one has left. */
  backlog: Line<Entry>;
}

/** JSON has no Infinity. */
export function finite({ concurrency, rateLimit }: CallLimits): CallLimits {
  return { concurrency: concurrency === Infinity ? undefined : concurrency, rateLimit };
}

export class Offers {
  readonly #groups = new Map<string, Group>();
  /** The entries that wait, offered or not. */
  readonly #waiting = new Map<Entry, Group>();
  readonly #running = new Set<Entry>();
  /** The offered entries, each with what Redis was last told of it. */
  readonly #told = new Map<Entry, TicketRecord | undefined>();
  readonly #changed = new Line<Entry>();
  #released: string[] = [];

  get running(): number {
    return this.#running.size;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** There is something to tell. */
  get pending(): boolean {
    return this.#changed.first !== undefined || this.#released.length > 0;
  }

  /** For an entry that is new, or whose priority has risen. Says whether Redis will be told of it now. */
  offer(entry: Entry): boolean {
    if (!this.#told.has(entry)) {
      this.#stopWaiting(entry);
      const name = `${entry.ticket.priority} ${entry.key}`;
      const group = this.#groups.get(name) ?? { name, offered: 0, backlog: new Line<Entry>() };
      this.#groups.set(name, group);
      this.#waiting.set(entry, group);
      group.backlog.join(entry);
      this.#fill(group);
    } else if (!entry.running) this.#changed.join(entry);
    return this.#told.has(entry);
  }

  /** The entry has a slot: from Redis, or from the host's fallback. */
  start(entry: Entry, byRedis: boolean): void {
    this.#stopWaiting(entry);
    this.#changed.leave(entry);
    this.#running.add(entry);
    const record = this.#told.get(entry);
    this.#told.set(entry, record && { ...record, running: byRedis });
  }

  release(entry: Entry): void {
    this.#stopWaiting(entry);
    this.#changed.leave(entry);
    this.#running.delete(entry);
    if (this.#told.get(entry)) this.#released.push(entry.id);
    this.#told.delete(entry);
  }

  /** Redis is about to forget all that it was told. */
  startOver(): void {
    this.#released = [];
    for (const entry of this.#told.keys()) {
      this.#told.set(entry, undefined);
      this.#changed.leave(entry);
      if (!entry.running) this.#changed.join(entry);
    }
  }

  /** The running entries are never left for later, since Redis would take their slots to be free. */
  take(): Pick<QueueRequest, 'tickets' | 'released'> {
    const entries = [...this.#running].filter((entry) => {
      const told = this.#told.get(entry);
      return !told?.running || told.parent !== entry.ticket.hasChildren || told.priority !== entry.ticket.priority;
    });
    for (let left = BATCH; left > 0 && this.#changed.first; left--) {
      entries.push(this.#changed.first);
      this.#changed.leave(this.#changed.first);
    }
    return { tickets: entries.map((entry) => this.#tell(entry)), released: this.#released.splice(0) };
  }

  #tell(entry: Entry): TicketRecord {
    const { id, key, limits, running, ticket } = entry;
    const { priority, hasChildren: parent, speculative } = ticket;
    const record: TicketRecord = {
      id,
      key,
      ...finite(limits),
      class: speculative ? 'early' : 'real',
      priority,
      running,
      parent,
    };
    this.#told.set(entry, record);
    return record;
  }

  #stopWaiting(entry: Entry): void {
    const group = this.#waiting.get(entry);
    if (!group) return;
    this.#waiting.delete(entry);
    if (!group.backlog.leave(entry)) group.offered--;
    this.#fill(group);
    if (group.offered === 0) this.#groups.delete(group.name);
  }

  #fill(group: Group): void {
    const entry = group.backlog.first;
    if (!entry || group.offered >= OFFERED_PER_GROUP) return;
    group.backlog.leave(entry);
    group.offered++;
    this.#told.set(entry, undefined);
    this.#changed.join(entry);
  }
}
