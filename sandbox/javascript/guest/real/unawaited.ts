// Notices a promise that is used as if it were its result. Whatever the use, it looks for something that no promise has:
// `length`, `split`, `toJSON`, an iterator, a way to become text. So a proxy behind `Promise.prototype` hears of it, and
// costs a program that awaits its promises nothing. The answer is what it would have been anyway.
import type { Post } from './guest-events.js';

const MAX_REPORTS = 100;
const { get } = Reflect;
const { captureStackTrace } = Error;
const { iterator, toPrimitive } = Symbol;

/** Call it before `Proxy` is replaced. Returns the function that starts a cell's count of reports afresh. */
export function watchPromiseUses(post: Post): () => void {
  let reports = 0;
  function report(target: object, key: string | symbol, receiver: unknown): unknown {
    if ((typeof key === 'string' || key === iterator || key === toPrimitive) && reports++ < MAX_REPORTS) {
      try {
        const place = { stack: '' };
        captureStackTrace(place, report);
        post({ type: 'unawaited', stack: `${place.stack}` });
      } catch {
        // The program's own `prepareStackTrace` threw.
      }
    }
    return get(target, key, receiver);
  }
  Object.setPrototypeOf(Promise.prototype, new Proxy({}, { __proto__: null, get: report } as ProxyHandler<object>));
  return () => void (reports = 0);
}
