import type { Failure, Outcome, SandboxConfig } from '../../../process/protocol.js';
import { table } from '../environment.js';
import { toolError } from '../tool-error.js';
import type { GuestEvent, Post } from './guest-events.js';
import type { Handlers } from './handlers.js';

type CallEvent = Extract<GuestEvent, { type: 'call' }>;

/** Sends a call, or a request for room, and waits for the answer with the isolate's thread asleep. */
export type Block<Stopped = never> = (event: GuestEvent) => Outcome<unknown> | Stopped;

interface Waiting {
  resolve(value: unknown): void;
  reject(error: Error): void;
  stack: string;
}

/** The program asks for room after sending this much. A call counts for at least so much, and an object for more. */
const BYTES_PER_CHECK = 4_000_000;
const CALL_BYTES = 4000;
const OBJECT_BYTES = 250_000;

const NativePromise = Promise;
const NativeError = Error;

/** The calls that the real program makes. */
export class Calls {
  readonly #prepare: (args: unknown[]) => unknown[];
  readonly #maxCalls: number;
  readonly #post: Post;
  readonly #block: Block;
  readonly #handlers: Handlers;
  #waiting: Record<number, Waiting> = table();
  #lastId = 0;
  #count = 0;
  #uncheckedBytes = 0;

  /** `prepare` may throw, to refuse the call. */
  constructor(
    { limits }: SandboxConfig,
    post: Post,
    handlers: Handlers,
    prepare: (args: unknown[]) => unknown[],
    block: Block,
  ) {
    this.#handlers = handlers;
    this.#post = post;
    this.#block = block;
    this.#prepare = prepare;
    this.#maxCalls = limits.calls;
  }

  make(tool: string, args: unknown[], blocking: boolean): unknown {
    this.#count++;
    const event: CallEvent = {
      type: 'call',
      id: ++this.#lastId,
      tool,
      args: this.#prepare(args),
      stack: currentStack(),
    };
    if (blocking) return this.#callAndWait(event);
    const promise = this.#call(event);
    this.#pace(event, this.#count > this.#maxCalls);
    return promise;
  }

  /** Whether the present cell has made a call. */
  get madeAny(): boolean {
    return this.#count > 0;
  }

  resolve(id: number, value: unknown): void {
    this.#take(id)?.resolve(value);
  }

  reject(id: number, failure: Failure): void {
    const waiting = this.#take(id);
    waiting?.reject(this.#handlers.noteFailure(toolError(failure, waiting.stack), id));
  }

  /** Leaves the promises of a stopped cell pending for good, so that nothing after them runs. */
  abandon(): void {
    this.#count = this.#uncheckedBytes = 0;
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

  /** A loop that never awaits would otherwise not hear of a limit, and could send arguments without end. */
  #pace({ args, stack }: CallEvent, overLimit: boolean): void {
    this.#uncheckedBytes += CALL_BYTES;
    for (let i = 0; i < args.length; i++) {
      const argument = args[i];
      this.#uncheckedBytes +=
        typeof argument === 'string' ? argument.length : typeof argument === 'object' ? OBJECT_BYTES : 0;
    }
    if (this.#uncheckedBytes < BYTES_PER_CHECK && !overLimit) return;
    const { error } = this.#block({ type: 'room' });
    if (error) throw toolError(error, stack);
    this.#uncheckedBytes = 0;
  }

  #callAndWait(event: CallEvent): unknown {
    let outcome: Outcome<unknown>;
    try {
      outcome = this.#block(event);
    } catch (cause) {
      outcome = { error: uncopyable(event, cause) };
    }
    if (outcome.error) throw this.#handlers.noteFailure(toolError(outcome.error, event.stack), event.id);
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
  const hint = /#<Promise>|\[object Promise]/.test(reason) ? ' Did you forget `await`?' : '';
  return { name: 'TypeError', message: `The arguments of ${tool} cannot be copied: ${reason}${hint}`, toolName: tool };
}
