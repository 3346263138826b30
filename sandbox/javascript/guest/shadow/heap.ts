// Reading and writing objects that may be unknown, or partly so.
import { ANY_HIDDEN, type Aliases } from './aliases.js';
import { UNKNOWN_REST, type Log } from './log.js';
import { UNKNOWN, isObject } from './unknown.js';

type Properties = Record<PropertyKey, unknown>;

/** Yielded by a generator after a `yield` that only might have run, since what comes next is then unknown. */
export const REST = Symbol('rest');

const ORDER = Symbol('order');
const ARRAY_VALUES = Array.prototype.values;

function isIndex(key: unknown): boolean {
  return typeof key === 'number' || (typeof key === 'string' && /^\d+$/.test(key));
}

/** Steps through an iterable. Past a known front, `next` and `value` are unknown. */
export class Cursor {
  value: unknown = UNKNOWN;
  readonly #log: Log;
  readonly #aliases: Aliases;
  readonly #array: unknown[] | undefined;
  readonly #iterator: Iterator<unknown> | undefined;
  /** A collection, which may become tainted while it is being read. */
  readonly #source: unknown;
  #index = 0;
  #lost = false;

  constructor(log: Log, aliases: Aliases, source: unknown) {
    this.#aliases = aliases;
    this.#log = log;
    this.#source = source;
    const iterable = source as Record<symbol, (() => unknown) | undefined>;
    if (Array.isArray(source) && iterable[Symbol.iterator] === ARRAY_VALUES) this.#array = source;
    else if (source !== UNKNOWN)
      this.#iterator = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator])!.call(source) as Iterator<unknown>;
  }

  next(): unknown {
    const array = this.#array;
    if (!array) return this.accept(this.step());
    const taint = this.#log.tainted ? this.#log.taints.get(array) : undefined;
    if (this.#index >= array.length || taint === 'all') return taint ? this.#lose() : false;
    this.value = array[this.#index++];
    return true;
  }

  /** `for await` awaits this, and hands it to `accept`. */
  step(): unknown {
    if (this.#array) return undefined;
    const { taints } = this.#log;
    if (!this.#iterator || this.#lost || taints.has(this.#source) || taints.has(this.#iterator)) return UNKNOWN;
    // The iterator may be the program's own, which a doubtful loop would leave at an unknown place.
    if (this.#iterator === this.#source) this.#log.saveWhole(this.#iterator);
    return this.#iterator.next();
  }

  accept(step: unknown): unknown {
    if (this.#array) return this.next();
    const { done, value } = step as IteratorResult<unknown>;
    if (step === UNKNOWN || done === (UNKNOWN as unknown) || value === REST || (done && value === UNKNOWN))
      return this.#lose();
    this.value = value;
    return !done;
  }

  #lose(): unknown {
    if (this.#source !== UNKNOWN) this.#aliases.hideParts(this.#source);
    this.#lost = true;
    return (this.value = UNKNOWN);
  }
}

export class Heap {
  readonly #log: Log;
  readonly #aliases: Aliases;

  constructor(log: Log, aliases: Aliases) {
    this.#log = log;
    this.#aliases = aliases;
  }

  /** Whether a value is unknown or tainted, so that its properties cannot simply be read. */
  anyUnknown(value: unknown): boolean {
    return value === UNKNOWN || (this.#log.tainted && this.#log.taints.has(value));
  }

  /** Whether it holds an unknown within `depth` steps. Runs no getter. */
  holdsUnknown(value: unknown, depth = Infinity, seen?: Set<object>): boolean {
    if (typeof value !== 'object' || value === null) return false;
    if (this.anyUnknown(value)) return true;
    if (depth === 0 || ArrayBuffer.isView(value) || seen?.has(value)) return false;
    const collection =
      value instanceof Map ? [...value.keys(), ...value.values()] : value instanceof Set ? value : undefined;
    const parts = Array.isArray(value)
      ? value
      : (collection ?? Object.keys(value).map((key) => Object.getOwnPropertyDescriptor(value, key)?.value));
    for (const part of parts) {
      if (typeof part === 'object' && this.holdsUnknown(part, depth - 1, (seen ??= new Set()).add(value))) return true;
    }
    return false;
  }

  get(target: unknown, key: unknown): unknown {
    if (target === UNKNOWN) return this.#aliases.hideKey(key);
    if (this.holdsUnknown(key)) return this.#aliases.hideParts(target);
    const taint = this.#log.taints.get(target);
    const value = (target as Properties)[key as string];
    if (!taint || (typeof value === 'function' && !Object.hasOwn(target as object, key as string))) return value;
    if (taint === 'all') return Array.isArray(target) ? this.#aliases.hideParts(target) : this.#aliases.hide(value);
    if (key === 'size' && (target instanceof Map || target instanceof Set)) return UNKNOWN;
    return Array.isArray(target) && (key === 'length' || (isIndex(key) && Number(key) >= target.length))
      ? UNKNOWN
      : value;
  }

  /** Logs a write that is about to be made. False if it is not to be made, since its effect is unknown anyway. */
  writable(target: unknown, key: unknown, value?: unknown): boolean {
    if (!isObject(target) || this.#logWrite(target, key, value)) return true;
    if (target === UNKNOWN) this.#aliases.write(ANY_HIDDEN, key, value);
    else this.#aliases.store(target, value);
    return false;
  }

  /** Logs the order of an object's keys, since undoing a `delete` would put its key back last. */
  saveOrder(target: object): void {
    if (!this.#log.isUnsaved(target, ORDER)) return;
    const keys = Object.keys(target);
    const undo = (): void => {
      for (const key of keys) {
        const property = Object.getOwnPropertyDescriptor(target, key);
        if (property && Reflect.deleteProperty(target, key)) Reflect.defineProperty(target, key, property);
      }
    };
    this.#log.add({ undo });
  }

  #logWrite(target: object, key: unknown, value: unknown): boolean {
    const log = this.#log;
    const taint = log.tainted ? log.taints.get(target) : undefined;
    if (target === UNKNOWN || taint === 'all') return false;
    const isList = Array.isArray(target) || ArrayBuffer.isView(target);
    // A typed array's elements, and any array's length, can only be numbers.
    const unstorable = isList && value === UNKNOWN && (key === 'length' || !Array.isArray(target));
    if (this.holdsUnknown(key) || unstorable || (taint && isList && key === 'length')) {
      log.taint(target, 'all');
      return false;
    }
    if (!isList || !(isIndex(key) || key === 'length'))
      log.saveKey(target, typeof key === 'symbol' ? key : String(key));
    else if (taint && Number(key) >= (target as unknown[]).length) return false;
    else {
      log.saveWhole(target);
      if (!taint) log.lastList = target;
    }
    return true;
  }

  /** The known front of an iterable, up to `limit` elements, tainted if more may follow. */
  toArray(source: unknown, tick: () => void, limit = Infinity, into: unknown[] = []): unknown[] {
    const cursor = new Cursor(this.#log, this.#aliases, source);
    for (let more; into.length < limit && (more = cursor.next()); tick()) {
      if (more === UNKNOWN) return this.withRest(into);
      into.push(cursor.value);
    }
    return into;
  }

  withRest(front: unknown[]): unknown[] {
    this.#log.taint(front, UNKNOWN_REST);
    return front;
  }

  /** The elements of an array that are certainly there, if its rest is unknown. */
  frontOf(value: unknown): unknown[] | undefined {
    const taint = this.#log.taints.get(value);
    return taint && taint !== 'all' && Array.isArray(value) ? value : undefined;
  }
}
