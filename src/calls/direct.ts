import { toFailure } from '../../sandbox/process/failure.js';
import { unpack, type Packed } from '../../sandbox/process/pack.js';
import type { Outcome } from '../../sandbox/process/protocol.js';
import type { DirectCall } from '../types.js';
import type { Account } from './account.js';
import { CallCache } from './cache.js';
import type { CallHost } from './call-host.js';
import { Claims } from './claim.js';
import { withEffect } from './effect.js';
import { ABORTED_CALL, removedTool } from './ending.js';
import type { Target } from './execution.js';
import { packHostValue } from './host-values.js';
import { MISSES } from './miss.js';

/** A call outside any cell. It has a cache to itself, with at most one launch in it, and the same guarantees. */
export class LoneCall {
  readonly handle: DirectCall = { run: () => this.#run(), abort: () => this.abort() };
  readonly #host: CallHost;
  readonly #account: Account;
  readonly #target: Target;
  readonly #cache: CallCache;
  readonly #claims: Claims;
  readonly #outcome: Promise<Outcome>;
  #finish!: (outcome: Outcome) => void;
  #result: Promise<unknown> | undefined;

  constructor(host: CallHost, account: Account, name: string, input: unknown, onEnd: () => void) {
    const tool = host.tools.get(name);
    if (!tool)
      throw new TypeError(`There is no tool '${name}'. The tools are: ${[...host.tools.keys()].join(', ') || 'none'}.`);
    let args: Packed;
    try {
      args = packHostValue([input]);
    } catch (cause) {
      throw new TypeError(`The input of ${name} cannot be copied: ${toFailure(cause).message}`, { cause });
    }
    this.#host = host;
    this.#account = account;
    this.#target = withEffect({ name, tool, args }, account);
    this.#cache = new CallCache(host);
    this.#claims = new Claims(host, this.#cache, account);
    this.#outcome = new Promise((resolve) => (this.#finish = resolve));
    void this.#outcome.then(onEnd);
  }

  /** Launches the call, if that is safe. */
  open(aborted: boolean): void {
    if (aborted) return this.abort();
    const { name, args, effect } = this.#target;
    this.#cache.followed = effect !== 'write' && this.#account.budgets.level !== 'off';
    const slot = this.#cache.followed && this.#cache.slot(name, args, unpack(args) as unknown[]);
    if (slot) this.#cache.launch(slot, this.#account, this.#target);
  }

  abort(): void {
    this.#account.finished = true;
    this.#claims.abort();
    for (const launch of this.#cache.unclaimed.keys()) launch.drop(MISSES.aborted);
    this.#cache.writeOffDropped();
    this.#finish({ error: ABORTED_CALL });
  }

  #run(): Promise<unknown> {
    if (this.#result) return this.#result;
    this.#result = this.#outcome.then((outcome) => {
      if (outcome.error) throw Object.assign(new Error(), outcome.error, outcome.error.details);
      return unpack(outcome.value);
    });
    if (!this.#account.finished) void this.#make().then(this.#finish);
    return this.#result;
  }

  /** The tool may have been replaced or removed since the call was opened. */
  async #make(): Promise<Outcome> {
    const { name, args } = this.#target;
    const tool = this.#host.tools.get(name);
    if (tool !== this.#target.tool) for (const launch of this.#cache.unclaimed.keys()) launch.drop(MISSES.replaced);
    return tool ? (await this.#claims.call({ name, tool, args })).outcome : { error: removedTool(name) };
  }
}
