// All that the processes of the service share. It is on Redis if there is one, and otherwise in this process's memory.
import { createLimiter } from 'sptc';

const APPROVAL_SECONDS = 7 * 24 * 3600;

/** Adds to a sum unless that would pass its cap, in one step. */
const CHARGE = `
  if tonumber(redis.call('GET', KEYS[1]) or 0) + ARGV[1] > tonumber(ARGV[2]) then return 0 end
  redis.call('INCRBY', KEYS[1], ARGV[1])
  return 1`;

async function onRedis(url) {
  const [{ Redis }, { redisLimiter, redisScope }] = await Promise.all([import('ioredis'), import('sptc/redis')]);
  // A command is sent at once and only once, or a mail could go twice, or after the cell was told that it had failed.
  const redis = new Redis(url, {
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    commandTimeout: 5000,
  });
  let trouble;
  redis.on('error', (error) => (trouble = error));
  await redis.connect().catch((cause) => {
    throw new Error(`Redis does not answer: ${(trouble ?? cause).message}`, { cause });
  });
  const key = (tenant, name) => `service:${tenant.name}:${name}`;
  return {
    limiter: (name, limits) => redisLimiter({ url, name, ...limits }),
    scope: (tenant) => redisScope({ url, name: tenant.name }),
    spent: async (tenant) => Number(await redis.get(key(tenant, 'cents'))),
    charge: async (tenant, cents) => (await redis.eval(CHARGE, 1, key(tenant, 'cents'), cents, tenant.capCents)) === 1,
    addMail: (tenant, to) => redis.rpush(key(tenant, 'mail'), to),
    listMail: (tenant) => redis.lrange(key(tenant, 'mail'), 0, -1),
    keepApproval: (tenant, id, approval) =>
      redis.set(key(tenant, `approval:${id}`), JSON.stringify(approval), 'EX', APPROVAL_SECONDS),
    // Reading and deleting are one step, so a cell is resumed once however many answers arrive.
    takeApproval: async (tenant, id) => JSON.parse(await redis.getdel(key(tenant, `approval:${id}`))),
    close: () => redis.disconnect(),
  };
}

function inMemory() {
  const accounts = new Map();
  const of = ({ name }) =>
    accounts.get(name) ?? accounts.set(name, { cents: 0, mail: [], approvals: new Map() }).get(name);
  return {
    limiter: (_name, limits) => createLimiter(limits),
    scope: (tenant) => tenant.name,
    spent: (tenant) => of(tenant).cents,
    charge(tenant, cents) {
      const fits = of(tenant).cents + cents <= tenant.capCents;
      if (fits) of(tenant).cents += cents;
      return fits;
    },
    addMail: (tenant, to) => of(tenant).mail.push(to),
    listMail: (tenant) => of(tenant).mail,
    keepApproval(tenant, id, approval) {
      of(tenant).approvals.set(id, approval);
      setTimeout(() => of(tenant).approvals.delete(id), APPROVAL_SECONDS * 1000).unref();
    },
    takeApproval(tenant, id) {
      const approval = of(tenant).approvals.get(id);
      of(tenant).approvals.delete(id);
      return approval;
    },
    close() {},
  };
}

export async function openStore(url) {
  return url ? onRedis(url) : inMemory();
}
