import { callKey } from '../../sandbox/javascript/common/key.js';
import { unpack } from '../../sandbox/process/pack.js';
import type { CallDefinition } from '../../sandbox/process/protocol.js';
import type { Resources } from '../changes/resources.js';
import type { SharedTool } from './tool.js';
import type { CallCache, Slot } from './cache.js';
import { Execution, type Target } from './execution.js';
import type { Account, CallHost } from './host.js';

function refuseToRead(): never {
  throw new Error('This field is not known yet.');
}

/** A tool and arguments that the shadow has told us of. Its key and resources are worked out here, never taken on trust. */
export class WantedCall {
  readonly tool: SharedTool;
  /** Missing where it cannot be launched: its arguments are not all known, or the real call would be refused. */
  readonly slot: Slot | undefined;
  readonly #definition: CallDefinition;
  readonly #host: CallHost;
  #resources: [Resources] | undefined;

  constructor(definition: CallDefinition, tool: SharedTool, host: CallHost, cache: CallCache) {
    this.tool = tool;
    this.#definition = definition;
    this.#host = host;
    const { args, unknownFields } = definition;
    if (!args || unknownFields || args.size > host.limits.argumentBytes) return;
    try {
      this.slot = cache.slot(callKey(definition.tool, this.target().args));
      this.slot.call = { tool: definition.tool, args };
    } catch {
      // The arguments cannot be copied.
    }
  }

  get isWrite(): boolean {
    return this.tool.definition.effect === 'write';
  }

  /** With a copy of the arguments that is its own, since a tool may change them. */
  target(line?: number): Target {
    return { name: this.#definition.tool, tool: this.tool, args: unpack(this.#definition.args!) as unknown[], line };
  }

  /** For a write, the fields of its input that are known may be enough. If not, it touches everything. */
  resources(account: Account): Resources {
    if (this.#resources) return this.#resources[0];
    this.#resources = [undefined];
    try {
      const target = this.target();
      for (const field of this.#definition.unknownFields ?? [])
        Object.defineProperty(target.args[0], field, { get: refuseToRead });
      this.#resources = [new Execution(this.#host, account, target, { onPreempt() {} }).resources()];
    } catch {
      // Nothing is known of the input.
    }
    return this.#resources[0];
  }
}
