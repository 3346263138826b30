import { unpack } from '../../sandbox/process/pack.js';
import type { CallDefinition } from '../../sandbox/process/protocol.js';
import type { Resources } from '../changes/resources.js';
import type { Effect } from '../types.js';
import type { Account } from './account.js';
import type { CallCache, Slot } from './cache.js';
import type { CallHost } from './call-host.js';
import { withEffect } from './effect.js';
import { Execution, type Target } from './execution.js';
import type { SharedTool } from './tool.js';

function refuseToRead(): never {
  throw new Error('This field is not known yet.');
}

/** A tool and arguments that the shadow has told us of. Its key and resources are worked out here, never taken on trust. */
export class WantedCall {
  readonly name: string;
  readonly tool: SharedTool;
  /** Missing where it cannot be launched: its arguments are not all known, or the real call would be refused. */
  readonly slot: Slot | undefined;
  readonly #host: CallHost;
  readonly #args: CallDefinition['args'];
  readonly #unknownFields: readonly string[];
  #effect: Effect | undefined;
  #resources: [Resources] | undefined;

  constructor(
    { number, tool: name, args, unknownFields }: CallDefinition,
    tool: SharedTool,
    host: CallHost,
    cache: CallCache,
  ) {
    this.name = name;
    this.tool = tool;
    this.#host = host;
    this.#unknownFields = unknownFields ?? [];
    if (!args || args.size > host.limits.argumentBytes) return;
    try {
      if (unknownFields) cache.journal.charge(args.size);
      else this.slot = cache.slot(name, args, unpack(args) as unknown[]);
    } catch {
      // The arguments cannot be copied.
    }
    if (this.slot) this.slot.number = number;
    this.#args = unknownFields ? args : this.slot?.args;
  }

  /** Where the input is not all known, it is the strongest that the tool has. */
  effect(account: Account): Effect {
    const { name, tool, slot } = this;
    return (this.#effect ??= slot
      ? withEffect({ name, tool, args: slot.args }, account).effect
      : tool.definition.effect);
  }

  target(account: Account, line?: number): Target {
    return { name: this.name, tool: this.tool, args: this.#args!, line, effect: this.effect(account) };
  }

  /** For a write, the fields of its input that are known may be enough. If not, it touches everything. */
  resources(account: Account): Resources {
    if (this.slot?.read) return this.slot.read.resources;
    if (this.#resources) return this.#resources[0];
    this.#resources = [undefined];
    if (!this.#args || !this.tool.definition.resources) return undefined;
    try {
      const sponsor = { drop(): void {}, require(): void {} };
      const execution = new Execution(this.#host, account, this.target(account), { sponsor });
      for (const field of this.#unknownFields) Object.defineProperty(execution.args[0], field, { get: refuseToRead });
      this.#resources = [execution.resources()];
    } catch {
      // Nothing is known of the input.
    }
    return this.#resources[0];
  }
}
