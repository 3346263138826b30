// Says what an object is made of, without running model code: no getter, no Proxy trap, no patched method. This
// context has built-ins of its own, which work on the objects of the other and which no program can reach.
import { FIELD_KEYS, HOME, PARENT, STRICT, answersAsk, unmark } from '../../common/marks.js';
import type { RecordKind } from '../../../process/state.js';
import type { Globals } from '../environment.js';
import type { Subject } from '../real/index.js';
import type { Accessor } from '../real/tags.js';
import { elements, integrityOf, type Integrity } from './arrays.js';
import type { Builtins } from './builtins.js';
import { Privates, type Branding } from './private-members.js';
import type { Probe, Probes } from './promises.js';
import { internal, isPrimitive, own, sourceOf } from './reflect.js';

export interface Shape {
  kind: RecordKind;
  head: unknown[];
  items?: Iterable<unknown>;
  /** Complete once `items` has been read. */
  keys?: PropertyKey[];
  integrity?: Integrity;
  brandings?: Branding[];
  probe?: Probe;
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

export const LOST = Symbol('lost');

/** Listing an array's keys makes a string of every index, so the longest are not searched for named properties. */
const MAX_ARRAY_WITH_NAMES = 500_000;
const BYTES_PER_LISTED_ELEMENT = 512;
const MAX_VIEW_WITH_NAMES = 256;
const MAX_SOURCES = 256;
const PRIVATE_METHOD = /^(async\s*)?(\*\s*)?#/;
/** Such a method is copied as a function of its own (see syntax/stored.ts). */
const COMPUTED_KEY = /^(async|get|set|\*|\s)*\[\s*(?!\s|Symbol\.)/;
const FUNCTION_KEYS = new Set<PropertyKey>(['length', 'name', 'arguments', 'caller']);
const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;

function* flatten(map: object): Iterable<unknown> {
  for (const entry of Map.prototype.entries.call(map)) yield* entry;
}

/** The elements of a list that the runtime made in the other context, where a program may have patched iteration. */
function listed(list: unknown): unknown[] {
  return Array.from({ length: (list as unknown[]).length }, (_, index) => (list as unknown[])[index]);
}

export class Shapes {
  readonly #subject: Subject;
  readonly #builtins: Builtins;
  readonly #objectPrototype: unknown;
  readonly #probes: Probes;
  readonly #privates: Privates;
  readonly #maxListed: number;
  /** Sources without their marks, which the many closures of one function share. */
  readonly #sources = new Map<string, string>();

  constructor(subject: Subject, builtins: Builtins, probes: Probes, memoryBytes: number) {
    this.#probes = probes;
    this.#privates = new Privates(subject);
    this.#maxListed = Math.min(MAX_ARRAY_WITH_NAMES, memoryBytes / BYTES_PER_LISTED_ELEMENT);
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
      const shape = typeof target === 'function' ? this.#ofFunction(target) : this.#ofObject(target);
      if (shape && this.#subject.hasPrivates()) shape.brandings = this.#privates.of(target);
      return shape;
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
    if (bound) {
      // Reading the private members of its `this` is how a private method becomes known.
      this.#privates.of(bound[1]);
      return { kind: 'bound', head: [bound[0], bound[1]], items: listed(bound).slice(2), keys: this.#keysOf(target) };
    }
    const source = sourceOf(target);
    if (PRIVATE_METHOD.test(source)) {
      const head = this.#privates.methods.get(target);
      return head && { kind: 'method', head };
    }
    const home = details && (own(details, 'home') as object | undefined);
    if (home) for (const [member, shape] of this.members(home)) if (member === target) return shape;
    const accessor = answersAsk(source)
      ? this.#subject.ask(target)
      : details && (own(details, 'accessor') as Accessor | null | undefined);
    if (accessor === null || source.endsWith('{ [native code] }')) return undefined;

    const head = [this.#unmarked(source), own(target, 'name')];
    const isClass = /^class\b/.test(source);
    const parent = Object.getPrototypeOf(target) as object;
    if (isClass && typeof parent === 'function' && this.#builtins.pathOf(parent)?.join() !== 'Function,prototype')
      head.push(PARENT, parent);
    for (const key of listed((details && own(details, 'fieldKeys')) ?? [])) head.push(FIELD_KEYS, key);
    let self: unknown;
    for (const [index, name] of (accessor ? String(accessor()).split(',') : []).entries()) {
      const capture = new Capture(accessor!, index, name.startsWith('*'));
      if (name === 'this') head.push(name, (self = capture.value));
      else if (name === STRICT) head.push(name, true);
      else if (name !== HOME) head.push(name.replace('*', ''), capture);
      else {
        const owner = this.#privates.homeOf(head[0] as string, self);
        if (!owner) return undefined;
        head.push(name, owner);
      }
    }
    const isGenerator = /^(async\s*)?(function\s*)?\*/.test(source);
    const keys = this.#keysOf(target).filter((key) => !(key === 'prototype' && isGenerator));
    return { kind: 'function', head, keys };
  }

  /** Every function has a `name` and a `length`, but a class may have static members of those names. */
  #keysOf(target: object): PropertyKey[] {
    return Reflect.ownKeys(target).filter((key) => {
      if (!FUNCTION_KEYS.has(key)) return true;
      return Object.getOwnPropertyDescriptor(target, key)!.writable === true;
    });
  }

  #unmarked(source: string): string {
    if (this.#sources.size === MAX_SOURCES) this.#sources.clear();
    if (!this.#sources.has(source)) this.#sources.set(source, unmark(source));
    return this.#sources.get(source)!;
  }

  /** Reading `stack` formats it, which runs the program's `prepareStackTrace` and its getters, if it has any. */
  #stackOf(error: object): unknown {
    if (Object.hasOwn(this.#subject.roots.Error as object, 'prepareStackTrace')) return undefined;
    for (let link: object | null = error; link; link = Object.getPrototypeOf(link) as object | null) {
      for (const key of ['name', 'message', 'prepareStackTrace']) {
        const property = Object.getOwnPropertyDescriptor(link, key);
        if (property && (property.get || !isPrimitive(property.value))) return undefined;
      }
    }
    const { value, get } = Object.getOwnPropertyDescriptor(error, 'stack') ?? {};
    // From Node 22 on, V8 keeps the stack behind a getter of its own.
    const native = get && this.#subject.tagOf(get) === undefined && sourceOf(get).endsWith('{ [native code] }');
    return native ? Reflect.apply(get, error, []) : value;
  }

  /** The built-in that an object descends from. `undefined` if something on the way cannot be copied. */
  #ancestry(prototype: object | null): string | undefined {
    for (let link = prototype; link; link = Object.getPrototypeOf(link) as object | null) {
      const path = this.#builtins.pathOf(link);
      if (path) return path.length === 2 && path[1] === 'prototype' ? path[0] : undefined;
      if (this.#subject.tagOf(link) === null) return undefined;
    }
    return 'Object';
  }

  #ofObject(target: object): Shape | undefined {
    const prototype = Object.getPrototypeOf(target) as object | null;
    if (Array.isArray(target)) {
      const keys: PropertyKey[] = [];
      const items = elements(target, keys, this.#maxListed);
      return { kind: 'array', head: [prototype], items, keys, integrity: integrityOf(target) };
    }
    const ancestor = this.#ancestry(prototype);
    if (ancestor && (ancestor === 'DataView' || ancestor.endsWith('Array')) && ArrayBuffer.isView(target)) {
      const [view, size] = ancestor === 'DataView' ? [DataView.prototype, 'byteLength'] : [TYPED_ARRAY, 'length'];
      const [buffer, offset, length] = ['buffer', 'byteOffset', size].map((key) => internal(view, key, target));
      // A view that reaches the end of a resizable buffer is taken to be one that grows with it.
      const tracks =
        internal(ArrayBuffer.prototype, 'resizable', buffer as object) &&
        (offset as number) + (internal(view, 'byteLength', target) as number) ===
          internal(ArrayBuffer.prototype, 'byteLength', buffer as object);
      const indices = ancestor === 'DataView' ? 0 : (length as number);
      const keys = indices > MAX_VIEW_WITH_NAMES ? [] : Reflect.ownKeys(target).slice(indices);
      return { kind: 'view', head: [prototype, ancestor, buffer, offset, tracks ? undefined : length], keys };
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
      case 'ArrayBuffer': {
        const [length, resizable, max] = ['byteLength', 'resizable', 'maxByteLength'].map((key) =>
          internal(ArrayBuffer.prototype, key, target),
        );
        return { kind: 'buffer', head: resizable ? [prototype, length, max] : [prototype, length], keys };
      }
      case 'Promise': {
        const probe = this.#probes.of(target);
        return probe && { kind: 'promise', head: [], probe, keys };
      }
      case 'URL':
      case 'URLSearchParams': {
        const url = (this.#subject.web!.urlOf as (params: object) => object | undefined)(target);
        if (url) return { kind: 'params', head: [url], keys };
        const text = Reflect.apply(this.#subject.printers![ancestor]!, target, []);
        return { kind: 'printed', head: [this.#subject.web![ancestor], text, prototype], keys };
      }
      default:
        return ancestor?.endsWith('Error')
          ? { kind: 'error', head: [prototype, this.#stackOf(target)], keys: keys.filter((key) => key !== 'stack') }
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
