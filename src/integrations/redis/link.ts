import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { timerMs } from '../../common/timers.js';
import { Connection } from './connection.js';
import { GREETING, ROOT, type Script, type ServerReply } from './script.js';

const WARN_EVERY_MS = 60_000;
const RESUBSCRIBE_MS = 1000;

/** A service may make a scope for each request, so links are kept by what they were made from. */
const byUrl = new Map<string, Link>();
const byClient = new WeakMap<Redis, Link>();

export interface RunOptions {
  prefix: string;
  timeoutMs: number;
  /** Whether the wait for the reply keeps the host alive. */
  keepAlive: boolean;
}

/** This process's way to one Redis: a connection for scripts, and one on which Redis says that a host has mail. */
export class Link {
  readonly channel = `${ROOT}wake:${randomUUID()}`;
  /** What to call for each host id that comes on the channel. A wake that is lost costs only time. */
  readonly sleepers = new Map<string, () => void>();
  readonly #commands: Connection;
  readonly #subscription: Connection;
  /** The epoch of the last reply. A host that has met only failures has seen an outage, and so is not new either. */
  #epoch = '';
  #warnedAt = -Infinity;
  #subscribedAt = -Infinity;

  private constructor(source: string | Redis) {
    this.#commands = new Connection(source, (client) => this.#evaluate(client, GREETING, '', { greeting: true }));
    this.#subscription = new Connection(source, async (client) => {
      client.on('message', (_, host: string) => this.sleepers.get(host)?.());
      await client.subscribe(this.channel);
      for (const wake of this.sleepers.values()) wake();
    });
    this.#commands.open().catch((error: Error) => this.#noteFailure(error));
  }

  static to(source: string | Redis): Link {
    const link = (typeof source === 'string' ? byUrl.get(source) : byClient.get(source)) ?? new Link(source);
    if (typeof source === 'string') byUrl.set(source, link);
    else byClient.set(source, link);
    return link;
  }

  /** Sends the request at most once, and never after rejecting. Redis may still run one that has timed out. */
  run<Reply>(script: Script, request: object, { prefix, timeoutMs, keepAlive }: RunOptions): Promise<Reply> {
    return new Promise((resolve, reject) => {
      let sentOn: Redis | undefined;
      let over = false;
      const fail = (error: Error): void => {
        if (over) return;
        over = true;
        clearTimeout(timer);
        // A silent server may be gone, and one that has become a replica is the wrong one. The next try looks again.
        if (sentOn && (error.name !== 'ReplyError' || error.message.includes('READONLY'))) {
          this.#commands.close(sentOn);
          this.#subscription.close();
        }
        reject(this.#noteFailure(error));
      };
      // If it is this process that was held up, the reply is there to be read.
      const late = (): void => void setImmediate(() => over || fail(new Error(`no answer in ${timeoutMs} ms`)));
      const timer = setTimeout(late, timerMs(timeoutMs));
      if (!keepAlive) timer.unref();

      const send = async (client: Redis): Promise<void> => {
        if (over) return;
        const reply = await this.#evaluate((sentOn = client), script, prefix, request);
        over = true;
        clearTimeout(timer);
        this.#subscribe();
        resolve(reply as Reply);
      };
      this.#commands.open().then(send).catch(fail);
    });
  }

  async #evaluate(client: Redis, { sha, source }: Script, prefix: string, request: object): Promise<ServerReply> {
    const rest = [2, ROOT + prefix, `${ROOT}server`, JSON.stringify(request), this.#epoch] as const;
    const text = await client.evalsha(sha, ...rest).catch((error: Error) => {
      if (!error.message.startsWith('NOSCRIPT')) throw error;
      return client.eval(source, ...rest);
    });
    const reply = JSON.parse(text as string) as ServerReply;
    this.#epoch = reply.epoch;
    return reply;
  }

  #subscribe(): void {
    if (this.sleepers.size === 0 || this.#subscription.exists) return;
    if (performance.now() - this.#subscribedAt < RESUBSCRIBE_MS) return;
    this.#subscribedAt = performance.now();
    this.#subscription.open().catch(({ name, message }: Error) => {
      // An outage is reported by the requests that meet it.
      if (name === 'ReplyError') this.#warn(`sptc cannot subscribe in Redis, so slots change hosts slowly: ${message}`);
    });
  }

  /** Gives an error that is fit for the model to read: it has no address in it. */
  #noteFailure({ message, code }: NodeJS.ErrnoException): Error {
    this.#epoch ||= 'none';
    this.#warn(`sptc cannot use Redis, and keeps trying: ${message || code}`);
    const error = new Error(`Redis is unavailable (${code ?? message.replace(/\.$/, '')}).`);
    return Object.assign(error, { name: 'UnavailableError' });
  }

  #warn(message: string): void {
    if (performance.now() - this.#warnedAt < WARN_EVERY_MS) return;
    this.#warnedAt = performance.now();
    process.emitWarning(message, { code: 'SPTC_REDIS' });
  }
}
