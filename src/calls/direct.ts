import { toFailure } from '../../sandbox/process/failure.js';
import { callKey } from '../../sandbox/javascript/common/key.js';
import { pack, unpack, type Packed } from '../../sandbox/process/pack.js';
import type { Outcome } from '../../sandbox/process/protocol.js';
import type { DirectCall } from '../types.js';
import { CallCache } from './cache.js';
import { ABORTED, type Target } from './execution.js';
import type { Account, CallHost } from './host.js';
import { RealCalls } from './claim.js';

/** A call outside any cell. It has a cache to itself, with at most one launch in it, and the same guarantees. */
export function openDirectCall(
  host: CallHost,
  account: Account,
  name: string,
  input: unknown,
  onEnd: () => void,
): DirectCall {
  const tool = host.tools.get(name);
  if (!tool)
    throw new TypeError(`There is no tool '${name}'. The tools are: ${[...host.tools.keys()].join(', ') || 'none'}.`);
  let packed: Packed;
  let key: string;
  try {
    packed = pack([input]);
    key = callKey(name, unpack(packed) as unknown[]);
  } catch (cause) {
    throw new TypeError(`The input of ${name} cannot be copied: ${toFailure(cause).message}`, { cause });
  }
  const target = (): Target => ({ name, tool, args: unpack(packed) as unknown[] });

  const cache = new CallCache(host);
  const calls = new RealCalls(host, cache, account);
  const early = tool.definition.effect !== 'write' && account.budgets.level !== 'off';
  const launch = early ? cache.launch(cache.slot(key), account, target()) : undefined;

  let aborted = false;
  let finish!: (outcome: Outcome) => void;
  const outcome = new Promise<Outcome>((resolve) => (finish = resolve));
  void outcome.then(onEnd);
  let result: Promise<unknown> | undefined;

  return {
    run() {
      if (!result && !aborted) void calls.call(target()).then(finish);
      return (result ??= outcome.then((ending) => {
        if (ending.error) throw Object.assign(new Error(), ending.error, ending.error.details);
        return unpack(ending.value);
      }));
    },
    abort() {
      aborted = true;
      calls.abort();
      launch?.drop('aborted');
      finish({ error: ABORTED });
    },
  };
}
