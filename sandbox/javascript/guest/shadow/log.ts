// The undo log, and the objects whose contents are partly unknown.
//
// Before anything that may outlive a pass is changed, its old state goes in the log, once for each *epoch*. An entry
// can be *undone*, which is how a pass leaves no trace, or *blurred*: whatever has changed since becomes unknown, which
// is how a path that only might have run is accounted for.
import { UNKNOWN } from './unknown.js';

export interface LogEntry {
  undo(): void;
  blur?(): void;
  /** Of the entries for one target, only the oldest is blurred: the others hold states from along the way. */
  target?: object;
}

export interface Box {
  value: unknown;
  /** The epoch in which it was last logged. 0 while it has the value that it was copied with. */
  epoch: number;
}

/**
 * `all`: nothing is known of the contents. A set: these keys may or may not be present. For an array, a set says that
 * the elements are a known front, and that an unknown rest may follow.
 */
export type Taint = 'all' | ReadonlySet<unknown>;

export const UNKNOWN_REST: Taint = new Set();

type Collection = Map<unknown, unknown> | Set<unknown>;
type List = unknown[] | Uint8Array;

const { is } = Object;

export class Log {
  readonly taints = new Map<unknown, Taint>();
  /** Whether `taints` has anything in it, for the paths that every property access takes. */
  tainted = false;
  epoch = 1;
  /** The list that was saved last, in this epoch, while nothing is tainted. */
  lastList: unknown;
  /** Is told of each value that a blur replaces with unknown, or drops. */
  onHidden: (value: unknown) => void = () => {};
  #lastWhole: object | undefined;
  readonly #entries: LogEntry[] = [];
  /** What has been saved in this epoch: whole objects, or some of their keys. */
  #saved = new Map<object, Set<unknown> | 'whole'>();

  get length(): number {
    return this.#entries.length;
  }

  /** Starts an epoch. Returns the place to undo or blur back to. */
  mark(): number {
    this.epoch++;
    this.lastList = this.#lastWhole = undefined;
    if (this.#saved.size > 0) this.#saved = new Map();
    return this.#entries.length;
  }

  add(entry: LogEntry): void {
    this.#entries.push(entry);
  }

  undoTo(place: number): void {
    while (this.#entries.length > place) this.#entries.pop()!.undo();
    this.mark();
  }

  blurSince(place: number): void {
    const seen = new Set<object>();
    for (const entry of this.#entries.slice(place)) {
      if (!entry.target || seen.size < seen.add(entry.target).size) entry.blur?.();
    }
  }

  /** The unknown that takes the place of a value which is one of these two. */
  either(old: unknown, now: unknown): unknown {
    this.onHidden(old);
    this.onHidden(now);
    return UNKNOWN;
  }

  put(box: Box, value: unknown): void {
    if (box.epoch !== this.epoch) this.#saveBox(box);
    box.value = value;
  }

  taint(target: object, taint: Taint): void {
    const old = this.taints.get(target);
    if (old === 'all' || old === taint || target === UNKNOWN) return;
    this.taints.set(target, taint !== 'all' && old ? new Set([...old, ...taint]) : taint);
    this.tainted = true;
    this.lastList = undefined;
    this.add({
      undo: () => {
        if (old) this.taints.set(target, old);
        else this.taints.delete(target);
        this.tainted = this.taints.size > 0;
      },
    });
  }

  /** Whether this part of an object has yet to be saved in this epoch. The caller must then save it. */
  isUnsaved(target: object, part: unknown): boolean {
    let parts = this.#saved.get(target);
    if (parts === undefined) this.#saved.set(target, (parts = new Set()));
    return parts === 'whole' || parts.size < parts.add(part).size;
  }

  saveKey(target: object, key: PropertyKey): void {
    if (!this.isUnsaved(target, key)) return;
    const old = Reflect.getOwnPropertyDescriptor(target, key);
    this.add({
      undo: () => void (old ? Reflect.defineProperty(target, key, old) : Reflect.deleteProperty(target, key)),
      blur: () => {
        const now = Reflect.getOwnPropertyDescriptor(target, key);
        if (Boolean(now) === Boolean(old) && is(now?.value, old?.value)) return;
        Reflect.defineProperty(target, key, {
          value: this.either(old?.value, now?.value),
          writable: true,
          enumerable: true,
          configurable: true,
        });
        if (!now || !old) this.taint(target, new Set([key]));
      },
    });
  }

  /** Saves an array, a typed array, a collection or a date. Of anything else it is only known that it changes. */
  saveWhole(target: object): void {
    if (target === this.#lastWhole) return;
    this.#lastWhole = target;
    if (this.#saved.get(target) === 'whole') return;
    this.#saved.set(target, 'whole');
    if (Array.isArray(target) || target instanceof Object.getPrototypeOf(Uint8Array))
      this.add(this.#listEntry(target as List));
    else if (target instanceof Map || target instanceof Set) this.add(this.#collectionEntry(target));
    else {
      const time = target instanceof Date ? target.getTime() : undefined;
      this.add({
        undo: () => time === undefined || (target as Date).setTime(time),
        blur: () => this.taint(target, 'all'),
      });
    }
  }

  #saveBox(box: Box): void {
    const { value, epoch } = box;
    box.epoch = this.epoch;
    this.add({
      target: box,
      undo: () => Object.assign(box, { value, epoch }),
      blur: () => is(box.value, value) || (box.value = this.either(value, box.value)),
    });
  }

  #listEntry(list: List): LogEntry {
    const old = (Array.isArray(list) ? Array.prototype.slice.call(list) : list.slice()) as unknown[];
    return {
      target: list,
      undo: () => {
        if (Array.isArray(list)) list.length = old.length;
        for (let i = 0; i < old.length; i++) if (!is(list[i], old[i])) Reflect.set(list, i, old[i]);
      },
      blur: () => {
        if (Array.isArray(list)) {
          for (let i = 0; i < Math.max(old.length, list.length); i++)
            if (old[i] !== list[i]) this.either(old[i], list[i]);
        }
        if (list.length < old.length) return this.taint(list, 'all');
        for (let i = 0; i < old.length; i++) {
          if (is(list[i], old[i])) continue;
          if (!Array.isArray(list) || list.length > old.length) return this.taint(list, 'all');
          list[i] = UNKNOWN;
        }
        if (list.length === old.length) return;
        (list as unknown[]).length = old.length;
        this.taint(list, UNKNOWN_REST);
      },
    };
  }

  #collectionEntry(collection: Collection): LogEntry {
    const old = new Map(collection.entries());
    return {
      target: collection,
      undo: () => {
        collection.clear();
        for (const [key, value] of old) {
          if (collection instanceof Map) Map.prototype.set.call(collection, key, value);
          else Set.prototype.add.call(collection, key);
        }
      },
      blur: () => {
        const doubtful = new Set([...old.keys()].filter((key) => !collection.has(key)));
        for (const key of doubtful) this.either(key, old.get(key));
        for (const [key, value] of collection.entries()) {
          if (!old.has(key)) doubtful.add(key);
          else if (collection instanceof Map && !is(value, old.get(key)))
            Map.prototype.set.call(collection, key, this.either(old.get(key), value));
        }
        if (doubtful.size > 0) this.taint(collection, doubtful);
      },
    };
  }
}
