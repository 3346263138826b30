import { callKey } from '../../sandbox/javascript/common/key.js';
import { pack } from '../../sandbox/process/pack.js';
import type { Failure, Outcome } from '../../sandbox/process/protocol.js';
import type { CallReason } from '../types.js';
import type { CallCache, Slot } from './cache.js';
import { ABORTED, Execution, detailsOf, type Ending, type Target } from './execution.js';
import type { Account, CallHost } from './host.js';
import type { Launch } from './launch.js';

/** A real call whose ending has not been announced. */
interface Pending {
  execution: Execution;
  /** While it counts on this launch, the call has the launch's id. */
  launch: Launch | undefined;
  reason: CallReason;
  order: number;
}

/** The real calls of one cell: each claims its launch if there is a good one, and otherwise runs normally. */
export class RealCalls {
  readonly completedWrites: { tool: string; args: readonly unknown[] }[] = [];
  runningWrites = 0;
  readonly #host: CallHost;
  readonly #cache: CallCache;
  readonly #account: Account;
  readonly #onAsking: (asking: boolean) => void;
  readonly #pending = new Set<Pending>();
  #asking = 0;

  /** `onAsking` hears when the cell starts and stops waiting for `authorize`. */
  constructor(host: CallHost, cache: CallCache, account: Account, onAsking: (asking: boolean) => void = () => {}) {
    this.#host = host;
    this.#cache = cache;
    this.#account = account;
    this.#onAsking = onAsking;
  }

  /** Rejects only for arguments that have no key. */
  async call(target: Target): Promise<Outcome> {
    const slot = this.#cache.slot(callKey(target.name, target.args));
    slot.call ??= { tool: target.name, args: pack(target.args) };
    const earlier = slot.made.findLast(({ shared, outcome }) => shared && !outcome?.error)?.shared;
    const { made, launch } = this.#cache.take(slot);
    const outcome = this.#make(target, slot, launch, earlier);
    if (target.tool.definition.deterministic) made.shared = outcome;
    this.#cache.settle(slot, made, await outcome);
    return outcome;
  }

  /** Aborts every call in progress, and announces its ending at once, whether or not its tool obeys. */
  abort(): void {
    for (const pending of this.#pending) {
      this.#end(pending, { error: ABORTED });
      pending.execution.abort();
    }
  }

  async #make(
    target: Target,
    slot: Slot,
    taken: Launch | undefined,
    earlier: Promise<Outcome> | undefined,
  ): Promise<Outcome> {
    const requestedAt = performance.now();
    // One that is still in the queue is no help: the real call has a better place there.
    if (taken?.state === 'waiting') taken.drop('budget');
    const launch = taken?.state === 'dropped' ? undefined : taken;
    const pending: Pending = {
      execution: new Execution(this.#host, this.#account, target, { id: launch?.execution.id }),
      launch,
      reason: taken?.reason ?? this.#missReason(target, slot),
      order: this.#host.world.nextOrder(),
    };
    this.#pending.add(pending);
    if (launch) launch.reserve(this.#account, pending.order);
    else pending.execution.emit('requested');

    const refusal = await this.#check(pending);
    if (refusal) return this.#end(pending, { error: refusal });

    if (launch) {
      launch.execution.promote();
      await launch.settled;
      if (launch.ending && this.#pending.delete(pending)) {
        this.#account.stats.claimed++;
        this.#account.stats.savedMs += Math.min(requestedAt, launch.endedAt) - launch.startedAt;
        launch.claim();
        return launch.ending;
      }
      if (!this.#pending.has(pending)) return { error: ABORTED };
      // The launch has had its ending, so the call starts afresh under another id.
      Object.assign(pending, {
        execution: new Execution(this.#host, this.#account, target),
        launch: undefined,
        reason: launch.reason,
      });
      pending.execution.emit('requested');
      await pending.execution.validate();
    }
    const shared = earlier && (await earlier);
    return this.#end(pending, shared && !shared.error ? shared : await this.#run(pending));
  }

  #missReason({ tool }: Target, slot: Slot): CallReason {
    if (tool.definition.effect === 'write') return 'write';
    return this.#account.budgets.level === 'off' ? 'off' : (slot.reason ?? 'not-foreseen');
  }

  async #check(pending: Pending): Promise<Failure | undefined> {
    const { execution } = pending;
    const invalid = await execution.validate();
    if (invalid) pending.reason = 'invalid-input';
    if (invalid || execution.aborted) return invalid ?? ABORTED;
    // The tool that this REPL serves was launched early. Whatever it declared, nothing is written until its claim.
    if (execution.speculative && execution.target.tool.definition.effect === 'write') await execution.untilReal();
    if (!this.#host.authorize) return undefined;

    if (this.#asking++ === 0) this.#onAsking(true);
    const denied = await execution.authorize();
    if (--this.#asking === 0) this.#onAsking(false);
    if (denied) pending.reason = 'not-authorized';
    return denied;
  }

  async #run({ execution, order, reason }: Pending): Promise<Ending> {
    const { name, args, tool } = execution.target;
    if (tool.definition.effect === 'write') {
      let endWrite: (() => void) | undefined;
      const ending = await execution.execute(() => {
        endWrite = this.#host.world.beginWrite({ resources: execution.resources(), origin: this.#host.world, order });
        this.runningWrites++;
        execution.emit('started');
      });
      if (endWrite) this.runningWrites--;
      endWrite?.();
      if (!ending.error) this.completedWrites.push({ tool: name, args });
      return ending;
    }

    const ending = await execution.execute(() => execution.emit('started'));
    if (!ending.error || execution.aborted) return ending;
    const drained = tool.backOff.drain();
    if (drained) return drained.then(() => execution.execute(() => {}));
    if (reason === 'failed') tool.backOff.forgive();
    return ending;
  }

  #end(pending: Pending, ending: Ending): Ending {
    if (!this.#pending.delete(pending)) return ending;
    const { execution, launch, reason } = pending;
    if (launch) launch.drop(ending.error === ABORTED ? 'aborted' : reason);
    else {
      this.#account.stats.missed++;
      execution.emit('ran', { reason, ...detailsOf(ending) });
    }
    return ending;
  }
}
