import type { Redis, RedisOptions } from 'ioredis';
import { loadUnbundled } from '../../common/manifest.js';

const CONNECT_MS = 5000;

/** A command is sent once or fails, and never waits in the client: its sender knows best what to say again. */
const SETTINGS = {
  lazyConnect: true,
  retryStrategy: () => null,
  sentinelRetryStrategy: () => null,
  reconnectOnError: null,
  enableOfflineQueue: false,
  enableAutoPipelining: false,
  autoResendUnfulfilledCommands: false,
  connectTimeout: CONNECT_MS,
  disconnectTimeout: 0,
  keepAlive: 10_000,
} satisfies RedisOptions;

function clientMaker(source: string | Redis): () => Redis {
  if (typeof source !== 'string') return () => source.duplicate(SETTINGS);
  const ioredis = loadUnbundled<typeof import('ioredis')>('ioredis');
  return () => new ioredis.Redis(source, SETTINGS);
}

/** A connection that is made when it is needed, and again after it is lost. It never keeps the host alive. */
export class Connection {
  readonly #makeClient: () => Redis;
  readonly #prepare: (client: Redis) => Promise<unknown>;
  #current: { client: Redis; ready: Promise<Redis> } | undefined;

  /** `prepare` runs on each new connection, before anything else does. */
  constructor(source: string | Redis, prepare: (client: Redis) => Promise<unknown>) {
    this.#makeClient = clientMaker(source);
    this.#prepare = prepare;
  }

  /** It is open, or being made. */
  get exists(): boolean {
    return this.#current !== undefined;
  }

  open(): Promise<Redis> {
    if (this.#current) return this.#current.ready;
    const client = this.#makeClient();
    this.#current = { client, ready: this.#connect(client) };
    return this.#current.ready;
  }

  close(client = this.#current?.client): void {
    if (this.#current?.client === client) this.#current = undefined;
    client?.disconnect();
  }

  async #connect(client: Redis): Promise<Redis> {
    // A failed `connect` says only that the connection is closed. The cause comes as an event.
    let cause: unknown;
    client.on('error', (error) => (cause ??= error));
    client.on('connect', () => client.stream.unref());
    client.on('end', () => this.#current?.client === client && (this.#current = undefined));
    const deadline = setTimeout(() => this.close(client), CONNECT_MS).unref();
    try {
      await client.connect();
      await this.#prepare(client);
      return client;
    } catch (error) {
      this.close(client);
      throw cause ?? error;
    } finally {
      clearTimeout(deadline);
    }
  }
}
