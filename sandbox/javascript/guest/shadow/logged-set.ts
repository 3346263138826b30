import type { Log } from './log.js';

/** A set that can be read by index, and whose additions are undone with the pass that made them. */
export class LoggedSet<Value = unknown> {
  readonly list: Value[] = [];
  readonly #keys = new Set<unknown>();
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  has(key: unknown): boolean {
    return this.#keys.has(key);
  }

  /** Two values count as one if they have the same `key`. */
  add(value: Value, key: unknown = value): void {
    if (this.#keys.size === this.#keys.add(key).size) return;
    this.list.push(value);
    this.#log.add({ undo: () => (this.#keys.delete(key), this.list.pop()) });
  }
}
