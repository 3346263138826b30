export { redisLimiter, redisScope } from './create.js';
export type { RedisLimiterOptions, RedisOptions } from './options.js';
