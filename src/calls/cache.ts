// The promise cache. Under each key stand the real calls made so far and then the live launches, which together are
// the key's occurrences: the nth identical call of a pass sees the nth, and a real call takes the first launch.
import type { Packed } from '../../sandbox/process/pack.js';
import type { Outcome, OutcomeUpdate } from '../../sandbox/process/protocol.js';
import type { Resources } from '../changes/resources.js';
import type { Account } from './account.js';
import type { CallHost } from './call-host.js';
import { keyOf } from './call-key.js';
import { bare, sizeOf, type Ending } from './ending.js';
import type { Target } from './execution.js';
import { Journal, type JournalEntry } from './journal.js';
import { Launch } from './launch.js';
import type { Miss } from './miss.js';

export interface Slot {
  readonly key: string;
  readonly tool: string;
  readonly args: Packed;
  /** What the shadow calls it, once the shadow has said. */
  number?: number;
  made: JournalEntry[];
  /** One that failed or was refused stays here, dropped, so that it is not launched again. */
  live: Launch[];
  /** Why each occurrence will miss, where that is known. */
  misses?: Map<number, Miss>;
  /** What a launch turned out to read, given the input as the tool's schema made it. */
  read?: { resources: Resources };
  /** For a deterministic tool: the execution that an identical call shares. */
  shared?: Promise<Ending>;
  /** How many launches `authorize` allowed that were dropped before they started. Later calls take their places. */
  permits?: number;
}

/** What the cache has for a real call. */
export interface Taken {
  entry: JournalEntry;
  slot?: Slot;
  launch?: Launch;
  miss?: Miss;
  /** `authorize` has allowed this call early, and that has not been spent on a launch that came to nothing. */
  allowed: boolean;
  settle(ending: Ending): void;
}

export interface CacheListener {
  /** A launch has started, ended or been dropped, so that there may be room for another. */
  moved(launch: Launch): void;
  /** There is something new for the shadow. It is `expected` if it is the success of a pending call. */
  changed(expected: boolean): void;
  /** The journal is full, so that no pass can replay the cell any more. */
  overflowed(): void;
}

export class CallCache {
  /** Launches that have not been asked for, and their slots. */
  readonly unclaimed = new Map<Launch, Slot>();
  /** Launches whose tool has not returned, claimed or not. */
  readonly inFlight = new Set<Launch>();
  journal: Journal;
  /** False while a cell runs that no pass will follow, whose calls then need no keys. */
  followed = true;
  readonly #host: CallHost;
  readonly #listener: CacheListener | undefined;
  readonly #slots = new Map<string, Slot>();
  /** For each slot that has changed since the shadow was told, the first occurrence that did. */
  readonly #changes = new Map<Slot, number>();

  constructor(host: CallHost, listener?: CacheListener) {
    this.#host = host;
    this.#listener = listener;
    this.journal = this.#newJournal();
  }

  /** Whether a pass can be given the outcomes of the running cell. */
  get replayable(): boolean {
    return this.followed && !this.journal.full;
  }

  /** The results that wait for a claim. They count against the journal's cap, since that is where they are going. */
  get unclaimedBytes(): number {
    let bytes = 0;
    for (const { ending } of this.unclaimed.keys()) if (ending) bytes += sizeOf(ending);
    return bytes;
  }

  /** `args` is a copy of `packed`. There is no slot for arguments without a key, and no new one once the journal is full. */
  slot(tool: string, packed: Packed, args: readonly unknown[]): Slot | undefined {
    const key = keyOf(tool, args);
    let slot = key === undefined ? undefined : this.#slots.get(key);
    if (slot || key === undefined) return slot;
    this.journal.charge(packed.size + key.length);
    if (!this.journal.full) this.#slots.set(key, (slot = { key, tool, args: packed, made: [], live: [] }));
    return slot;
  }

  /** With `ending`, the call finished before its cell was suspended, and is not made again. */
  launch(slot: Slot, account: Account, target: Target, ending?: Ending): Launch {
    const launch = new Launch(this.#host, account, target, {
      started: () => this.#listener?.moved(launch),
      ended: () => {
        this.inFlight.delete(launch);
        if (launch.ending && this.unclaimed.has(launch)) this.#change(slot, occurrenceOf(slot, launch), true);
        this.#listener?.moved(launch);
      },
      dropped: (miss, retry) => {
        // It may be waiting for a callback that never answers.
        if (launch.startedAt === 0) this.inFlight.delete(launch);
        slot.read = launch.read ?? slot.read;
        if (this.unclaimed.delete(launch)) {
          if (launch.allowed && launch.startedAt === 0 && !launch.execution.account.finished)
            slot.permits = (slot.permits ?? 0) + 1;
          if (retry) this.#remove(slot, launch, miss);
        }
        this.#listener?.moved(launch);
      },
    });
    slot.live.push(launch);
    this.unclaimed.set(launch, slot);
    this.inFlight.add(launch);
    if (ending) launch.restore(ending);
    else void launch.start(takePermit(slot));
    return launch;
  }

  /** Records a real call, and takes the launch that stands for it, if there is one. */
  take({ name, tool, args: packed }: Target, args: readonly unknown[], write: boolean): Taken {
    const { journal } = this;
    const keyed = this.replayable || this.unclaimed.size > 0 || (tool.definition.deterministic && !journal.full);
    const slot = keyed ? this.slot(name, packed, args) : undefined;
    const entry = journal.open(name, slot?.args ?? packed, write, slot !== undefined);
    const occurrence = slot?.made.length ?? 0;
    const launch = slot?.live.shift();
    const allowed = (launch?.allowed && launch.state !== 'dropped') || takePermit(slot);
    // Until the real call ends, the shadow goes on seeing the early result.
    const early = launch?.ending;
    if (slot && !journal.full) {
      entry.outcome = early && bare(early);
      slot.made.push(entry);
    }
    if (launch && this.unclaimed.delete(launch)) this.#listener?.moved(launch);

    const settle = (ending: Ending): void => {
      journal.settle(entry, bare(ending));
      if (slot?.made[occurrence] === entry && ending !== early) this.#change(slot, occurrence, !early && !ending.error);
    };
    return { entry, slot, launch, miss: slot?.misses?.get(occurrence), allowed, settle };
  }

  /** What the shadow has not been told. */
  takeChanges(): OutcomeUpdate[] {
    const updates = Array.from(this.#changes, ([{ number, tool, args, made, live }, from]) => {
      const outcomes: (Outcome | undefined)[] = [
        ...made.slice(from).map(({ outcome }) => outcome),
        ...live.slice(Math.max(0, from - made.length)).map(({ ending }) => ending && bare(ending)),
      ];
      return { call: number ?? { tool, args }, from, outcomes };
    });
    this.#changes.clear();
    return updates;
  }

  /** For a shadow that knows nothing, and will number its calls anew. */
  changeAll(): void {
    this.#changes.clear();
    for (const slot of this.#slots.values()) {
      slot.number = undefined;
      if (slot.made.length + slot.live.length > 0) this.#changes.set(slot, 0);
    }
  }

  /** Stops counting the dropped launches whose tools have yet to return, once their cell is over. They may never. */
  writeOffDropped(): void {
    for (const launch of this.inFlight) {
      if (launch.state !== 'dropped') continue;
      this.inFlight.delete(launch);
      launch.execution.target.tool.backOff.ended(launch.execution, 'aborted');
    }
  }

  /** Starts a new journal, once a cell has ended, and forgets that any launch failed. */
  turnPage(): void {
    this.journal = this.#newJournal();
    this.followed = true;
    this.#keepOnlyLaunches();
  }

  #newJournal(): Journal {
    const journal: Journal = new Journal(this.#host.limits.journalBytes, () => {
      if (this.journal !== journal) return;
      this.#keepOnlyLaunches();
      this.#listener?.overflowed();
    });
    return journal;
  }

  #keepOnlyLaunches(): void {
    for (const slot of this.#slots.values()) {
      slot.made = [];
      slot.misses = slot.shared = slot.permits = undefined;
      slot.live = slot.live.filter((launch) => this.unclaimed.has(launch));
      if (slot.live.length === 0) this.#slots.delete(slot.key);
    }
    this.changeAll();
  }

  #remove(slot: Slot, launch: Launch, miss: Miss): void {
    const index = slot.live.indexOf(launch);
    slot.live.splice(index, 1);
    // The later launches move up, so it is the last occurrence that is now without one.
    noteMiss(slot, slot.made.length + slot.live.length, miss);
    if (launch.endedAt < Infinity || index < slot.live.length) this.#change(slot, slot.made.length + index, false);
  }

  #change(slot: Slot, from: number, expected: boolean): void {
    this.#changes.set(slot, Math.min(from, this.#changes.get(slot) ?? Infinity));
    this.#listener?.changed(expected);
  }
}

function takePermit(slot: Slot | undefined): boolean {
  if (!slot?.permits) return false;
  slot.permits--;
  return true;
}

function occurrenceOf(slot: Slot, launch: Launch): number {
  return slot.made.length + slot.live.indexOf(launch);
}

export function noteMiss(slot: Slot, occurrence: number, miss: Miss): void {
  (slot.misses ??= new Map()).set(occurrence, miss);
}
