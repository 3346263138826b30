// What Redis adds to one call when nothing else is going on, so that no request is shared with another call.
import { setTimeout as sleep } from 'node:timers/promises';
import { createLimiter, createRepl, tool, type Limiter, type Repl, type ReplOptions } from 'sptc';
import { redisLimiter, redisScope } from 'sptc/redis';
import { startRedis } from '../../test/support/redis-server.js';
import { under, type Figure, type Measurement } from '../cost/measurement.js';
import { elapsedMs, inTurn, median, repeat } from '../harness/numbers.js';
import { usageOf, usagePerCall } from './usage.js';

const WARM_UP = 200;
const SAMPLES = 500;
const LIMITS = { concurrency: 8, key: () => 'tenant' };

const KINDS = [
  { what: 'A call on a limiter', name: 'llm', early: false },
  { what: 'A write in a scope', name: 'save', early: false },
  { what: 'The claim of a read in a scope', name: 'read', early: true },
];

function open(limiter: Limiter, scope: ReplOptions['scope']): Promise<Repl> {
  const execute = (): number => 1;
  const tools = {
    llm: tool({ effect: 'pure', limiter, execute }),
    read: tool({ effect: 'read', execute }),
    save: tool({ effect: 'write', execute }),
  };
  return createRepl({ tools, scope });
}

async function time(repl: Repl, name: string, early: boolean): Promise<number> {
  let stop = (): void => {};
  const settled =
    early && new Promise<void>((resolve) => (stop = repl.on('call', ({ type }) => type === 'settled' && resolve())));
  const call = early ? repl.call(name, 1) : undefined;
  await settled;
  stop();
  await sleep(2);
  return elapsedMs(() => (call ?? repl.call(name, 1, { speculation: 'off' })).run());
}

async function measure(): Promise<Figure[]> {
  const { url, stop } = await startRedis();
  const local = await open(createLimiter(LIMITS), 'files');
  const shared = await open(redisLimiter({ url, name: 'quota', ...LIMITS }), redisScope({ url, name: 'files' }));
  try {
    const figures = await inTurn(KINDS, async ({ what, name, early }) => {
      const added = async (): Promise<number> => (await time(shared, name, early)) - (await time(local, name, early));
      await repeat(WARM_UP, added);
      const before = await usageOf(url);
      const samples = await repeat(SAMPLES, added);
      return [
        under(what, median(samples), 2, 'ms'),
        usagePerCall('Redis, for each', before, await usageOf(url), SAMPLES),
      ];
    });
    return figures.flat();
  } finally {
    await Promise.all([local.dispose(), shared.dispose(), stop()]);
  }
}

export const latency: Measurement = { name: 'latency', measure };
