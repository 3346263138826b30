// Makes objects again from the segments of a copy (see process/state.ts), for a restored REPL and for the shadow.
// Objects are made empty first and filled afterwards, which is how cycles come back.
import { PARENT } from '../common/marks.js';
import type { Encoded, PlainRecord, RecordKind, Segment, StateRecord } from '../../process/state.js';
import type { Globals } from './environment.js';

/** A variable that closures share. */
export interface Captured {
  value: unknown;
}

export interface Workshop {
  roots: Globals;
  /** Stands for what could not be copied. */
  lost: unknown;
  text(id: number): string;
  box(): Captured;
  /** `captured` may include `this`, and the parent of a class. Those two boxes are already filled. */
  function(source: string, captured: Map<string, Captured>): object;
}

type Constructor = new (...args: unknown[]) => object;

const OWN_PROTOTYPE = new Set<RecordKind>([
  'object',
  'error',
  'array',
  'map',
  'set',
  'date',
  'regexp',
  'buffer',
  'view',
]);

export class Restorer {
  readonly #workshop: Workshop;
  readonly #made: unknown[] = [];
  /** How far each buffer is filled. */
  readonly #filled = new WeakMap<object, number>();
  #records = new Map<number, StateRecord>();

  constructor(workshop: Workshop) {
    this.#workshop = workshop;
  }

  /** The values of these variables. Their dependencies are among them, or were restored earlier. */
  restore(segments: readonly Segment[]): unknown[] {
    const chunks = segments
      .flatMap(({ chunks }) => chunks)
      .map((chunk) => JSON.parse(chunk) as (StateRecord | PlainRecord)[]);
    for (const chunk of chunks) {
      for (const record of chunk) {
        if (record.length === 2) this.#made[record[0]] = record[1];
        else if (record[1] !== 'more' && record[1] !== 'seal') this.#records.set(record[0], record);
      }
    }
    for (const chunk of chunks) {
      for (const record of chunk) {
        if (record.length === 2) this.#fillPlain(record[1]);
        else this.#fill(record);
      }
    }
    this.#records = new Map();
    return segments.map(({ root }) => this.#value(JSON.parse(root) as Encoded));
  }

  #value(encoded: Encoded | undefined): unknown {
    if (typeof encoded !== 'object' || encoded === null) return encoded;
    const { roots, lost } = this.#workshop;
    switch (encoded[0]) {
      case 'number':
        return Number(encoded[1]);
      case 'bigint':
        return BigInt(encoded[1]);
      case 'text':
        return this.#workshop.text(encoded[1]);
      case 'builtin':
        return encoded.slice(1).reduce<unknown>((holder, key) => (holder as Globals | undefined)?.[key], roots) ?? lost;
      case 'lost':
        return lost;
      default:
        return typeof encoded[0] === 'number' ? this.#object(encoded[0]) : undefined;
    }
  }

  #object(id: number): unknown {
    if (this.#made[id] !== undefined) return this.#made[id];
    const record = this.#records.get(id);
    // Taken out first, so that what needs itself in order to be made is lost, and does not recurse.
    this.#records.delete(id);
    if (!record) return this.#workshop.lost;
    try {
      return (this.#made[id] = this.#make(record) ?? this.#workshop.lost);
    } catch {
      return this.#workshop.lost;
    }
  }

  #make([, kind, head, items]: StateRecord): unknown {
    const part = <Part>(index: number): Part => this.#value(head[index]) as Part;
    switch (kind) {
      case 'object':
        return {};
      case 'error':
        return new Error();
      case 'array':
        return [];
      case 'map':
        return new Map();
      case 'set':
        return new Set();
      case 'date':
        return new Date(part<number>(1));
      case 'regexp':
        return new RegExp(part<string>(1), part<string>(2));
      case 'buffer':
        return new ArrayBuffer(part(1));
      case 'view':
        return new (this.#workshop.roots[part<string>(1)] as Constructor)(part(2), part(3), part(4));
      case 'printed':
        return new (part<Constructor>(0))(part(1));
      case 'symbol':
        return part(1) ? Symbol.for(part(0)) : Symbol(part<string | undefined>(0));
      case 'box':
        return this.#workshop.box();
      case 'bound':
        return part<(...args: unknown[]) => unknown>(0).bind(part(1), ...items.map((item) => this.#value(item)));
      case 'prototype':
        return part<Constructor>(0).prototype;
      case 'member':
        return (Object.getOwnPropertyDescriptor(part(0), part(1)) as Globals | undefined)?.[part<string>(2)];
      default:
        return this.#makeFunction(head);
    }
  }

  #makeFunction([source, name, ...pairs]: Encoded[]): object {
    const captured = new Map<string, Captured>();
    for (let i = 0; i < pairs.length; i += 2) {
      const direct = pairs[i] === 'this' || pairs[i] === PARENT;
      const value = this.#value(pairs[i + 1]);
      captured.set(pairs[i] as string, direct ? Object.assign(this.#workshop.box(), { value }) : (value as Captured));
    }
    const compiled = this.#workshop.function(this.#value(source) as string, captured);
    if (compiled === this.#workshop.lost) return compiled;
    // A method comes in an object of its own (see syntax/stored.ts).
    const method = typeof compiled === 'function' ? undefined : Object.getOwnPropertyDescriptor(compiled, 'method');
    const made = (method ? (method.value ?? method.get ?? method.set) : compiled) as object;
    return typeof name === 'string' ? Object.defineProperty(made, 'name', { value: name }) : made;
  }

  #fillPlain(target: Globals): void {
    for (const key in target) if (typeof target[key] === 'object') target[key] = this.#value(target[key] as Encoded);
  }

  #fill([id, kind, head, items, properties]: StateRecord): void {
    const target = this.#object(id) as Globals;
    if (target === this.#workshop.lost || typeof target === 'symbol') return;
    if (kind === 'box') target.value = this.#value(items[0]);
    else if (kind === 'seal') Object.preventExtensions(target);
    else if (items.length > 0 && kind !== 'bound')
      this.#addItems(target, (kind === 'more' ? head[0] : kind) as RecordKind, items);

    for (let i = 0; i < properties.length; i += 2) {
      this.#addProperty(target, this.#value(properties[i]) as string, properties[i + 1]!);
    }
    if (OWN_PROTOTYPE.has(kind) || kind === 'prototype') {
      const prototype = this.#value(head[kind === 'prototype' ? 1 : 0]) as object | null;
      if (prototype !== Object.getPrototypeOf(target) && prototype !== undefined)
        Reflect.setPrototypeOf(target, prototype);
    }
  }

  #addItems(target: object, kind: RecordKind, items: Encoded[]): void {
    if (kind === 'buffer') {
      const offset = this.#filled.get(target) ?? 0;
      new Uint8Array(target as ArrayBuffer).set(items as number[], offset);
      this.#filled.set(target, offset + items.length);
      return;
    }
    for (let i = 0; i < items.length; i++) {
      const item = items[i];
      if (kind === 'map') Map.prototype.set.call(target, this.#value(item), this.#value(items[++i]));
      else if (kind === 'set') Set.prototype.add.call(target, this.#value(item));
      else if (Array.isArray(item) && item[0] === 'hole') (target as unknown[]).length++;
      else Array.prototype.push.call(target, this.#value(item));
    }
  }

  #addProperty(target: Globals, key: string, encoded: Encoded): void {
    const special = Array.isArray(encoded) && (encoded[0] === 'data' || encoded[0] === 'accessor');
    const [tag, flags, first, second] = (special ? encoded : ['data', 'wec', encoded]) as [
      string,
      string,
      Encoded,
      Encoded,
    ];
    const callable = (part: Encoded): never =>
      [this.#value(part)].find((value) => typeof value === 'function') as never;
    Reflect.defineProperty(target, key, {
      enumerable: flags.includes('e'),
      configurable: flags.includes('c'),
      ...(tag === 'data'
        ? { value: this.#value(first), writable: flags.includes('w') }
        : { get: callable(first), set: callable(second) }),
    });
  }
}
