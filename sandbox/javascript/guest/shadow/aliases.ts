// Changes that are made through an unknown.
//
// While `label` is unknown, so is `groups[label]`, and yet `groups[label].push(item)` changes an array that the shadow
// does know. The objects that an unknown may stand for are its *candidates*. The change is made to each of them under
// a doubt, so that the undo log makes unknown exactly what it may have altered.
//
// Where the code shows how the unknown was reached, its candidates are found by the same steps (see
// shadow/compile/candidates.ts). Where it does not, as with a parameter, the list holds the unknown itself. That stands
// for every object that has been *hidden* in this pass: looked up by an unknown key, stored in an unknown place, or
// held by a variable that was then blurred. Hiding an object changes nothing, so a mere lookup holds up no call.
import { LoggedSet } from './logged-set.js';
import { modelOf } from './natives.js';
import type { Runtime } from './runtime.js';
import { Future } from './tasks.js';
import { UNKNOWN, isObject } from './unknown.js';

export type Candidates = readonly unknown[];

/** The candidates of an unknown that was reached in a way that the code does not show. */
export const ANY_HIDDEN: Candidates = [UNKNOWN];

/** After looking at this many values in one pass, whatever is hidden is given up whole, which needs only one look. */
const MAX_LOOKS = 200_000;

function isCollection(value: unknown): value is unknown[] | Map<unknown, unknown> | Set<unknown> {
  return Array.isArray(value) || value instanceof Map || value instanceof Set;
}

/** Reads a property without running a getter, whose result is then unknown. */
function peek(holder: object, key: PropertyKey): unknown {
  for (let owner: object | null = holder; owner; owner = Object.getPrototypeOf(owner) as object | null) {
    const property = Object.getOwnPropertyDescriptor(owner, key);
    if (property) return property.get ? UNKNOWN : property.value;
  }
  return undefined;
}

/** The methods that an instance of one of the program's own classes inherits. */
function methodsOf(instance: object): unknown[] {
  const parent = Object.getPrototypeOf(instance) as object | null;
  if (!parent || typeof instance === 'function' || modelOf(peek(parent, 'constructor'))) return [];
  const names = Object.getOwnPropertyNames(parent).filter((name) => name !== 'constructor');
  return [...names.map((name) => peek(parent, name)), ...methodsOf(parent)];
}

export class Aliases {
  readonly #runtime: Runtime;
  readonly #hidden: LoggedSet;
  /** Containers of which any part is hidden. */
  readonly #searched: LoggedSet;
  /** The keys that have been read from an unknown, which may include the unknown key. */
  readonly #keys: LoggedSet;
  /** For a container, what was stored in it under an unknown key. */
  readonly #stored = new WeakMap<object, LoggedSet>();
  #looks = 0;
  #givenUp = { objects: new Set<object>(), hidden: 0, searched: 0 };

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#hidden = new LoggedSet(runtime.log);
    this.#searched = new LoggedSet(runtime.log);
    this.#keys = new LoggedSet(runtime.log);
  }

  /** At the start of a pass. */
  reset(): void {
    this.#looks = 0;
    this.#givenUp = { objects: new Set(), hidden: 0, searched: 0 };
  }

  /** Notes that an unknown may now stand for this value. Gives that unknown. */
  hide(value: unknown): unknown {
    if (value instanceof Future) this.hide(value.result);
    else if (isObject(value) && value !== UNKNOWN) this.#hidden.add(value);
    return UNKNOWN;
  }

  hideAll(values: Candidates): unknown {
    for (const value of values) this.hide(value);
    return UNKNOWN;
  }

  /** Notes that an unknown may now stand for any part of this container. Gives that unknown. */
  hideParts(container: unknown): unknown {
    if (container === UNKNOWN) this.#keys.add(UNKNOWN);
    else if (typeof container === 'object' && container !== null) this.#searched.add(container);
    return UNKNOWN;
  }

  /** Notes that this key was read from an unknown, so that what hidden objects hold under it is hidden too. */
  hideKey(key: unknown): unknown {
    this.#keys.add(isObject(key) ? UNKNOWN : typeof key === 'symbol' ? key : String(key));
    return UNKNOWN;
  }

  /** Notes a value that went into a container, although the shadow cannot put it there. */
  store(container: object, value: unknown): void {
    if (!isObject(value)) return;
    this.hide(value);
    if (container === UNKNOWN) return;
    if (!this.#stored.has(container)) this.#stored.set(container, new LoggedSet(this.#runtime.log));
    this.#stored.get(container)!.add(value);
  }

  /** The value of `holder[key]`, if it can be had without running any code. */
  field(holder: unknown, key: unknown): unknown {
    return isObject(holder) && !isObject(key) && !this.#runtime.anyUnknown(holder)
      ? peek(holder, key as string)
      : UNKNOWN;
  }

  /** The candidates for `holder[key]`. */
  part(holders: Candidates, key: unknown): Candidates {
    const found = new Set<unknown>();
    for (const holder of holders) {
      if (this.#looks > MAX_LOOKS) return holders.some(isObject) ? ANY_HIDDEN : [];
      if (!isObject(holder)) continue;
      // What an array has lost track of may have come from anywhere.
      if (holder === UNKNOWN || (Array.isArray(holder) && this.#runtime.anyUnknown(holder))) found.add(UNKNOWN);
      const parts = isObject(key) ? this.#partsOf(holder) : [peek(holder, key as string), ...this.#storedIn(holder)];
      for (const part of parts) if (isObject(part)) found.add(part);
      this.#looks++;
    }
    return [...found];
  }

  /** The candidates for the result of a method that, where it is a built-in one, gives one of its receiver's parts. */
  element(holders: Candidates): Candidates {
    const allBuiltIn = holders.every((holder) => !isObject(holder) || isCollection(holder));
    return allBuiltIn ? this.part(holders, UNKNOWN) : ANY_HIDDEN;
  }

  /** The candidates for a function's result. A tool's result is a new object, so it has none. */
  result(callee: unknown): Candidates {
    return this.#runtime.pass.isTool(callee) ? [] : ANY_HIDDEN;
  }

  /** `unknown[key] = value`. */
  write(candidates: Candidates, key: unknown, value: unknown): void {
    const { heap } = this.#runtime;
    this.hide(value);
    this.#forEach(candidates, (target) => {
      if (typeof target === 'object' && heap.writable(target, key, value)) Reflect.set(target, key as string, value);
    });
  }

  /** `delete unknown[key]`. */
  remove(candidates: Candidates, key: unknown): void {
    this.#forEach(candidates, (target) => typeof target === 'object' && this.#runtime.remove(target, key));
  }

  /** `unknown[key](...args)`. */
  invoke(receivers: Candidates, key: unknown, args: unknown[]): void {
    this.#forEach(receivers, (receiver) => {
      if (!isObject(key)) return this.#apply(peek(receiver, key as string), receiver, args);
      const methods = [...this.#partsOf(receiver), ...methodsOf(receiver)];
      for (const method of methods) this.#runtime.doubts.explore(() => this.#apply(method, receiver, args));
    });
  }

  /** `unknown(...args)`. */
  call(callees: Candidates, args: unknown[]): void {
    this.#forEach(callees, (callee) => this.#apply(callee, undefined, args));
  }

  /** Of the built-in functions, only those that change their receiver are worth running. */
  #apply(callee: unknown, receiver: unknown, args: unknown[]): void {
    const model = modelOf(callee);
    if (typeof callee === 'function' && (!model || model.changes === 'receiver'))
      this.hide(this.#runtime.apply(callee, receiver, args));
  }

  #forEach(candidates: Candidates, change: (target: object) => unknown): void {
    const runtime = this.#runtime;
    if (this.#looks > MAX_LOOKS) return this.#giveUp(candidates);
    const targets = new Set(candidates.includes(UNKNOWN) ? [...candidates, ...this.#allHidden()] : candidates);
    for (const target of targets) {
      if (!isObject(target) || target === UNKNOWN || modelOf(target)) continue;
      this.#looks++;
      runtime.tick();
      runtime.doubts.explore(() => change(target));
    }
  }

  #storedIn(container: object): unknown[] {
    const stored = this.#stored.get(container)?.list ?? [];
    this.#looks += stored.length;
    return stored;
  }

  #partsOf(container: object, wanted: (key: string) => boolean = () => true): unknown[] {
    if (container === UNKNOWN || ArrayBuffer.isView(container)) return [];
    if (container instanceof Future) return [container.result].filter(isObject);
    const parts = isCollection(container)
      ? [...container.values(), ...(container instanceof Map ? container.keys() : [])]
      : Object.keys(container).map((key) => wanted(key) && peek(container, key));
    this.#looks += parts.length;
    return [...parts, ...this.#storedIn(container)].filter(isObject);
  }

  /**
   * Every hidden object, and what the program can have reached from one: its elements, and the keys that it has read.
   */
  #allHidden(): Set<unknown> {
    const keys = this.#keys;
    const found = new Set(this.#hidden.list);
    for (const container of this.#searched.list) for (const part of this.#partsOf(container as object)) found.add(part);
    for (const object of found)
      for (const part of this.#partsOf(object as object, (key) => keys.has(key) || keys.has(UNKNOWN))) found.add(part);
    this.#looks += found.size;
    return found;
  }

  #giveUp(candidates: Candidates): void {
    if (!candidates.some(isObject)) return;
    const { objects, hidden, searched } = this.#givenUp;
    const queue = [...candidates, ...this.#hidden.list.slice(hidden), ...this.#searched.list.slice(searched)];
    Object.assign(this.#givenUp, { hidden: this.#hidden.list.length, searched: this.#searched.list.length });
    for (const value of queue) {
      if (typeof value !== 'object' || value === null || objects.size === objects.add(value).size) continue;
      this.#runtime.log.taint(value, 'all');
      for (const part of this.#partsOf(value)) queue.push(part);
    }
  }
}
