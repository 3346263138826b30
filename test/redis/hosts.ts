// Hosts in one process. Each has its own client, and so its own connections, and hears of the others only through Redis.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { onTestFinished, vi } from 'vitest';
import { redisLimiter, redisScope } from '../../src/integrations/redis/index.js';
import { rig } from '../calls/rig.js';
import { startRedis } from '../support/redis-server.js';
import { logged } from '../support/repl.js';

export { sleep };

/** Long enough that a loaded machine is not taken for an outage. */
const PATIENT = { timeoutMs: 20_000, leaseMs: 60_000, waitMs: 40_000 };

/** A server for one test, and ways to make hosts that use it. */
export async function fleet() {
  const redis = await startRedis();
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const clients = [];
  const client = (options = {}) => {
    clients.push(new Redis(redis.url, { lazyConnect: true, ...options }));
    return clients.at(-1);
  };
  onTestFinished(async () => {
    // Hosts with unfinished business keep trying to connect, and the port may soon be another server's.
    for (const { options } of clients) options.port = 0;
    await redis.stop();
  });

  async function command(name, ...args) {
    const admin = client({ retryStrategy: () => null });
    return admin.call(name, ...args).finally(() => admin.disconnect());
  }

  const limiter = (options = {}) => redisLimiter({ client: client(), name: 'quota', ...PATIENT, ...options });
  // A Redis that is new gives nothing for a moment.
  await host({ probe: logged(undefined, { limiter: limiter({ name: 'probe' }) }) }).answer('probe', 1);

  return {
    redis,
    warn,
    client,
    command,
    limiter,
    scope: (options = {}) => redisScope({ client: client(), name: 'files', ...PATIENT, ...options }),
    /** How many tickets Redis has, of the limiter `quota`. */
    async tickets() {
      const keys = await command('KEYS', 'sptc:1:limiter:quota:tickets:*');
      const counts = await Promise.all(keys.map((key) => command('HLEN', key)));
      return counts.reduce((sum, count) => sum + count, 0);
    },
  };
}

/** The host's half of a REPL, on the real clock. */
export const host = (tools, options = {}) => rig(tools, { ...options, realClock: true });

export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 30_000, interval: 10 });

/** Files that every host sees, each of which is its count of writes. Each host makes tools of its own for them. */
export function store() {
  const writes = [];
  const resources = (path) => [path];
  const versionOf = (path) => writes.filter((written) => path.startsWith(written)).length;
  return {
    reader: (more = {}) => logged(versionOf, { effect: 'read', resources, ...more }),
    writer: (more = {}) => logged((path) => writes.push(path), { effect: 'write', resources, ...more }),
  };
}
