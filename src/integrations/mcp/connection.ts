import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';

/** A connected client, or a function that connects a new one. */
export type McpSource = Client | (() => Client | PromiseLike<Client>);

/** What the SDK's stdio transport reports just before it closes for a line that is too long. */
const OVERFLOW = /exceeded maximum size of (\d+) bytes/;

/** The way to one server. Given a function, it connects again when it is next needed after a loss. */
export class Connection {
  readonly #source: McpSource;
  readonly #onConnected: (client: Client, again: boolean) => void;
  /** Why a client was closed, where that is known. The SDK tells its requests only that it was. */
  readonly #causes = new WeakMap<Client, string>();
  #client: Client | undefined;
  #connecting: Promise<Client> | undefined;

  constructor(source: McpSource, onConnected: (client: Client, again: boolean) => void) {
    this.#source = source;
    this.#onConnected = onConnected;
  }

  /** Never repeats `work`, since a request that was lost may have taken effect. */
  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    const client = this.#client?.transport ? this.#client : await this.#open();
    try {
      return await work(client);
    } catch (cause) {
      const { code } = Object(cause) as { code?: unknown };
      // By these two names a REPL knows that a write may have taken effect.
      if (client.transport && code !== ErrorCode.RequestTimeout) throw cause;
      if (client.transport) {
        const message = `${(cause as Error).message}. The server may still be working on it.`;
        throw Object.assign(new Error(message), { name: 'TimeoutError', code });
      }
      const why = this.#causes.get(client) ?? '';
      const next = typeof this.#source === 'function' ? ' The next call connects again.' : '';
      const message = `The connection to the MCP server is closed${why}. A call that was running may have taken effect.`;
      throw Object.assign(new Error(message + next, { cause }), { name: 'NetworkError', code });
    }
  }

  #open(): Promise<Client> {
    return (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
  }

  async #connect(): Promise<Client> {
    const client = typeof this.#source === 'function' ? await this.#source() : this.#source;
    const again = this.#client !== undefined;
    const { transport } = client;
    this.#client = client;
    if (!transport) return client;
    const { onerror } = transport;
    transport.onerror = (error) => {
      const limit = OVERFLOW.exec(error.message)?.[1];
      if (limit) this.#causes.set(client, `, because a reply was longer than its maxBufferSize of ${limit} bytes`);
      onerror?.(error);
    };
    this.#onConnected(client, again);
    return client;
  }
}
