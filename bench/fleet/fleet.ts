import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startRedis } from '../../test/support/redis-server.js';
import type { HostSettings, Question, Services } from './protocol.js';
import type { World } from './world.js';

export const HOSTS = 4;
export const REPLS = 200;
/** A host that has not finished its cells this long after it was told to drain counts as hung. */
const DRAIN_MS = 60_000;

export type RedisServer = Awaited<ReturnType<typeof startRedis>>;

/** Host processes that share one Redis and one world. */
export class Fleet {
  readonly redis: RedisServer;
  readonly hosts = new Set<ChildProcess>();
  /** The hosts that ended with an error. */
  crashes = 0;
  readonly #world: World;
  readonly #settings: Omit<HostSettings, 'url' | 'id'>;
  #started = 0;

  private constructor(redis: RedisServer, world: World, settings: Omit<HostSettings, 'url' | 'id'>) {
    this.redis = redis;
    this.#world = world;
    this.#settings = settings;
  }

  /** Runs `use` on a fleet that has no hosts yet, and then ends all that is left of it. */
  static async run<Result>(
    world: World,
    settings: Omit<HostSettings, 'url' | 'id'>,
    use: (fleet: Fleet) => Promise<Result>,
  ): Promise<Result> {
    const fleet = new Fleet(await startRedis(), world, settings);
    try {
      return await use(fleet);
    } finally {
      await Promise.all([...fleet.hosts].map((host) => fleet.kill(host)));
      await fleet.redis.stop();
    }
  }

  /** Resolves once all their REPLs are at work, or they have ended. */
  async addHosts(count: number): Promise<void> {
    await Promise.all(Array.from({ length: count }, () => new Promise<void>((ready) => this.#addHost(ready))));
  }

  async kill(host: ChildProcess): Promise<void> {
    if (host.kill('SIGKILL')) await once(host, 'exit');
  }

  /** Lets the running cells finish, and gives the number of hosts on which they did not. */
  async drain(): Promise<number> {
    const exits = [...this.hosts].map((host) => (host.send('drain'), once(host, 'exit')));
    await Promise.race([Promise.all(exits), sleep(DRAIN_MS, undefined, { ref: false })]);
    return this.hosts.size;
  }

  #addHost(ready: () => void): void {
    const settings: HostSettings = { ...this.#settings, url: this.redis.url, id: ++this.#started };
    const execArgv = [...process.execArgv, '--no-warnings'];
    const host = fork(new URL('host.ts', import.meta.url), [JSON.stringify(settings)], { execArgv });
    this.hosts.add(host);
    host.on('exit', (code) => {
      this.hosts.delete(host);
      if (code) this.crashes++;
      ready();
    });
    host.on('message', async ({ number, name, args }: Question) => {
      const world = this.#world as Record<Exclude<keyof Services, 'ready'>, (...args: unknown[]) => unknown>;
      const answer = await (name === 'ready' ? ready() : world[name](...args));
      // The host may have been killed meanwhile.
      host.send({ number, answer }, () => {});
    });
  }
}
