import { checkOptions, ofType, record, type Rule } from '../common/check.js';
import type { Limiter, LimiterOptions } from '../types.js';
import { CALL_LIMIT_RULES, checkCallLimits, checkRate } from './keys.js';
import { LocalQueue } from './local-queue.js';
import type { Slots } from './slots.js';

const SLOTS = Symbol('slots');

export const LIMITER_RULES: Record<keyof LimiterOptions, Rule> = {
  ...CALL_LIMIT_RULES,
  key: ofType('function'),
  perKey: {
    test: (value) => record.test(value) || typeof value === 'function',
    expected: '{ concurrency, rateLimit }, or a function that gives those for a key',
  },
};

/** Limits for several tools behind one endpoint. Give it to each as `limiter`. */
export function createLimiter<Caller = unknown>(options: LimiterOptions<Caller>): Limiter {
  checkOptions('createLimiter', options, LIMITER_RULES);
  return limiterOn('createLimiter', options, (limits) => new LocalQueue(limits));
}

/** Checks what `LIMITER_RULES` cannot, and makes the limiter. `maker` is the function that the user called. */
export function limiterOn(maker: string, options: LimiterOptions, slots: (limits: Limiter) => Slots): Limiter {
  const { rateLimit, key, perKey } = options;
  checkRate('rateLimit', rateLimit);
  if (perKey && !key) throw new TypeError(`${maker}.perKey needs key(call), which says whose call it is.`);
  if (typeof perKey === 'object') checkCallLimits(`${maker}.perKey`, perKey);
  const limiter = { ...options };
  return Object.freeze(Object.defineProperty(limiter, SLOTS, { value: slots(limiter) }));
}

export function slotsOf(limiter: unknown): Slots | undefined {
  return (limiter as { [SLOTS]?: Slots } | null)?.[SLOTS];
}
