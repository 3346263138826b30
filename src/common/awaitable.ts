import { inspect } from 'node:util';

/** What a callback gives that answers at once when it can. */
export type Awaitable<Value> = Value | PromiseLike<Value>;

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}

/** Goes on with a value: at once if it is there, and otherwise when it comes. */
export function andThen<Value, Next>(
  value: Awaitable<Value>,
  next: (value: Value) => Awaitable<Next>,
): Awaitable<Next> {
  return isThenable(value) ? (value as PromiseLike<Value>).then(next) : next(value as Value);
}

/** For a callback of the user's whose result nobody waits for. If it rejects, that must not end the process. */
export function warnIfRejected(result: unknown, subject: string): void {
  if (isThenable(result)) result.then(undefined, (error) => warnOfThrow(error, subject));
}

export function warnOfThrow(error: unknown, subject: string): void {
  process.emitWarning(`${subject} threw: ${inspect(error)}`);
}
