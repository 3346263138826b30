// Makes objects again from the segments of a copy (see process/state.ts), for a restored REPL and for the shadow.
// Objects are made empty first and filled afterwards, which is how cycles come back.
import { FIELD_KEYS, HOME, PARENT, STRICT } from '../common/marks.js';
import type { Encoded, PlainRecord, RecordKind, Segment, StateRecord } from '../../process/state.js';
import { writeBase64 } from './base64.js';
import type { Globals } from './environment.js';
import { Hatch } from './hatch.js';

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
  /** A pending promise, and the way to settle it. */
  promise(): [promise: object, settle: Settler];
  /** Code as `Services.compile` gives it. */
  compile(source: string, captured: string[]): string;
  /** Runs that code's result. `captured` may include the names in `UNBOXED`, whose boxes are already filled. */
  function(maker: unknown, captured: Map<string, Captured>): object;
}

export type Settler = (state: 'fulfilled' | 'rejected', result: unknown) => void;

type Chunk = (StateRecord | PlainRecord)[];

/** What a function is handed besides the variables that it captured. */
export const UNBOXED = new Set(['this', PARENT, FIELD_KEYS, HOME, STRICT]);

/** Records that add to an object which another record makes. */
const ADDITIONS = new Set<RecordKind>(['more', 'seal', 'bytes', 'private']);

/** A longer run of holes is made in a way that lets V8 keep the array sparse. */
const MAX_DENSE_HOLES = 1024;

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

const NONE: Encoded[] = [];

export class Restorer {
  /** How many objects could not be made again. */
  failures = 0;
  readonly #hatch = new Hatch();
  readonly #settlers = new Map<number, Settler>();
  /** The classes that gave each object private members, base class first. */
  readonly #brands = new Map<number, Encoded[]>();
  readonly #failed = new Set<number>();
  readonly #workshop: Workshop;
  readonly #made: unknown[] = [];
  /** How far each buffer is filled, in version 1 of the format. */
  readonly #filled = new WeakMap<object, number>();
  readonly #records = new Map<number, StateRecord>();

  constructor(workshop: Workshop) {
    this.#workshop = workshop;
  }

  /** The values of these variables. Their dependencies are among them, or were restored earlier. */
  restore(segments: readonly Segment[]): unknown[] {
    const chunks = segments.flatMap(({ chunks }) => chunks).map((chunk) => JSON.parse(chunk) as Chunk);
    for (const chunk of chunks) this.declare(chunk);
    for (const chunk of chunks) this.fill(chunk);
    return segments.map(({ root }) => this.root(root));
  }

  /** The first of two passes over the chunks. It keeps little more than the objects themselves. */
  declare(chunk: Chunk): void {
    for (const record of chunk) {
      const id = record[0];
      if (record.length === 2) this.#made[id] = record[1];
      else if (record[1] === 'private') this.#brands.set(id, [...(this.#brands.get(id) ?? []), record[2][0]!]);
      else if (record[1] === 'bound') this.#records.set(id, record);
      else if (!ADDITIONS.has(record[1])) {
        // Most records need nothing else in order to be made, and the empty object is smaller than the record.
        const head = record[2][0];
        const isBuiltIn = Array.isArray(head) && head[0] === 'builtin' && OWN_PROTOTYPE.has(record[1]);
        if (isBuiltIn && record[2].length === 1) this.#made[id] = this.#make(record);
        else this.#records.set(id, [id, record[1], record[2], NONE, NONE]);
      }
    }
  }

  /** The second pass. */
  fill(chunk: Chunk): void {
    for (const record of chunk) {
      if (record.length === 2) this.#fillPlain(this.#made[record[0]] as Globals);
      else this.#fill(record);
    }
  }

  root(root: string): unknown {
    return this.#value(JSON.parse(root) as Encoded);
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
        if (encoded[1] === 'tools' && encoded.length === 3)
          return (roots['%functions%'] as Globals)[encoded[2]!] ?? lost;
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
      const owners = this.#brands.get(id)?.filter((owner) => (owner as [number])[0] !== id) ?? NONE;
      this.#brands.delete(id);
      let made = this.#make(record);
      for (const owner of owners) made = this.#hatch.brand(made as object, this.#value(owner) as object);
      return (this.#made[id] = made ?? this.#workshop.lost);
    } catch {
      this.#failed.add(id);
      return this.#workshop.lost;
    }
  }

  #make([id, kind, head, items]: StateRecord): unknown {
    const part = <Part>(index: number): Part => this.#value(head[index]) as Part;
    switch (kind) {
      case 'object':
        return {};
      case 'error':
        return head.length > 1 ? Object.assign(new Error(), { stack: part(1) }) : new Error();
      case 'string':
        return head[0];
      case 'bigint':
        return BigInt(`0x${part<string>(0)}`) * (part(1) ? -1n : 1n);
      case 'promise': {
        if (head[0] === 'pending') return undefined;
        const [promise, settle] = this.#workshop.promise();
        this.#settlers.set(id, settle);
        return promise;
      }
      case 'params':
        return part<URL>(0).searchParams;
      case 'method':
        return this.#hatch.method(part(0), part(1), part(2));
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
        return new (ArrayBuffer as Constructor)(part(1), { maxByteLength: part(2) });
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
      const key = pairs[i] as string;
      let value = this.#value(pairs[i + 1]);
      if (key === FIELD_KEYS) value = [...((captured.get(key)?.value as unknown[] | undefined) ?? []), value];
      captured.set(key, UNBOXED.has(key) ? Object.assign(this.#workshop.box(), { value }) : (value as Captured));
    }
    const names = [...captured.keys()].filter((key) => key === STRICT || key === HOME || !UNBOXED.has(key));
    const code = this.#workshop.compile(this.#value(source) as string, names);
    const maker = this.#hatch.evaluate(code, captured.get(HOME)?.value as object | undefined);
    const compiled = this.#workshop.function(maker, captured);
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
    if (this.#failed.size > 0 && this.#failed.delete(id)) this.failures++;
    if (target === this.#workshop.lost || (typeof target !== 'object' && typeof target !== 'function')) return;
    if (kind === 'box') target.value = this.#value(items[0]);
    else if (kind === 'seal' && head[0] === 'frozen') Object.freeze(target);
    else if (kind === 'seal' && head[0] === 'sealed') Object.seal(target);
    else if (kind === 'seal') Object.preventExtensions(target);
    else if (kind === 'bytes') writeBase64(items[0] as string, new Uint8Array(target as never), head[0] as number);
    else if (kind === 'promise') {
      this.#settlers.get(id)!(head[0] as 'fulfilled', this.#value(items[0]));
      this.#settlers.delete(id);
    } else if (kind === 'private')
      this.#hatch.write(
        target,
        this.#value(head[0]) as object,
        items.map((item) => this.#value(item)),
      );
    else if (items.length > 0 && kind !== 'bound')
      this.#addItems(target, (kind === 'more' ? head[0] : kind) as RecordKind, items);

    for (let i = 0; i < properties.length; i += 2) {
      this.#addProperty(target, this.#value(properties[i]) as string, properties[i + 1]!);
    }
    if (OWN_PROTOTYPE.has(kind) || kind === 'prototype' || kind === 'printed') {
      const prototype = this.#value(head[kind === 'prototype' ? 1 : kind === 'printed' ? 2 : 0]) as object | null;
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
      else if (Array.isArray(item) && item[0] === 'hole')
        this.#addHoles(target as unknown[], (item[1] as number | undefined) ?? 1);
      else Array.prototype.push.call(target, this.#value(item));
    }
  }

  #addHoles(array: unknown[], count: number): void {
    if (count <= MAX_DENSE_HOLES) return void (array.length += count);
    const last = array.length + count - 1;
    array[last] = 0;
    Reflect.deleteProperty(array, last);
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
