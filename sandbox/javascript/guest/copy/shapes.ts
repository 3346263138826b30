// Says what an object is made of, without running model code: no getter, no Proxy trap, no patched method. This
// context has built-ins of its own, which work on the objects of the other and which no program can reach.
import { PARENT, answersAsk, unmark } from '../../common/marks.js';
import type { RecordKind } from '../../../process/state.js';
import type { Globals } from '../environment.js';
import type { Subject } from '../real/index.js';
import type { Accessor } from '../real/tags.js';
import type { Builtins } from './builtins.js';

export interface Shape {
  kind: RecordKind;
  head: unknown[];
  items?: Iterable<unknown>;
  keys?: PropertyKey[];
}

/** A variable that a closure captured. */
export class Capture {
  readonly assignable: boolean;
  /** As it was when the copy reached it. */
  readonly value: unknown;
  readonly #accessor: Accessor;
  readonly #index: number;

  constructor(accessor: Accessor, index: number, assignable: boolean) {
    this.#accessor = accessor;
    this.#index = index;
    this.assignable = assignable;
    this.value = this.read();
  }

  /** `instanceof` would run a Proxy's trap. */
  static is(value: unknown): value is Capture {
    return typeof value === 'object' && value !== null && #index in value;
  }

  read(): unknown {
    return this.#access(false);
  }

  write(value: unknown): void {
    this.#access(true, value);
  }

  #access(write: boolean, value?: unknown): unknown {
    try {
      return this.#accessor(this.#index, write, value);
    } catch {
      // Its declaration never ran.
      return undefined;
    }
  }
}

export const HOLE = Symbol('hole');
export const LOST = Symbol('lost');

/** Listing an array's keys makes a string of every index, so only short ones are searched for named properties. */
const MAX_ARRAY_WITH_NAMES = 10_000;
/** Such a method is copied as a function of its own (see syntax/stored.ts). */
const COMPUTED_KEY = /^(async|get|set|\*|\s)*\[\s*(?!\s|Symbol\.)/;
const FUNCTION_KEYS = new Set<PropertyKey>(['length', 'name', 'arguments', 'caller']);
const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;

function own(holder: object, key: PropertyKey): unknown {
  return Object.getOwnPropertyDescriptor(holder, key)?.value;
}

function internal(prototype: object, key: string, target: object): unknown {
  return Reflect.get(prototype, key, target);
}

function* elements(array: unknown[]): Iterable<unknown> {
  for (let i = 0; i < array.length; i++) {
    const property = Object.getOwnPropertyDescriptor(array, i);
    yield !property ? HOLE : 'value' in property ? property.value : LOST;
  }
}

function* flatten(map: object): Iterable<unknown> {
  for (const entry of Map.prototype.entries.call(map)) yield* entry;
}

function sourceOf(target: object): string {
  return Function.prototype.toString.call(target);
}

export class Shapes {
  readonly #subject: Subject;
  readonly #builtins: Builtins;
  readonly #objectPrototype: unknown;

  constructor(subject: Subject, builtins: Builtins) {
    this.#subject = subject;
    this.#builtins = builtins;
    this.#objectPrototype = own(subject.roots.Object as object, 'prototype');
  }

  /** An instance of `Object` itself, that is no function's prototype. */
  looksPlain(target: object): boolean {
    if (this.#subject.tagOf(target) === null || Object.getPrototypeOf(target) !== this.#objectPrototype) return false;
    return !Object.hasOwn(target, 'constructor') && !Array.isArray(target);
  }

  /** `undefined` for what cannot be copied. */
  of(target: object | symbol): Shape | undefined {
    if (typeof target === 'symbol')
      return { kind: 'symbol', head: [target.description, Symbol.keyFor(target) !== undefined] };
    if (Capture.is(target)) return { kind: 'box', head: [], items: [target.value] };
    if (this.#subject.tagOf(target) === null) return undefined;
    try {
      return typeof target === 'function' ? this.#ofFunction(target) : this.#ofObject(target);
    } catch {
      // It inherits from a built-in without being one.
      return undefined;
    }
  }

  /** The methods that a class's source declares, on the class or on its prototype. */
  *members(holder: object): Iterable<[object, Shape]> {
    const owner = typeof holder === 'function' ? holder : (own(holder, 'constructor') as object);
    const source = sourceOf(owner);
    if (!/^class\b/.test(source)) return;
    for (const key of Reflect.ownKeys(holder)) {
      const property = Object.getOwnPropertyDescriptor(holder, key) as Globals;
      for (const slot of ['value', 'get', 'set']) {
        const member = property[slot];
        if (typeof member !== 'function' || member === owner || property.enumerable) continue;
        const text = sourceOf(member);
        if (source.includes(text) && !COMPUTED_KEY.test(text))
          yield [member, { kind: 'member', head: [holder, key, slot] }];
      }
    }
  }

  #ofFunction(target: object): Shape | undefined {
    const tag = this.#subject.tagOf(target);
    const details = typeof tag === 'function' ? { accessor: tag } : tag;
    const bound = details && (own(details, 'bound') as unknown[] | undefined);
    if (bound) return { kind: 'bound', head: [bound[0], bound[1]], items: [...elements(bound)].slice(2) };
    const source = sourceOf(target);
    const accessor = answersAsk(source)
      ? this.#subject.ask(target)
      : details && (own(details, 'accessor') as Accessor | null | undefined);
    if (accessor === null || source.endsWith('{ [native code] }')) return undefined;

    const head = [unmark(source), own(target, 'name')];
    const isClass = /^class\b/.test(source);
    const parent = Object.getPrototypeOf(target) as object;
    if (isClass && typeof parent === 'function' && this.#builtins.pathOf(parent)?.join() !== 'Function,prototype')
      head.push(PARENT, parent);
    for (const [index, listed] of (accessor ? String(accessor()).split(',') : []).entries()) {
      const capture = new Capture(accessor!, index, listed.startsWith('*'));
      head.push(listed.replace('*', ''), listed === 'this' ? capture.value : capture);
    }
    const isGenerator = /^(async\s*)?(function\s*)?\*/.test(source);
    const keys = Reflect.ownKeys(target).filter(
      (key) => !FUNCTION_KEYS.has(key) && !(key === 'prototype' && isGenerator),
    );
    return { kind: 'function', head, keys };
  }

  /** The built-in that an object descends from. `undefined` if something on the way cannot be copied. */
  #ancestry(prototype: object | null): string | undefined {
    for (let link = prototype; link; link = Object.getPrototypeOf(link) as object | null) {
      const path = this.#builtins.pathOf(link);
      if (path) return path.length === 2 && path[1] === 'prototype' ? path[0] : undefined;
      if (this.#subject.tagOf(link) === null) return undefined;
      const owner = own(link, 'constructor');
      const tag = typeof owner === 'function' ? this.#subject.tagOf(owner) : undefined;
      if (tag && typeof tag === 'object' && own(tag, 'hidesFields')) return undefined;
    }
    return 'Object';
  }

  #ofObject(target: object): Shape | undefined {
    const prototype = Object.getPrototypeOf(target) as object | null;
    if (Array.isArray(target)) {
      const keys = target.length > MAX_ARRAY_WITH_NAMES ? [] : Reflect.ownKeys(target);
      return {
        kind: 'array',
        head: [prototype],
        items: elements(target),
        keys: keys.slice(keys.indexOf('length') + 1),
      };
    }
    const ancestor = this.#ancestry(prototype);
    if (ancestor && (ancestor === 'DataView' || ancestor.endsWith('Array')) && ArrayBuffer.isView(target)) {
      const [view, size] = ancestor === 'DataView' ? [DataView.prototype, 'byteLength'] : [TYPED_ARRAY, 'length'];
      return {
        kind: 'view',
        head: [prototype, ancestor, ...['buffer', 'byteOffset', size].map((key) => internal(view, key, target))],
      };
    }
    const keys = Reflect.ownKeys(target);
    const owner = keys.includes('constructor') && own(target, 'constructor');
    if (typeof owner === 'function' && this.#subject.tagOf(owner) !== null && own(owner, 'prototype') === target) {
      return { kind: 'prototype', head: [owner, prototype], keys };
    }
    switch (ancestor) {
      case 'Object':
      case 'TextEncoder':
      case 'TextDecoder':
        return { kind: 'object', head: [prototype], keys };
      case 'Map':
        return {
          kind: 'map',
          head: [prototype],
          items: (internal(Map.prototype, 'size', target), flatten(target)),
          keys,
        };
      case 'Set':
        return { kind: 'set', head: [prototype], items: Set.prototype.values.call(target), keys };
      case 'Date':
        return { kind: 'date', head: [prototype, Date.prototype.getTime.call(target)], keys };
      case 'RegExp':
        return {
          kind: 'regexp',
          head: [prototype, internal(RegExp.prototype, 'source', target), this.#flagsOf(target)],
          keys,
        };
      case 'ArrayBuffer':
        return {
          kind: 'buffer',
          head: [prototype, internal(ArrayBuffer.prototype, 'byteLength', target)],
          items: new Uint8Array(target as ArrayBuffer),
        };
      case 'URL':
      case 'URLSearchParams':
        return {
          kind: 'printed',
          head: [this.#subject.web![ancestor], Reflect.apply(this.#subject.printers![ancestor]!, target, [])],
        };
      default:
        // Reading `stack` formats it, which can run model code.
        return ancestor?.endsWith('Error')
          ? { kind: 'error', head: [prototype], keys: keys.filter((key) => key !== 'stack') }
          : undefined;
    }
  }

  #flagsOf(target: object): string {
    const flags = {
      d: 'hasIndices',
      g: 'global',
      i: 'ignoreCase',
      m: 'multiline',
      s: 'dotAll',
      u: 'unicode',
      v: 'unicodeSets',
      y: 'sticky',
    };
    return Object.entries(flags)
      .flatMap(([flag, key]) => (internal(RegExp.prototype, key, target) ? [flag] : []))
      .join('');
  }
}
