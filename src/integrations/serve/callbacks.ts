// The server's calls back to its host: to run a tool, to cancel it, to take its stamp, and to ask whether it may run.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { JSONRPCClient, JSONRPCErrorException } from 'json-rpc-2.0';
import { tool, type Call, type LanguageName, type Tool, type Verdict } from '../../index.js';
import type { Codec } from './codecs.js';
import type { Handle, ToolDeclaration } from './params.js';

/** Where a call comes from. A host that named the REPL itself is told. A prelude and `repl/run` have no cell. */
interface Origin {
  repl: Handle;
  cell?: Handle;
  language: LanguageName | undefined;
}

export class Callbacks {
  readonly #host: JSONRPCClient;
  readonly #codec: Codec;
  /** The core runs every callback in the async context in which its cell was opened. */
  readonly #origin = new AsyncLocalStorage<Origin>();
  /** The calls that the host is executing, by id. Only these can report, or be a REPL's parent. */
  readonly executing = new Map<string, Call>();

  constructor(host: JSONRPCClient, codec: Codec) {
    this.#host = host;
    this.#codec = codec;
  }

  /** Opens a REPL or a cell. */
  from<Result>(origin: Origin, open: () => Result): Result {
    return this.#origin.run(origin, open);
  }

  tool(name: string, { resources, stamp, ...traits }: ToolDeclaration): Tool {
    try {
      return tool({
        ...traits,
        ...(resources && { resources: () => resources }),
        ...(stamp && { stamp: (_input: unknown, call: Call) => this.#ask('tool/stamp', call) }),
        execute: (_input, call) => this.#execute(call),
      });
    } catch (cause) {
      throw new TypeError(`Tool ${name}: ${(cause as Error).message}`, { cause });
    }
  }

  async authorize(call: Call): Promise<Verdict> {
    const answer = await this.#ask('tool/authorize', call);
    return answer === 'suspend' ? answer : answer === true;
  }

  async #execute(call: Call): Promise<unknown> {
    this.executing.set(call.id, call);
    try {
      return await this.#ask('tool/execute', call);
    } finally {
      this.executing.delete(call.id);
    }
  }

  /**
   * A cancelled request stays pending until the host answers it. Until then the tool may still be running, so it keeps
   * its place under `concurrency`, and a write still holds back the reads that it conflicts with.
   */
  async #ask(method: string, call: Call): Promise<unknown> {
    const { id, tool, speculative, claiming, caller, signal } = call;
    signal.throwIfAborted();
    const args = this.#codec.encode(call.args) as unknown[];
    const { language, ...origin } = this.#origin.getStore()!;
    const params = { call: id, tool, input: args[0] ?? null, args, speculative, caller, ...(claiming && { claiming }) };
    const cancel = (): void => this.#host.notify('tool/cancel', { call: id });
    signal.addEventListener('abort', cancel);
    let answer: unknown;
    try {
      answer = await this.#host.request(method, typeof origin.repl === 'string' ? { ...params, ...origin } : params);
    } catch (cause) {
      const { message, data } = cause as JSONRPCErrorException;
      throw Object.assign(new Error(message, { cause }), typeof data?.name === 'string' && { name: data.name });
    } finally {
      signal.removeEventListener('abort', cancel);
    }
    return this.#codec.decode(answer, language);
  }
}
