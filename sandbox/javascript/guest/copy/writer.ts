import type { CopyProgress, VariableKind } from '../../../process/state.js';
import { toBase64 } from '../base64.js';
import { Holes } from './arrays.js';
import type { Builtins } from './builtins.js';
import type { Probes } from './promises.js';
import { Capture, LOST, type Shape, type Shapes } from './shapes.js';
import type { Text, Texts } from './texts.js';

const LONG_STRING = 16_384;
/** A string this long that comes up again soon is written as a record, which its later uses refer to. */
const SHARED_STRING = 64;
const MAX_RECENT_STRINGS = 4096;
const ITEMS_PER_RECORD = 1024;
/** A record ends once it has brought about this much to write, so that the limits are looked at in time. */
const CHARS_PER_RECORD = 65_536;
const BYTES_PER_RECORD = 12_288;
/** Past this, decimal digits take far longer to work out than hexadecimal ones. */
const HUGE_BIGINT = 1n << 256n;
/** An empty object among many: `[12345,{}]`. */
const MIN_RECORD_CHARS = 10;

/** What the writers of one copy share. */
export interface Ledger {
  shapes: Shapes;
  builtins: Builtins;
  texts: Texts;
  probes: Probes;
  /** No longer string can be read within the memory limit. */
  maxString: number;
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
  /** It can go on only in the next slice, when a promise has answered. */
  waiting = false;
  readonly #kind: VariableKind;
  readonly #ledger: Ledger;
  readonly #root: string;
  /** An object that looks plain has no shape worked out. */
  readonly #queue: [id: number, target: object, shape: Shape | undefined][] = [];
  readonly #quoted = new Map<string, string>();
  readonly #texts = new Set<Text>();
  readonly #unsent: Text[] = [];
  readonly #recent = new Map<string, string | undefined>();
  /** The length of the strings that were written out, or queued, for the present record. */
  #weight = 0;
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
    this.#weight = 0;
    this.waiting = false;
    const record = (this.#large?.next().value as string | undefined) ?? this.#nextRecord();
    this.done = record === undefined;
    if (record === undefined) return this.#root.length + this.name.length;
    if (record) this.#records.push(record);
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
    if (!this.done) return;
    this.#queue.length = 0;
    this.#recent.clear();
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

  get #full(): boolean {
    return this.#weight > CHARS_PER_RECORD;
  }

  /** `undefined` if the object turns out to have anything unusual. */
  #writePlain(id: number, target: object): string | undefined {
    const keys = Reflect.ownKeys(target);
    if (keys.length > ITEMS_PER_RECORD || !Object.isExtensible(target)) return undefined;
    let fields = '';
    for (const key of keys) {
      const { value, writable, enumerable, configurable } = Object.getOwnPropertyDescriptor(target, key)!;
      if (typeof key !== 'string' || !(writable && enumerable && configurable)) return undefined;
      if (key.length >= SHARED_STRING || this.#full) return undefined;
      let quoted = this.#quoted.get(key);
      if (quoted === undefined) {
        quoted = `${JSON.stringify(key)}:`;
        if (this.#quoted.size < ITEMS_PER_RECORD) this.#quoted.set(key, quoted);
      }
      fields += (fields ? ',' : '') + quoted + this.#encode(value);
    }
    return `[${id},{${fields}}]`;
  }

  /** An empty string is no record, but a place to stop. */
  *#write(id: number, target: object, shape: Shape): Iterator<string> {
    const { kind, keys, probe, brandings = [] } = shape;
    let { head, items } = shape;
    if (probe) {
      while ((this.waiting = !this.#ledger.probes.isAnswered(probe))) yield '';
      [head, items] = [[probe.state], [probe.result]];
      this.#partial ||= probe.state === 'pending';
    }
    const heading = kind === 'string' ? JSON.stringify(head[0]) : this.#encodeAll(head);
    let start = `[${id},"${kind}",[${heading}],`;
    let encoded: string[] = [];
    for (const item of items ?? []) {
      // The arguments of a bound function are needed all at once.
      if ((encoded.push(this.#encode(item)) < ITEMS_PER_RECORD && !this.#full) || kind === 'bound') continue;
      if (kind === 'box' || probe || (kind === 'map' && encoded.length % 2 === 1)) continue;
      yield `${start}[${encoded.join()}],[]]`;
      start = `[${id},"more",["${kind}"],`;
      encoded = [];
    }
    start += `[${encoded.join()}],`;
    encoded = [];
    for (const key of keys ?? []) {
      if (encoded.push(`${this.#encode(key)},${this.#property(target, key)}`) < ITEMS_PER_RECORD && !this.#full)
        continue;
      yield `${start}[${encoded.join()}]]`;
      start = `[${id},"more",["${kind}"],[],`;
      encoded = [];
    }
    yield `${start}[${encoded.join()}]]`;
    if (kind === 'buffer') yield* this.#writeBytes(id, new Uint8Array(target as ArrayBuffer));
    for (const [owner, values] of brandings)
      yield `[${id},"private",[${this.#encode(owner)}],[${this.#encodeAll(values)}],[]]`;
    if (keys && !Object.isExtensible(target)) yield `[${id},"seal",["${shape.integrity ?? 'closed'}"],[],[]]`;
  }

  *#writeBytes(id: number, bytes: Uint8Array): Iterable<string> {
    for (let offset = 0; offset < bytes.length; offset += BYTES_PER_RECORD) {
      const block = bytes.subarray(offset, offset + BYTES_PER_RECORD);
      let zeros = 0;
      while (zeros < block.length && block[zeros] === 0) zeros++;
      yield zeros < block.length ? `[${id},"bytes",[${offset + zeros}],["${toBase64(block.subarray(zeros))}"],[]]` : '';
    }
  }

  #encodeAll(values: unknown[]): string {
    return values.map((value) => this.#encode(value)).join();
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
        if (value.length < SHARED_STRING) return JSON.stringify(value);
        return value.length < LONG_STRING ? this.#shared(value) : this.#text(value);
      case 'number':
        if (Object.is(value, -0)) return '["number","-0"]';
        return Number.isFinite(value) ? `${value}` : `["number","${value}"]`;
      case 'boolean':
        return `${value}`;
      case 'bigint':
        return -HUGE_BIGINT < value && value < HUGE_BIGINT ? `["bigint","${value}"]` : this.#huge(value);
      case 'undefined':
        return '["undefined"]';
      default:
        return value === null ? 'null' : Holes.is(value) ? `["hole",${value.count}]` : this.#reference(value as object);
    }
  }

  #shared(value: string): string {
    let reference = this.#recent.get(value);
    if (reference) return reference;
    this.#weight += value.length;
    if (this.#recent.has(value)) {
      reference = `[${this.#ledger.owners.push(this) - 1}]`;
      this.#queue.push([this.#ledger.owners.length - 1, this, { kind: 'string', head: [value] }]);
    } else if (this.#recent.size === MAX_RECENT_STRINGS) this.#recent.clear();
    this.#recent.set(value, reference);
    return reference ?? JSON.stringify(value);
  }

  #huge(value: bigint): string {
    const known = this.#ledger.ids.get(value);
    if (known !== undefined && this.#ledger.owners[known] === this) return `[${known}]`;
    const digits = (value < 0n ? -value : value).toString(16);
    this.#weight += digits.length;
    return `[${this.#enqueue(value as never, { kind: 'bigint', head: [digits, value < 0n] })}]`;
  }

  #text(value: string): string {
    if (value.length > this.#ledger.maxString) return this.#reference(LOST);
    const text = this.#ledger.texts.use(value);
    if (text.sent === 0 && !this.#texts.has(text)) this.#weight += value.length;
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
