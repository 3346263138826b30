import type { CopyProgress, VariableKind } from '../../../process/state.js';
import type { Builtins } from './builtins.js';
import { Capture, HOLE, LOST, type Shape, type Shapes } from './shapes.js';
import type { Text, Texts } from './texts.js';

const LONG_STRING = 16_384;
const ITEMS_PER_RECORD = 1024;
/** An empty object among many: `[12345,{}]`. */
const MIN_RECORD_CHARS = 10;

/** What the writers of one copy share. */
export interface Ledger {
  shapes: Shapes;
  builtins: Builtins;
  texts: Texts;
  ids: Map<unknown, number>;
  /** The writer of each id. */
  owners: SegmentWriter[];
  /** The one capture that stands for all those of the same variable. */
  canonical(capture: Capture): Capture;
}

/** Writes one variable's segment, a record at a time, so that it can stop anywhere. */
export class SegmentWriter {
  readonly name: string;
  readonly dependencies = new Set<string>();
  done = false;
  readonly #kind: VariableKind;
  readonly #ledger: Ledger;
  readonly #root: string;
  /** An object that looks plain has no shape worked out. */
  readonly #queue: [id: number, target: object, shape: Shape | undefined][] = [];
  readonly #quoted = new Map<string, string>();
  readonly #texts = new Set<Text>();
  readonly #unsent: Text[] = [];
  #next = 0;
  #large: Iterator<string> | undefined;
  #records: string[] = [];
  #partial = false;

  constructor(name: string, kind: VariableKind, value: unknown, ledger: Ledger) {
    this.name = name;
    this.#kind = kind;
    this.#ledger = ledger;
    this.#root = this.#encode(value);
  }

  /** The least that the objects met so far will add. */
  get queuedChars(): number {
    return this.done ? 0 : (this.#queue.length - this.#next) * MIN_RECORD_CHARS;
  }

  /** Does a little more. Returns how many characters that wrote. */
  step(progress: CopyProgress): number {
    const text = this.#unsent.at(-1);
    if (text) return this.#ledger.texts.send(text, progress) || (this.#unsent.pop(), 1);
    const record = (this.#large?.next().value as string | undefined) ?? this.#nextRecord();
    this.done = record === undefined;
    if (record === undefined) return this.#root.length + this.name.length;
    this.#records.push(record);
    return record.length;
  }

  /** Hands over what has been written since the last time. */
  flush(progress: CopyProgress): void {
    progress.pieces.push({
      name: this.name,
      kind: this.#kind,
      root: this.#root,
      chunks: this.#records.length > 0 ? [`[${this.#records.join()}]`] : [],
      dependencies: [...this.dependencies],
      texts: this.done ? Array.from(this.#texts, ({ id }) => id) : [],
      partial: this.#partial,
      done: this.done,
    });
    this.#records = [];
    if (this.done) this.#queue.length = 0;
  }

  #nextRecord(): string | undefined {
    this.#large = undefined;
    const entry = this.#queue[this.#next++];
    if (!entry) return undefined;
    const [id, target, shape] = entry;
    const plain = shape ? undefined : this.#writePlain(id, target);
    if (plain) return plain;
    this.#large = this.#write(id, target, shape ?? this.#ledger.shapes.of(target)!);
    return this.#large.next().value as string;
  }

  /** `undefined` if the object turns out to have anything unusual. */
  #writePlain(id: number, target: object): string | undefined {
    const keys = Reflect.ownKeys(target);
    if (keys.length > ITEMS_PER_RECORD || !Object.isExtensible(target)) return undefined;
    let fields = '';
    for (const key of keys) {
      const { value, writable, enumerable, configurable } = Object.getOwnPropertyDescriptor(target, key)!;
      if (typeof key !== 'string' || !(writable && enumerable && configurable)) return undefined;
      let quoted = this.#quoted.get(key);
      if (quoted === undefined) {
        quoted = `${JSON.stringify(key)}:`;
        if (this.#quoted.size < ITEMS_PER_RECORD) this.#quoted.set(key, quoted);
      }
      fields += (fields ? ',' : '') + quoted + this.#encode(value);
    }
    return `[${id},{${fields}}]`;
  }

  *#write(id: number, target: object, { kind, head, items, keys }: Shape): Iterator<string> {
    let start = `[${id},"${kind}",[${head.map((part) => this.#encode(part)).join()}],`;
    let encoded: string[] = [];
    for (const item of items ?? []) {
      if (encoded.push(this.#encode(item)) < ITEMS_PER_RECORD) continue;
      yield `${start}[${encoded.join()}],[]]`;
      start = `[${id},"more",["${kind}"],`;
      encoded = [];
    }
    start += `[${encoded.join()}],`;
    encoded = [];
    for (const key of keys ?? []) {
      if (encoded.push(`${this.#encode(key)},${this.#property(target, key)}`) < ITEMS_PER_RECORD) continue;
      yield `${start}[${encoded.join()}]]`;
      start = `[${id},"more",["${kind}"],[],`;
      encoded = [];
    }
    yield `${start}[${encoded.join()}]]`;
    if (keys && !Object.isExtensible(target)) yield `[${id},"seal",[],[],[]]`;
  }

  #property(target: object, key: PropertyKey): string {
    const property = Object.getOwnPropertyDescriptor(target, key) ?? { value: undefined };
    const { value, get, set, writable, enumerable, configurable } = property;
    if (writable && enumerable && configurable) return this.#encode(value);
    const flags = `${writable ? 'w' : ''}${enumerable ? 'e' : ''}${configurable ? 'c' : ''}`;
    if ('value' in property) return `["data","${flags}",${this.#encode(value)}]`;
    return `["accessor","${flags}",${this.#encode(get)},${this.#encode(set)}]`;
  }

  #encode(value: unknown): string {
    switch (typeof value) {
      case 'string':
        return value.length < LONG_STRING ? JSON.stringify(value) : this.#text(value);
      case 'number':
        if (Object.is(value, -0)) return '["number","-0"]';
        return Number.isFinite(value) ? `${value}` : `["number","${value}"]`;
      case 'boolean':
        return `${value}`;
      case 'bigint':
        return `["bigint","${value}"]`;
      case 'undefined':
        return '["undefined"]';
      default:
        return value === null ? 'null' : value === HOLE ? '["hole"]' : this.#reference(value as object);
    }
  }

  #text(value: string): string {
    const text = this.#ledger.texts.use(value);
    if (!this.#texts.has(text) && text.sent < value.length) this.#unsent.push(text);
    this.#texts.add(text);
    return `["text",${text.id}]`;
  }

  #reference(given: object | symbol): string {
    const { ids, owners, builtins, shapes } = this.#ledger;
    const path = builtins.pathOf(given);
    if (path) return `["builtin",${JSON.stringify(path).slice(1)}`;
    const target = Capture.is(given) ? this.#ledger.canonical(given) : given;
    const known = ids.get(target);
    if (known !== undefined) {
      if (owners[known] !== this) this.dependencies.add(owners[known]!.name);
      return `[${known}]`;
    }
    if (typeof target === 'object' && shapes.looksPlain(target)) return `[${this.#enqueue(target, undefined)}]`;
    const shape = target === LOST ? undefined : shapes.of(target);
    if (!shape) {
      this.#partial = true;
      return '["lost"]';
    }
    const id = this.#enqueue(target as object, shape);
    if (shape.kind === 'function' || shape.kind === 'prototype') {
      for (const [member, memberShape] of shapes.members(target as object))
        if (!ids.has(member)) this.#enqueue(member, memberShape);
    }
    return `[${id}]`;
  }

  #enqueue(target: object, shape: Shape | undefined): number {
    const id = this.#ledger.owners.push(this) - 1;
    this.#ledger.ids.set(target, id);
    this.#queue.push([id, target, shape]);
    return id;
  }
}
