import type { Failure, Outcome, SandboxConfig } from '../../../process/protocol.js';
import { table, type Globals } from '../environment.js';
import { toolError } from '../tool-error.js';
import type { GuestEvent, Post } from './guest-events.js';

type CallEvent = Extract<GuestEvent, { type: 'call' }>;

/** Makes a call and waits for it, with the isolate's thread asleep. */
export type Block<Stopped = never> = (call: CallEvent) => Outcome<unknown> | Stopped;

interface Waiting {
  resolve(value: unknown): void;
  reject(error: Error): void;
  stack: string;
}

const NativePromise = Promise;
const NativeError = Error;

/** The tools as the real program sees them. */
export class Calls {
  readonly tools: Globals = table();
  /** Whether the present cell has made a call. */
  madeAny = false;
  readonly #post: Post;
  readonly #block: Block;
  #waiting: Record<number, Waiting> = table();
  #lastId = 0;

  constructor({ tools }: SandboxConfig, post: Post, prepare: (args: unknown[]) => unknown[], block: Block) {
    this.#post = post;
    this.#block = block;
    for (const { name, blocking } of tools) {
      const call = (...args: unknown[]): unknown => {
        this.madeAny = true;
        const event: CallEvent = {
          type: 'call',
          id: ++this.#lastId,
          tool: name,
          args: prepare(args),
          stack: currentStack(),
        };
        return blocking ? this.#callAndWait(event) : this.#call(event);
      };
      this.tools[name] = Object.defineProperty(call, 'name', { value: name });
    }
  }

  resolve(id: number, value: unknown): void {
    this.#take(id)?.resolve(value);
  }

  reject(id: number, failure: Failure): void {
    const waiting = this.#take(id);
    waiting?.reject(toolError(failure, waiting.stack));
  }

  /** Leaves the promises of a stopped cell pending for good, so that nothing after them runs. */
  abandon(): void {
    this.madeAny = false;
    this.#waiting = table();
  }

  #take(id: number): Waiting | undefined {
    const waiting = this.#waiting[id];
    delete this.#waiting[id];
    return waiting;
  }

  #call(event: CallEvent): Promise<unknown> {
    return new NativePromise((resolve, reject) => {
      try {
        this.#post(event);
        this.#waiting[event.id] = { resolve, reject, stack: event.stack };
      } catch (cause) {
        reject(toolError(uncopyable(event, cause), event.stack));
      }
    });
  }

  #callAndWait(event: CallEvent): unknown {
    let outcome: Outcome<unknown>;
    try {
      outcome = this.#block(event);
    } catch (cause) {
      outcome = { error: uncopyable(event, cause) };
    }
    if (outcome.error) throw toolError(outcome.error, event.stack);
    return outcome.value;
  }
}

function currentStack(): string {
  try {
    return `${new NativeError().stack}`;
  } catch {
    // The program's own `prepareStackTrace` threw.
    return '';
  }
}

function uncopyable({ tool }: CallEvent, cause: unknown): Failure {
  const reason = `${(cause as Error | undefined)?.message}`;
  const hint = reason.includes('#<Promise>') ? ' Did you forget `await`?' : '';
  return { name: 'TypeError', message: `The arguments of ${tool} cannot be copied: ${reason}${hint}`, toolName: tool };
}
