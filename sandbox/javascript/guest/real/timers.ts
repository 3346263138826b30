import { table, type Globals } from '../environment.js';
import type { Post } from './guest-events.js';

const { apply } = Reflect;

/** Timers run in the process, which calls `fire`. The isolate only keeps their callbacks. */
export class Timers {
  readonly #post: Post;
  #callbacks: Record<number, () => void> = table();
  #lastId = 0;

  constructor(post: Post) {
    this.#post = post;
  }

  globals(): Globals {
    const clear = (id: unknown): void => {
      if (typeof id !== 'number' || !this.#callbacks[id]) return;
      delete this.#callbacks[id];
      this.#post({ type: 'clear', id });
    };
    return {
      setTimeout: (callback: unknown, delay?: unknown, ...args: unknown[]) => this.#set(callback, delay, args, false),
      setInterval: (callback: unknown, delay?: unknown, ...args: unknown[]) => this.#set(callback, delay, args, true),
      setImmediate: (callback: unknown, ...args: unknown[]) => this.#set(callback, 0, args, false),
      clearTimeout: clear,
      clearInterval: clear,
      clearImmediate: clear,
      queueMicrotask: (callback: () => void): void => void (async () => (await undefined, callback()))(),
    };
  }

  fire(id: number): void {
    this.#callbacks[id]?.();
  }

  abandon(): void {
    this.#callbacks = table();
  }

  #set(callback: unknown, delay: unknown, args: unknown[], repeats: boolean): number {
    if (typeof callback !== 'function') throw new TypeError('The callback of a timer must be a function');
    const id = ++this.#lastId;
    this.#callbacks[id] = () => {
      if (!repeats) delete this.#callbacks[id];
      apply(callback, undefined, args);
    };
    this.#post({ type: 'timer', id, delay: +(delay as number) || 0, repeats });
    return id;
  }
}
