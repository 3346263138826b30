// A fleet whose cells read and write shared files, while its hosts and its Redis are killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { round, under, type Figure, type Measurement } from '../cost/measurement.js';
import { seeded } from '../oolong/random.js';
import { Fleet, HOSTS, REPLS } from './fleet.js';
import { CALL_MS, CONCURRENCY, atMost } from './quota.js';
import { World } from './world.js';

const KILLS = 100;
const SETTINGS = { concurrency: CONCURRENCY, repls: REPLS / HOSTS, calls: 2, leaseMs: 4000 };
/** Longer than the 2 s that a restarted Redis stays closed, so that kills come both during a recovery and after it. */
const MAX_GAP_MS = 4000;
const MAX_DOWN_MS = 500;
const HUNG_MS = 60_000;

/** For a count without which the run would have shown nothing. */
function some(what: string, count: number, cells: number): Figure {
  return { what, measured: `${count} (of ${cells} cells)`, target: 'some', passed: count > 0 };
}

async function killRepeatedly(): Promise<Figure[]> {
  const world = new World(CALL_MS);
  const random = seeded('kills');
  return Fleet.run(world, { ...SETTINGS, scope: 'redis' }, async (fleet) => {
    await fleet.addHosts(HOSTS);
    const replacements: Promise<void>[] = [];
    for (let kill = 0; kill < KILLS; kill++) {
      if (kill % 10 === 0) console.error(`${kill} of ${KILLS} kills, ${world.cells.length} cells`);
      await sleep(random.fraction() * MAX_GAP_MS);
      if (kill % 2 === 0) {
        await fleet.kill(random.pick([...fleet.hosts]));
        replacements.push(fleet.addHosts(1));
      } else {
        await fleet.redis.kill();
        await sleep(random.fraction() * MAX_DOWN_MS);
        await fleet.redis.restart();
      }
    }
    await Promise.all(replacements);
    const undrained = await fleet.drain();

    const { cells, writes, peak, sent } = world;
    const count = (test: (cell: (typeof cells)[number]) => unknown): number => cells.filter(test).length;
    const claims = count(({ readClaimed }) => readClaimed);
    const longestMs = cells.reduce((longest, { ms }) => Math.max(longest, ms), 0);
    return [
      atMost('Repeated writes', [...writes.values()].filter((times) => times > 1).length, 0, `of ${writes.size}`),
      atMost(
        'Writes reported and not made',
        count(({ wrote }) => wrote && !writes.has(wrote)),
        0,
      ),
      some('Early reads claimed', claims, cells.length),
      atMost(
        'Stale reads',
        count(({ stale }) => stale),
        0,
      ),
      atMost('Hangs', undrained + count(({ ms }) => ms > HUNG_MS), 0, `longest cell ${round(longestMs / 1000)} s`),
      atMost('Failed cells and hosts', count(({ error }) => error) + fleet.crashes, 0, `of ${cells.length} cells`),
      atMost('Most calls at the endpoint at once', peak, CONCURRENCY, `${sent.length} calls`),
    ];
  });
}

/** Shows that the workload does provoke stale reads. */
async function withoutSharedScope(): Promise<Figure[]> {
  const world = new World(CALL_MS);
  await Fleet.run(world, { ...SETTINGS, scope: 'local' }, async (fleet) => {
    await fleet.addHosts(HOSTS);
    await sleep(5000);
  });
  const stale = world.cells.filter((cell) => cell.stale).length;
  return [some('Stale reads with a scope for each host', stale, world.cells.length)];
}

async function timeLease(): Promise<Figure[]> {
  const world = new World(HUNG_MS);
  const untilCalls = async (count: number): Promise<void> => {
    const deadline = performance.now() + HUNG_MS;
    while (world.sent.length < count && performance.now() < deadline) await sleep(10);
  };
  return Fleet.run(world, { concurrency: 1, repls: 1, calls: 1 }, async (fleet) => {
    await fleet.addHosts(1);
    await untilCalls(1);
    await fleet.addHosts(1);
    await fleet.kill([...fleet.hosts][0]!);
    const killedAt = performance.now();
    await untilCalls(2);
    return [under("A killed host's slot comes back", (performance.now() - killedAt) / 1000, 10.5, 's')];
  });
}

export const kills: Measurement[] = [
  { name: 'lease', measure: timeLease },
  { name: 'control', measure: withoutSharedScope },
  { name: 'kills', measure: killRepeatedly },
];
