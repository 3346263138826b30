import { atLeast, check, checkOptions, record, type Rule } from '../common/check.js';
import type { Limiter, LimiterOptions } from '../types.js';
import { LocalQueue } from './local-queue.js';
import type { Slots } from './slots.js';

const SLOTS = Symbol('slots');

export const LIMITER_RULES: Record<keyof LimiterOptions, Rule> = { concurrency: atLeast(1), rateLimit: record };

/** Limits for several tools behind one endpoint. Give it to each as `limiter`. */
export function createLimiter(options: LimiterOptions): Limiter {
  checkOptions('createLimiter', options, LIMITER_RULES);
  const { rateLimit } = options;
  if (rateLimit) {
    const rules = { limit: atLeast(1, false), intervalMs: atLeast(1, false) };
    checkOptions('rateLimit', rateLimit, rules);
    for (const key of ['limit', 'intervalMs'] as const) check(`rateLimit.${key}`, rateLimit[key], rules[key]);
  }
  return Object.freeze(Object.defineProperty({ ...options }, SLOTS, { value: new LocalQueue(options) }));
}

export function slotsOf(limiter: unknown): Slots | undefined {
  return (limiter as { [SLOTS]?: Slots } | null)?.[SLOTS];
}
