// Promises, async functions and timers for the shadow. Nothing here waits: a pass drains its own queue, then fires its
// timers in order. Under a doubt nothing is queued either. A callback runs at once, so that the doubt covers it.
import type { Doubts } from './doubts.js';
import { UNKNOWN, isObject, type Callable } from './unknown.js';

export type Settle = (value: unknown) => void;
export type Coroutine = Generator<unknown, unknown, unknown>;

/** What a compiled `await` yields. */
export class Awaiting {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

export class Future {
  state: 'pending' | 'fulfilled' | 'rejected' = 'pending';
  result: unknown;
  locked = false;
  readonly reactions: (() => void)[] = [];
  /** The depth of doubt at which it was made. */
  readonly depth: number;

  constructor(depth: number) {
    this.depth = depth;
  }
}

interface Timer {
  due: number;
  period: number | undefined;
  fire(): void;
}

/** Timers fire for this long after a cell's last statement, as they do in the real REPL. */
const GRACE_MS = 1000;
const MAX_INTERVAL_ROUNDS = 64;

export class Tasks {
  /** Reads made after a timer wait until the real cell has fired as many. */
  timersFired = 0;
  readonly #doubts: Doubts;
  readonly #tick: () => void;
  readonly #hide: (value: unknown) => unknown;
  readonly #timers = new Map<unknown, Timer>();
  readonly #queue: (() => void)[] = [];
  #next = 0;
  #now = 0;
  #lastTimer = 0;

  /** `hide` gives the unknown that takes a value's place. */
  constructor(doubts: Doubts, tick: () => void, hide: (value: unknown) => unknown) {
    this.#hide = hide;
    this.#doubts = doubts;
    this.#tick = tick;
  }

  get idle(): boolean {
    return this.#next === this.#queue.length && this.#timers.size === 0;
  }

  reset(timersFired: number): void {
    this.#next = this.#queue.length = 0;
    this.#timers.clear();
    this.timersFired = timersFired;
  }

  defer(job: () => void): void {
    if (this.#doubts.depth > 0) job();
    else this.#queue.push(job);
  }

  future(): Future {
    return new Future(this.#doubts.depth);
  }

  resolved(value: unknown): Future {
    return value instanceof Future ? value : this.resolve(this.future(), value);
  }

  resolve(future: Future, value: unknown): Future {
    if (future.locked) return future.result === UNKNOWN ? (this.#hide(value), future) : future;
    future.locked = true;
    const thenable =
      value !== UNKNOWN &&
      isObject(value) &&
      !(value instanceof Future) &&
      typeof (value as PromiseLike<unknown>).then === 'function';
    if (this.#doubts.depth > future.depth) this.#settle(future, 'fulfilled', this.#hide(value));
    else if (value instanceof Future) this.when(value, (state, result) => this.#settle(future, state, result));
    else if (!thenable) this.#settle(future, 'fulfilled', value);
    else {
      future.locked = false;
      (value as { then: Callable }).then(
        (result: unknown) => this.resolve(future, result),
        (error: unknown) => this.reject(future, error),
      );
    }
    return future;
  }

  /** A rejection that only might happen is taken not to, as a pending call is taken to succeed. */
  reject(future: Future, error: unknown): Future {
    if (this.#doubts.halted) throw error;
    this.#doubts.throwing(error);
    if (future.locked || this.#doubts.depth > future.depth) return future;
    future.locked = true;
    this.#settle(future, 'rejected', error);
    return future;
  }

  when(future: Future, react: (state: Future['state'], result: unknown) => void): void {
    if (future.state !== 'pending') this.defer(() => react(future.state, future.result));
    else if (this.#doubts.depth > future.depth) react('fulfilled', UNKNOWN);
    else future.reactions.push(() => react(future.state, future.result));
  }

  /** Drives a coroutine until it returns, throws, or yields something other than an `await`. */
  drive(coroutine: Coroutine, onStep: (step: IteratorResult<unknown>) => void, onError: Settle, input?: unknown): void {
    const resume = (state: Future['state'], value: unknown): void => {
      for (;;) {
        let step: IteratorResult<unknown>;
        try {
          step = state === 'rejected' ? coroutine.throw(value) : coroutine.next(value);
        } catch (error) {
          if (this.#doubts.halted) throw error;
          return onError(error);
        }
        if (!(step.value instanceof Awaiting)) return onStep(step);
        const awaited = this.resolved(step.value.value);
        if (this.#doubts.depth === 0) return this.when(awaited, resume);
        [state, value] = awaited.state === 'pending' ? ['fulfilled', UNKNOWN] : [awaited.state, awaited.result];
      }
    };
    resume('fulfilled', input);
  }

  async(coroutine: Coroutine): Future {
    const future = this.future();
    this.drive(
      coroutine,
      ({ value }) => this.resolve(future, value),
      (error) => this.#fail(future, error),
    );
    return future;
  }

  asyncGenerator(coroutine: Coroutine): AsyncIterable<unknown> {
    const next = (input: unknown): Future => {
      const future = this.future();
      const deliver = ({ done, value }: IteratorResult<unknown>): void =>
        this.when(this.resolved(value), (state, result) =>
          state === 'rejected' ? this.reject(future, result) : this.resolve(future, { done, value: result }),
        );
      this.drive(coroutine, deliver, (error) => this.#fail(future, error), input);
      return future;
    };
    const iterator = {
      next,
      return: () => this.resolved({ done: true }),
      [Symbol.asyncIterator]: () => iterator as never,
    };
    return iterator;
  }

  setTimer(callback: unknown, delay: unknown, args: unknown[], repeats: boolean): number {
    const wait = typeof delay === 'number' && delay > 1 ? delay : 1;
    const fire = (): void => {
      this.timersFired++;
      if (typeof callback === 'function') callback(...args);
    };
    if (this.#doubts.depth > 0) fire();
    else this.#timers.set(++this.#lastTimer, { due: this.#now + wait, period: repeats ? wait : undefined, fire });
    return this.#lastTimer;
  }

  clearTimer(id: unknown): void {
    this.#timers.delete(id);
  }

  /** Runs everything that follows from a cell whose own result is `body`. */
  run(body: Future): void {
    let deadline = Infinity;
    for (let rounds = 0; rounds < MAX_INTERVAL_ROUNDS;) {
      while (this.#next < this.#queue.length) {
        this.#tick();
        this.#queue[this.#next++]!();
        if (this.#next === this.#queue.length) this.#next = this.#queue.length = 0;
      }
      if (body.state !== 'pending' && deadline === Infinity) deadline = this.#now + GRACE_MS;
      let next: [unknown, Timer] | undefined;
      for (const entry of this.#timers) if (!next || entry[1].due < next[1].due) next = entry;
      if (!next || next[1].due > deadline) break;
      const [id, timer] = next;
      this.#now = timer.due;
      if (timer.period === undefined) this.#timers.delete(id);
      else [timer.due, rounds] = [timer.due + timer.period, rounds + 1];
      this.#tick();
      timer.fire();
    }
    this.#timers.clear();
  }

  /** An async function has thrown. If it did so under a doubt that is still open, its result is unknown. */
  #fail(future: Future, error: unknown): void {
    if (this.#doubts.depth > future.depth) this.resolve(future, UNKNOWN);
    else this.reject(future, error);
  }

  #settle(future: Future, state: Future['state'], result: unknown): void {
    future.state = state;
    future.result = result;
    // These reactions were added before the doubt opened, so they are queued to run after it has closed.
    const outer = this.#doubts.depth > future.depth;
    for (const reaction of future.reactions.splice(0)) {
      if (outer) this.#queue.push(reaction);
      else this.defer(reaction);
    }
  }
}
