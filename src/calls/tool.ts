import { BackOff } from '../limits/back-off.js';
import type { Slots } from '../limits/slots.js';
import { check, checkOptions, isRecord, ofType, oneOf, type Rule } from '../common/check.js';
import { CALL_LIMIT_RULES } from '../limits/keys.js';
import { createLimiter, slotsOf } from '../limits/limiter.js';
import { createValidator, type Validate } from '../common/validation.js';
import type { Tool, ToolDefinition } from '../types.js';

const SHARED = Symbol('shared');

/** What all the REPLs that use a tool have in common. */
export interface SharedTool {
  definition: Tool;
  validate: Validate | undefined;
  slots: Slots;
  backOff: BackOff;
  /** The resource within which it works. REPLs whose tools' places overlap hear of each other's writes. */
  place?: string;
}

const SCHEMA: Rule = {
  test: (schema) => isRecord(schema) || (typeof schema === 'function' && '~standard' in schema),
  expected: 'a Standard Schema or a JSON Schema',
};

/** Checks a definition, and makes a tool that any number of REPLs can share. */
export function tool<Input = unknown, Output = unknown, Caller = unknown>(
  definition: ToolDefinition<Input, Output, Caller>,
): Tool<Input, Output, Caller> {
  checkOptions('tool', definition, {
    execute: ofType('function'),
    effect: oneOf(['pure', 'read', 'write']),
    effectOf: ofType('function'),
    resources: ofType('function'),
    stamp: ofType('function'),
    deterministic: ofType('boolean'),
    ...CALL_LIMIT_RULES,
    limiter: { test: (limiter) => slotsOf(limiter) !== undefined, expected: 'made by createLimiter or redisLimiter' },
    blocking: ofType('boolean'),
    description: ofType('string'),
    inputSchema: SCHEMA,
    outputSchema: SCHEMA,
  });
  check('tool.execute', definition.execute, ofType('function'));
  const { effect = 'write', deterministic, limiter, concurrency, rateLimit, inputSchema } = definition;
  if (deterministic && effect !== 'pure')
    throw new TypeError(`tool.deterministic needs effect 'pure'; got '${effect}'.`);
  if (definition.stamp && effect !== 'read' && !(effect === 'write' && definition.effectOf))
    throw new TypeError(`tool.stamp needs effect 'read'; got '${effect}'.`);
  if (limiter && (concurrency ?? rateLimit) !== undefined) {
    throw new TypeError('tool.limiter replaces concurrency and rateLimit: give them to createLimiter instead.');
  }

  const made = Object.defineProperty({ ...definition, effect }, 'effectDeclared', {
    value: definition.effect !== undefined || definition.effectOf !== undefined,
  }) as Tool<Input, Output, Caller>;
  const shared: SharedTool = {
    definition: made,
    validate: inputSchema && createValidator(inputSchema),
    slots: slotsOf(limiter ?? createLimiter({ concurrency, rateLimit }))!,
    backOff: new BackOff(),
  };
  return Object.freeze(Object.defineProperty(made, SHARED, { value: shared }));
}

export function isTool(value: unknown): boolean {
  return isRecord(value) && SHARED in value;
}

export function sharedOf(made: Tool): SharedTool {
  return (made as Tool & { [SHARED]: SharedTool })[SHARED];
}
