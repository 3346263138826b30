// Tells the process which errors the program has handled. isolated-vm reports a rejection as soon as an entry ends
// without a handler for it, and never takes that back. See real/rejections.ts for the other half.
import { define, table } from '../environment.js';
import type { Post } from './guest-events.js';

type Handler = (error: unknown) => unknown;

const { apply } = Reflect;
const NativePromise = Promise;
const { then } = Promise.prototype;
const { get, set } = WeakMap.prototype;

function textOf(error: unknown): { message?: string; stack?: string } {
  if (typeof error !== 'function' && (typeof error !== 'object' || error === null)) return { message: String(error) };
  try {
    const { message, stack } = error as Partial<Error>;
    return {
      message: message === undefined ? undefined : String(message),
      stack: typeof stack === 'string' ? stack : undefined,
    };
  } catch {
    return {};
  }
}

export class Handlers {
  readonly #post: Post;
  readonly #isHalted: () => boolean;
  /** The call that each tool's error came from. */
  readonly #calls = new WeakMap<object, number>();
  /** The errors that have been reported since the last stray rejection. Missing while the cell has had none. */
  #reported: Record<string, true> | undefined;

  constructor(post: Post, isHalted: () => boolean) {
    this.#post = post;
    this.#isHalted = isHalted;
  }

  /** `watching` is set after each stray rejection, and unset when a cell starts. */
  watch(watching: boolean): void {
    this.#reported = watching ? table() : undefined;
  }

  noteFailure(error: Error, call: number): Error {
    apply(set, this.#calls, [error, call]);
    return error;
  }

  /** A `catch` clause or a rejection handler has been given this error. */
  readonly caught = (error: unknown): void => {
    // A cell that was stopped must not carry on in a handler.
    if (this.#isHalted()) throw error;
    this.#report(error, true);
  };

  /** Wraps the second argument of `then`. `then` itself is left alone, since patching it slows every promise. */
  readonly wrap = (handler: unknown): unknown =>
    typeof handler === 'function' ? (error: unknown) => (this.caught(error), (handler as Handler)(error)) : handler;

  /** Makes `catch` and the combinators report what they handle. */
  install(): void {
    const { wrap } = this;
    const method = {
      catch(this: Promise<unknown>, handler: unknown): Promise<unknown> {
        return this.then(undefined, wrap(handler) as Handler);
      },
    };
    define(Promise.prototype, 'catch', method.catch);
    for (const name of ['all', 'allSettled', 'any', 'race'] as const) {
      const native = Promise[name];
      const watch = (promises: unknown): unknown => this.#watchEach(promises, name === 'allSettled');
      const combinator = {
        [name](this: PromiseConstructor, promises: unknown): unknown {
          return apply(native, this, [watch(promises)]);
        },
      };
      define(Promise, name, combinator[name]);
    }
  }

  /** `allSettled` shows the program every failure. The others handle every one, but show at most the first. */
  #watchEach(promises: unknown, shown: boolean): unknown {
    const iterable = typeof (promises as Iterable<unknown> | undefined)?.[Symbol.iterator] === 'function';
    if (!iterable || (!shown && !this.#reported)) return promises;
    const list = [...(promises as Iterable<unknown>)];
    const report = (error: unknown): void => this.#report(error, shown);
    for (let i = 0; i < list.length; i++)
      if (list[i] instanceof NativePromise) apply(then, list[i], [undefined, report]);
    return list;
  }

  #report(error: unknown, shown: boolean): void {
    const call = apply(get, this.#calls, [error]) as number | undefined;
    if (call !== undefined) this.#post({ type: 'call-handled', call, shown });
    if (!this.#reported) return;
    const { message, stack } = textOf(error);
    const key = `${message}\n${stack}`;
    if (!this.#reported[key]) this.#post({ type: 'handled', message, stack });
    this.#reported[key] = true;
  }
}
