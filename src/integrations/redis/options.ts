import type { Redis } from 'ioredis';
import { anything, atLeast, check, isRecord, type Rule } from '../../common/check.js';
import type { CallLimits, LimiterOptions } from '../../types.js';
import { Link } from './link.js';

export interface RedisOptions {
  /** A `redis://` or `rediss://` URL. Give this or `client`. */
  url?: string;
  /** An ioredis client. sptc makes connections of its own with its settings, and neither uses nor closes this one. */
  client?: Redis;
  /** Hosts that give the same name share one limiter, or one scope. */
  name: string;
  /** Redis counts as down once it has taken this long to answer. Default: 1,000. */
  timeoutMs?: number;
  /** How long a real call waits while Redis is down, before it fails. Default: 10,000, or 0 with a `fallback`. */
  waitMs?: number;
  /** How long a host may be silent before its slots are given to others, and its writes count as over. Default: 10,000. */
  leaseMs?: number;
}

export interface RedisLimiterOptions<Caller = unknown> extends RedisOptions, LimiterOptions<Caller> {
  /** Limits for this host alone. After `waitMs`, real calls go on under these and `perKey`, rather than fail. */
  fallback?: CallLimits;
}

/** What a limiter or a scope needs to reach its part of Redis. */
export interface Access extends Required<Pick<RedisOptions, 'timeoutMs' | 'waitMs' | 'leaseMs'>> {
  link: Link;
  /** What its keys begin with. */
  prefix: string;
}

const NAME: Rule = {
  test: (name) => typeof name === 'string' && name !== '' && name.isWellFormed(),
  expected: 'a string that is not empty',
};

export const REDIS_RULES: Record<keyof RedisOptions, Rule> = {
  // An error would quote these two, and they may hold a password.
  url: anything,
  client: anything,
  name: NAME,
  timeoutMs: atLeast(1, false),
  waitMs: atLeast(0),
  leaseMs: atLeast(1000, false),
};

function linkOf(maker: string, { url, client }: RedisOptions): Link {
  if ((url === undefined) === (client === undefined)) throw new TypeError(`${maker} needs either url or client.`);
  if (url !== undefined) {
    if (typeof url === 'string' && /^rediss?:\/\/[^/]/.test(url) && URL.canParse(url)) return Link.to(url);
    throw new TypeError(`${maker}.url must be a URL such as redis://localhost:6379, or rediss:// for TLS.`);
  }
  if (!isRecord(client) || typeof client.duplicate !== 'function' || typeof client.defineCommand !== 'function')
    throw new TypeError(`${maker}.client must be an ioredis client. With another library, give url instead.`);
  if (client.isCluster) throw new TypeError(`${maker}.client cannot be a Redis Cluster. Use one server, or Sentinel.`);
  return Link.to(client);
}

/** `options` must have passed `REDIS_RULES`. */
export function accessOf(kind: 'limiter' | 'scope', maker: string, options: RedisOptions): Access {
  const { name, timeoutMs = 1000, waitMs = 10_000, leaseMs = 10_000 } = options;
  check(`${maker}.name`, name, NAME);
  return { link: linkOf(maker, options), prefix: `${kind}:${encodeURIComponent(name)}:`, timeoutMs, waitMs, leaseMs };
}
