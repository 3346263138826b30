import type { Runtime } from './runtime.js';
import { Future } from './tasks.js';
import { UNKNOWN, type Callable } from './unknown.js';

/** The `Promise` that programs see in the shadow. Its instances are `Future`s. */
export function createPromise(runtime: Runtime): Callable {
  const { tasks, heap } = runtime;

  const attempt = (future: Future, work: () => unknown): void => {
    try {
      tasks.resolve(future, work());
    } catch (error) {
      tasks.reject(future, error);
    }
  };

  const then = (future: Future, onFulfilled: unknown, onRejected: unknown): Future => {
    const derived = tasks.future();
    if (onRejected) runtime.pass.dependsOnResults = true;
    tasks.when(future, (state, result) => {
      const handler = state === 'rejected' ? onRejected : onFulfilled;
      if (typeof handler === 'function' || handler === UNKNOWN)
        attempt(derived, () => runtime.apply(handler, undefined, [result]));
      else if (state === 'rejected') tasks.reject(derived, result);
      else tasks.resolve(derived, result);
    });
    return derived;
  };

  const gather = (
    promises: unknown,
    entry: (state: Future['state'], result: unknown, all: Future) => unknown,
  ): Future => {
    const all = tasks.future();
    const list = runtime.toArray(promises);
    const results = heap.anyUnknown(list) ? heap.withRest([]) : [];
    let left = list.length;
    list.forEach((promise, index) =>
      tasks.when(tasks.resolved(promise), (state, result) => {
        results[index] = entry(state, result, all);
        if (--left === 0) tasks.resolve(all, results);
      }),
    );
    return list.length === 0 ? tasks.resolve(all, results) : all;
  };

  /** Which of several calls wins depends on their latencies. Against a timer alone, the call is taken to win. */
  const first = (promises: unknown): Future => {
    const winner = tasks.future();
    const list = runtime.toArray(promises);
    const futures = list.map((promise) => tasks.resolved(promise));
    for (const future of futures) tasks.when(future, (_, result) => runtime.aliases.hide(result));
    if (heap.anyUnknown(list)) return tasks.resolve(winner, UNKNOWN);
    const decide = (state: Future['state'], result: unknown): void => {
      if (futures.filter((future) => future.state !== 'pending').length > 1) tasks.resolve(winner, UNKNOWN);
      else if (state === 'rejected') tasks.reject(winner, result);
      else tasks.resolve(winner, result);
    };
    for (const future of futures) tasks.when(future, decide);
    return winner;
  };

  const withResolvers = (): { promise: Future; resolve: Callable; reject: Callable } => {
    const promise = tasks.future();
    return {
      promise,
      resolve: (value) => void tasks.resolve(promise, value),
      reject: (error) => void tasks.reject(promise, error),
    };
  };

  function ShadowPromise(executor: unknown): Future {
    const { promise, resolve, reject } = withResolvers();
    try {
      if (runtime.apply(executor, undefined, [resolve, reject]) === UNKNOWN && executor === UNKNOWN) resolve(UNKNOWN);
    } catch (error) {
      reject(error);
    }
    return promise;
  }

  ShadowPromise.prototype = Object.assign(Future.prototype, {
    [Symbol.toPrimitive]: () => '[object Promise]',
    [Symbol.toStringTag]: 'Promise',
    then(this: Future, onFulfilled: unknown, onRejected: unknown): Future {
      return then(this, onFulfilled, onRejected);
    },
    catch(this: Future, onRejected: unknown): Future {
      return then(this, undefined, onRejected);
    },
    finally(this: Future, action: unknown): Future {
      const after = (): Future => then(tasks.resolved(runtime.apply(action, undefined, [])), () => this, undefined);
      return then(this, after, after);
    },
  });

  return Object.assign(ShadowPromise, {
    withResolvers,
    resolve: (value: unknown) => tasks.resolved(value),
    reject: (error: unknown) => tasks.reject(tasks.future(), error),
    try: (work: unknown, ...args: unknown[]) =>
      ShadowPromise((resolve: Callable) => resolve(runtime.apply(work, undefined, args))),
    all: (promises: unknown) =>
      gather(promises, (state, result, all) => (state === 'rejected' ? tasks.reject(all, result) : result)),
    allSettled: (promises: unknown) =>
      gather(promises, (status, result) => ({ status, [status === 'rejected' ? 'reason' : 'value']: result })),
    race: first,
    any: first,
  });
}
