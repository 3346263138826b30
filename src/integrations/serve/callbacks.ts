// The server's calls back to its host: to run a tool, to cancel it, to take its stamp, and to ask whether it may run.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { JSONRPCClient, JSONRPCErrorException } from 'json-rpc-2.0';
import type { Call, LanguageName, Verdict } from '../../index.js';
import { toolError } from './answers.js';
import type { Codec } from './codecs.js';
import type { Outbox } from './outbox.js';
import type { Handle } from './params.js';

/** Where a call comes from. A host that named the REPL itself is told. A prelude and `repl/run` have no cell. */
interface Origin {
  repl: Handle;
  cell?: Handle;
  language: LanguageName | undefined;
}

export class Callbacks {
  readonly #host: JSONRPCClient;
  readonly #outbox: Outbox;
  readonly #codec: Codec;
  /** The core runs every callback in the async context in which its cell was opened. */
  readonly #origin = new AsyncLocalStorage<Origin>();
  /** The calls that the host is executing, by id. Only these can report, or be a REPL's parent. */
  readonly executing = new Map<string, Call>();

  constructor(host: JSONRPCClient, outbox: Outbox, codec: Codec) {
    this.#host = host;
    this.#outbox = outbox;
    this.#codec = codec;
  }

  /** Opens a REPL or a cell. */
  from<Result>(origin: Origin, open: () => Result): Result {
    return this.#origin.run(origin, open);
  }

  async authorize(call: Call): Promise<Verdict> {
    const answer = await this.#ask('tool/authorize', call);
    return answer === 'suspend' ? answer : answer === true;
  }

  stamp(call: Call, key: string | undefined): Promise<unknown> {
    return this.#ask('tool/stamp', call, key);
  }

  async execute(call: Call, key: string | undefined): Promise<unknown> {
    this.executing.set(call.id, call);
    try {
      return await this.#ask('tool/execute', call, key);
    } finally {
      this.executing.delete(call.id);
    }
  }

  #ask(method: string, call: Call, key?: string): Promise<unknown> {
    const origin = this.#origin.getStore()!;
    return this.#outbox.whenRoom(() => this.#request(method, call, key, origin), call.signal);
  }

  /**
   * A cancelled request stays pending until the host answers it. Until then the tool may still be running, so it keeps
   * its place under `concurrency`, and a write still holds back the reads that it conflicts with.
   */
  async #request(
    method: string,
    call: Call,
    key: string | undefined,
    { language, ...origin }: Origin,
  ): Promise<unknown> {
    const { id, tool, effect, speculative, claiming, caller, signal } = call;
    signal.throwIfAborted();
    const args = this.#codec.encode(call.args) as unknown[];
    const about = { call: id, tool, key, effect, speculative, caller, ...(claiming && { claiming }) };
    const params = { ...about, input: args[0] ?? null, args };
    const cancel = (): void => this.#host.notify('tool/cancel', { call: id });
    signal.addEventListener('abort', cancel);
    let answer: unknown;
    try {
      answer = await this.#host.request(method, typeof origin.repl === 'string' ? { ...params, ...origin } : params);
    } catch (error) {
      throw toolError(error as JSONRPCErrorException);
    } finally {
      signal.removeEventListener('abort', cancel);
    }
    return this.#codec.decode(answer, language);
  }
}
