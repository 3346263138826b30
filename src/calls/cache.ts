// The promise cache. Under each key stand the real calls made so far and then the live launches, which together are
// the key's occurrences: the nth identical call of a pass sees the nth, and a real call takes the first launch.
import type { Outcome, OutcomeUpdate } from '../../sandbox/process/protocol.js';
import type { CallReason } from '../types.js';
import type { Target } from './execution.js';
import type { Account, CallHost } from './host.js';
import { Launch } from './launch.js';

export interface Made {
  outcome?: Outcome;
  /** For a deterministic tool: what an identical call may share. */
  shared?: Promise<Outcome>;
}

export interface Slot {
  readonly key: string;
  call?: OutcomeUpdate['call'];
  made: Made[];
  /** One that failed or was refused stays here, dropped, so that it is not launched again. */
  live: Launch[];
  /** Why the next real call will miss, if it does. */
  reason?: CallReason;
}

export interface CacheListener {
  /** A launch has started, ended or been dropped, so that there may be room for another. */
  moved(launch: Launch): void;
  /** There is something new for the shadow. It is `expected` if it is the success of a pending call. */
  changed(expected: boolean): void;
}

export class CallCache {
  /** Launches that have not been asked for, and their slots. */
  readonly unclaimed = new Map<Launch, Slot>();
  /** Launches whose tool has not returned, claimed or not. */
  readonly inFlight = new Set<Launch>();
  readonly #host: CallHost;
  readonly #listener: CacheListener | undefined;
  readonly #slots = new Map<string, Slot>();
  /** For each slot that has changed since the shadow was told, the first occurrence that did. */
  readonly #changes = new Map<Slot, number>();

  constructor(host: CallHost, listener?: CacheListener) {
    this.#host = host;
    this.#listener = listener;
  }

  slot(key: string): Slot {
    let slot = this.#slots.get(key);
    if (!slot) this.#slots.set(key, (slot = { key, made: [], live: [] }));
    return slot;
  }

  launch(slot: Slot, account: Account, target: Target): Launch {
    const launch = new Launch(this.#host, account, target, {
      started: () => this.#listener?.moved(launch),
      ended: () => {
        this.inFlight.delete(launch);
        if (launch.ending && this.unclaimed.has(launch))
          this.#change(slot, slot.made.length + slot.live.indexOf(launch), true);
        this.#listener?.moved(launch);
      },
      dropped: (_, reason, retry) => {
        slot.reason = reason;
        if (this.unclaimed.delete(launch) && retry) this.#remove(slot, launch);
        this.#listener?.moved(launch);
      },
    });
    slot.live.push(launch);
    this.unclaimed.set(launch, slot);
    this.inFlight.add(launch);
    void launch.start();
    return launch;
  }

  /** Records a real call, and takes the launch that stands for it, if there is one. */
  take(slot: Slot): { made: Made; launch: Launch | undefined } {
    const launch = slot.live.shift();
    // Until the real call ends, the shadow goes on seeing the early result.
    const made: Made = { outcome: launch?.ending };
    slot.made.push(made);
    if (launch && this.unclaimed.delete(launch)) this.#listener?.moved(launch);
    return { made, launch };
  }

  settle(slot: Slot, made: Made, outcome: Outcome): void {
    const index = slot.made.lastIndexOf(made);
    if (made.outcome === outcome || index < 0) return;
    const expected = !made.outcome && !outcome.error;
    made.outcome = outcome;
    this.#change(slot, index, expected);
  }

  /** What the shadow has not been told. */
  takeChanges(): OutcomeUpdate[] {
    const updates = Array.from(this.#changes, ([{ call, made, live }, from]) => {
      const outcomes = [
        ...made.slice(from).map(({ outcome }) => outcome),
        ...live.slice(Math.max(0, from - made.length)).map(({ ending }) => ending),
      ];
      return { call: call!, from, outcomes: outcomes.map((outcome) => outcome && bare(outcome)) };
    });
    this.#changes.clear();
    return updates;
  }

  /** For a shadow that knows nothing. */
  changeAll(): void {
    this.#changes.clear();
    for (const slot of this.#slots.values()) if (slot.made.length + slot.live.length > 0) this.#changes.set(slot, 0);
  }

  /** Forgets the real calls, once their cell has ended, and that any launch failed. */
  restart(): void {
    for (const slot of this.#slots.values()) {
      slot.made = [];
      slot.live = slot.live.filter((launch) => this.unclaimed.has(launch));
      if (slot.live.length === 0) this.#slots.delete(slot.key);
    }
    this.changeAll();
  }

  #remove(slot: Slot, launch: Launch): void {
    const index = slot.live.indexOf(launch);
    slot.live.splice(index, 1);
    if (launch.endedAt < Infinity || index < slot.live.length) this.#change(slot, slot.made.length + index, false);
  }

  #change(slot: Slot, from: number, expected: boolean): void {
    this.#changes.set(slot, Math.min(from, this.#changes.get(slot) ?? Infinity));
    this.#listener?.changed(expected);
  }
}

/** An outcome without anything of the host's that may be attached to it. */
export function bare(outcome: Outcome): Outcome {
  return outcome.error ? { error: outcome.error } : { value: outcome.value };
}
