// A fleet that wants more than its quota allows.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallLimits } from 'sptc';
import type { Figure, Measurement } from '../cost/measurement.js';
import { Fleet, HOSTS, REPLS } from './fleet.js';
import { usageOf, usagePerCall, type RedisUsage } from './usage.js';
import { World } from './world.js';

export const CONCURRENCY = 64;
export const CALL_MS = 200;
const RATE = { limit: 200, intervalMs: 1000 };
const WARM_UP_MS = 3000;
const MEASURED_MS = 15_000;

interface Sample {
  usage: RedisUsage;
  time: number;
  busyMs: number;
  calls: number;
}

export function atMost(what: string, value: number, bound: number, detail?: string): Figure {
  const measured = `${value}${detail ? ` (${detail})` : ''}`;
  return { what, measured, target: bound === 0 ? 'none' : `at most ${bound}`, passed: value <= bound };
}

function busy(share: number): Figure {
  return { what: 'Share of the quota used', measured: share.toFixed(3), target: 'at least 0.9', passed: share >= 0.9 };
}

function mostWithin(ms: number, times: readonly number[]): number {
  const sorted = times.toSorted((a, b) => a - b);
  let first = 0;
  return sorted.reduce((most, time, last) => {
    while (time - sorted[first]! >= ms) first++;
    return Math.max(most, last - first + 1);
  }, 0);
}

/** `judge` is given the calls that started in the measured time, and the mean number at the endpoint. */
function saturate(
  limits: CallLimits,
  judge: (world: World, perMs: number, atOnce: number) => Figure[],
): Promise<Figure[]> {
  const world = new World(CALL_MS);
  return Fleet.run(world, { ...limits, repls: REPLS / HOSTS, calls: 12 }, async (fleet) => {
    await fleet.addHosts(HOSTS);
    await sleep(WARM_UP_MS);
    const sample = async (): Promise<Sample> => ({
      usage: await usageOf(fleet.redis.url),
      time: performance.now(),
      busyMs: world.busyMs,
      calls: world.sent.length,
    });
    const from = await sample();
    await sleep(MEASURED_MS);
    const to = await sample();
    const [ms, calls] = [to.time - from.time, to.calls - from.calls];
    return [
      ...judge(world, calls / ms, (to.busyMs - from.busyMs) / ms),
      atMost('Failed cells and hosts', world.cells.filter(({ error }) => error).length + fleet.crashes, 0),
      usagePerCall('Redis, for each call', from.usage, to.usage, calls),
    ];
  });
}

export const quota: Measurement[] = [
  {
    name: 'concurrency',
    measure: () =>
      saturate({ concurrency: CONCURRENCY }, ({ peak }, _, atOnce) => [
        atMost('Most calls at the endpoint at once', peak, CONCURRENCY),
        busy(atOnce / CONCURRENCY),
      ]),
  },
  {
    name: 'rate',
    measure: () =>
      saturate({ rateLimit: RATE }, ({ sent }, perMs) => [
        atMost('Most calls sent in any second', mostWithin(RATE.intervalMs, sent), RATE.limit),
        busy((perMs * RATE.intervalMs) / RATE.limit),
      ]),
  },
];
