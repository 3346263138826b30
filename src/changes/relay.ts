// A scope that reaches other hosts. Its relay keeps their writes in a store, and plays them into this process as if a
// REPL here had made them. So the local rules still decide what is stale, once the relay has caught up.
import { andThen, type Awaitable } from '../common/awaitable.js';
import type { CallCause } from '../types.js';
import { LocalScope, type Membership } from './local-scope.js';
import type { Resources } from './resources.js';
import type { Change, Fence, Reader, Stamp } from './scope.js';

export const RELAY = Symbol('relay');

/** A scope's way to the other hosts. It is also the tie between the REPLs of this process that are in that scope. */
export interface Relay {
  fence(write: Change): Fence;
  announce(change: Change): void;
  /** Plays the others' writes until the function that this returns is called. */
  watch(): () => void;
  /**
   * For a watcher: plays all that the store held when this was called. Where it cannot, it plays a write to
   * everything, which lasts until it can. It never rejects.
   */
  catchUp(): Promise<void>;
}

export function relayOf(scope: unknown): Relay | undefined {
  return (scope as { [RELAY]?: Relay } | null | undefined)?.[RELAY];
}

export class RelayedScope extends LocalScope {
  readonly #relays: readonly Relay[];
  /** Set while a read waits for a write, whose end the relays must look out for. */
  #stopWaiting: (() => void) | undefined;

  constructor(relays: readonly Relay[], membership: Membership, onUnblocked: () => void) {
    super(membership, onUnblocked);
    this.#relays = relays;
  }

  override fence(write: Change): Fence {
    if (write.resources?.length === 0) return super.fence(write);
    const fences = [super.fence(write), ...this.#relays.map((relay) => relay.fence(write))];
    return {
      standing: Promise.all(fences.map(({ standing }) => standing)).then((errors) => errors.find(Boolean)),
      lift: async () => void (await Promise.all(fences.map((fence) => fence.lift()))),
    };
  }

  override async stamp(reader: Reader): Promise<Stamp> {
    const stopWatching = this.#watch();
    await this.#catchUp();
    const stamp = await super.stamp(reader);
    const check = (): Awaitable<CallCause | undefined> =>
      andThen(stamp.check(), (cause) => cause ?? this.#catchUp().then(stamp.check));
    const release = (): void => {
      stamp.release();
      stopWatching();
    };
    return { blocker: stamp.blocker, check, release };
  }

  override blocker(resources: Resources): CallCause | undefined {
    const cause = super.blocker(resources);
    if (cause) this.#stopWaiting ??= this.#watch();
    return cause;
  }

  override announce(change: Change): void {
    super.announce(change);
    for (const relay of this.#relays) relay.announce(change);
  }

  override leave(): void {
    super.leave();
    this.#stopWaiting?.();
    this.#stopWaiting = undefined;
  }

  #watch(): () => void {
    const stops = this.#relays.map((relay) => relay.watch());
    return () => stops.splice(0).forEach((stop) => stop());
  }

  #catchUp(): Promise<unknown> {
    return Promise.all(this.#relays.map((relay) => relay.catchUp()));
  }
}
