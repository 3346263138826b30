import { RELAY } from '../../changes/relay.js';
import { checkOptions, record } from '../../common/check.js';
import { checkCallLimits } from '../../limits/keys.js';
import { LIMITER_RULES, limiterOn } from '../../limits/limiter.js';
import { LocalQueue } from '../../limits/local-queue.js';
import type { Limiter, SharedScope } from '../../types.js';
import { SharedQueue } from './limiter/shared-queue.js';
import { REDIS_RULES, accessOf, type RedisLimiterOptions, type RedisOptions } from './options.js';
import { RedisRelay } from './scope/redis-relay.js';

/** One concurrency and one rate over all the hosts that use this `name`. Give it to tools as `limiter`. */
export function redisLimiter<Caller = unknown>(options: RedisLimiterOptions<Caller>): Limiter {
  checkOptions('redisLimiter', options, { ...REDIS_RULES, ...LIMITER_RULES, fallback: record });
  const { concurrency, rateLimit, key, perKey, fallback, waitMs = fallback && 0 } = options;
  if (fallback) checkCallLimits('redisLimiter.fallback', fallback);
  return limiterOn('redisLimiter', { concurrency, rateLimit, key, perKey }, (limits) => {
    const access = accessOf('limiter', 'redisLimiter', { ...options, waitMs });
    return new SharedQueue(access, limits, fallback && new LocalQueue({ ...fallback, key, perKey }));
  });
}

/** A scope whose REPLs hear of each other's writes on all the hosts that use this `name`. Give it as `scope`. */
export function redisScope(options: RedisOptions): SharedScope {
  checkOptions('redisScope', options, REDIS_RULES);
  const relay = new RedisRelay(accessOf('scope', 'redisScope', options));
  return Object.freeze(Object.defineProperty({ name: options.name }, RELAY, { value: relay }));
}
