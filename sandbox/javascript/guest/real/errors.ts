import { define } from '../environment.js';
import type { Thrown } from './guest-events.js';

const MAX_MESSAGE_CHARS = 20_000;
const { apply } = Reflect;
const { then } = Promise.prototype;

export function describeThrown(thrown: unknown, print: (value: unknown) => string): Thrown {
  try {
    const { name, message, stack, toolName } = Object(thrown) as Partial<Thrown>;
    const text = typeof message === 'string' ? message : typeof thrown === 'string' ? thrown : print(thrown);
    return {
      name: typeof name === 'string' ? name : 'Error',
      message: text.slice(0, MAX_MESSAGE_CHARS),
      stack: `${stack}`,
      toolName: typeof toolName === 'string' ? toolName : undefined,
    };
  } catch {
    return { name: 'Error', message: 'Something was thrown that cannot be printed.', stack: '' };
  }
}

/** What isolated-vm reports as the message when this is rejected and nothing handles it, where that is known. */
export function strayMessage(error: unknown): string | undefined {
  if (error instanceof Error) return `${error.message}`;
  return typeof error === 'string' || typeof error === 'number' ? `${error}` : undefined;
}

/** Reports the errors that `catch`, `allSettled` and `any` handle. `then` is left alone: patching it slows every promise. */
export function watchHandlers(caught: (error: unknown) => void): void {
  const watch = (promise: unknown): unknown => {
    if (promise instanceof Promise) apply(then, promise, [undefined, caught]);
    return promise;
  };
  const method = {
    catch(this: Promise<unknown>, handler: unknown): Promise<unknown> {
      if (typeof handler !== 'function') return this.then();
      return this.then(undefined, (error) => {
        caught(error);
        return handler(error);
      });
    },
  };
  define(Promise.prototype, 'catch', method.catch);
  for (const name of ['allSettled', 'any'] as const) {
    const native = Promise[name];
    define(Promise, name, function (this: PromiseConstructor, promises: Iterable<unknown>): unknown {
      return apply(native, this, [[...promises].map(watch)]);
    });
  }
}
