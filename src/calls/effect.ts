// The effect of one call. Every rule about what may run early, and what it waits for, goes by what is worked out here.
import { unpack } from '../../sandbox/process/pack.js';
import { isThenable } from '../common/awaitable.js';
import type { Effect, StandardSchema, Tool } from '../types.js';
import type { Account } from './account.js';
import type { Request, Target } from './execution.js';

const WEAKEST_FIRST: readonly unknown[] = ['pure', 'read', 'write'];

/** A call's place in the program is fixed at once, so an answer that comes later is no answer. */
function atOnce<Value>(value: Value | PromiseLike<Value>): Value {
  if (!isThenable(value)) return value;
  value.then(undefined, () => {});
  throw new Error('The answer did not come at once.');
}

/** The input as `execute` would get it. A Standard Schema may fill in defaults or convert fields, and a JSON Schema does not. */
function asExecuted(schema: Tool['inputSchema'], input: unknown): unknown {
  if (!schema || !('~standard' in schema)) return input;
  const result = atOnce((schema as StandardSchema)['~standard'].validate(input));
  if (result.issues) throw new Error('The input is not valid.');
  return result.value;
}

/** Never stronger than the tool's `effect`, which is also the answer whenever `effectOf` gives no clear one. */
export function effectFor(tool: Tool, input: unknown): Effect {
  if (!tool.effectOf) return tool.effect;
  try {
    const effect = atOnce(tool.effectOf(asExecuted(tool.inputSchema, input))) ?? tool.effect;
    const strength = WEAKEST_FIRST.indexOf(effect);
    return strength >= 0 && strength < WEAKEST_FIRST.indexOf(tool.effect) ? effect : tool.effect;
  } catch {
    return tool.effect;
  }
}

/** `effectOf` runs in the cell's context, on a copy of the input that nothing else has. */
export function withEffect(request: Request, account: Account): Target {
  const { definition } = request.tool;
  if (!definition.effectOf) return { ...request, effect: definition.effect };
  const [input] = unpack(request.args) as unknown[];
  return { ...request, effect: account.within(() => effectFor(definition, input)) };
}
