import { Queue } from './local-queue.js';
import { atLeast, check, checkOptions, record, type Rule } from '../common/check.js';
import type { Limiter, LimiterOptions } from '../types.js';

const QUEUE = Symbol('queue');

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
  return Object.freeze(Object.defineProperty({ ...options }, QUEUE, { value: new Queue(options) }));
}

export function queueOf(limiter: unknown): Queue | undefined {
  return (limiter as { [QUEUE]?: Queue } | null)?.[QUEUE];
}
