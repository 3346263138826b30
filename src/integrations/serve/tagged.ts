// The values of protocol 2. JSON holds most of them as they are. Each of the rest is an object whose only key is a tag:
//
//   new Map([[1, 2n ** 64n]])   <->   { "$map": [[1, { "$int": "0x10000000000000000" }]] }
//
// An object of the user's that looks like one of these is itself tagged, so no data can pass for a tag. A value that
// would not arrive whole is refused.
import type { LanguageName } from '../../index.js';
import { MAX_MESSAGE_BYTES } from './params.js';

const MAX_DEPTH = 200;
const TAGS = new Set(['$bytes', '$int', '$float', '$date', '$map', '$set', '$object']);
const INTEGER = /^-?(\d+|0x[\da-f]+)$/i;
const FLOAT = /^(NaN|-?(Infinity|\d+(\.\d+)?([eE][+-]?\d+)?))$/;

const tooDeep = (): Error => new RangeError(`A value may nest only ${MAX_DEPTH} deep`);
const looksTagged = (keys: readonly string[]): boolean => keys.length === 1 && TAGS.has(keys[0]!);
/** Whether a reader of its JSON would take it for an exact integer, which it is not. */
const isInexact = (value: number): boolean => Number.isInteger(value) && !Number.isSafeInteger(value);

class Encoder {
  /** A part that is held many times is encoded once, but counts each time, since JSON will repeat it. */
  readonly #seen = new Map<object, { json: unknown; size: number; depth: number }>();
  /** No more than the length of the JSON so far. */
  #size = 0;

  value(value: unknown, depth: number): unknown {
    this.#count(typeof value === 'string' ? value.length + 2 : value === undefined ? 'null'.length : 1);
    if (typeof value === 'number' && Number.isFinite(value) && !isInexact(value) && !Object.is(value, -0)) return value;
    if (typeof value === 'number' || value instanceof Number) {
      return { $float: Object.is(Number(value), -0) ? '-0' : String(value) };
    }
    if (typeof value === 'bigint') {
      const $int = value < 0n ? `-0x${(-value).toString(16)}` : `0x${value.toString(16)}`;
      this.#count($int.length);
      return { $int };
    }
    if (value === undefined || value === null) return null;
    if (typeof value !== 'object') return value;
    if (depth >= MAX_DEPTH) throw tooDeep();
    const known = this.#seen.get(value);
    if (known && known.depth >= depth) {
      this.#count(known.size);
      return known.json;
    }
    if (known && known.json === undefined) throw new TypeError('A value that holds itself cannot go to the host');
    const before = this.#size;
    this.#seen.set(value, { json: undefined, size: 0, depth });
    const json = this.#object(value, depth + 1);
    this.#seen.set(value, { json, size: this.#size - before, depth });
    return json;
  }

  #object(value: object, depth: number): unknown {
    const inner = (part: unknown): unknown => this.value(part, depth);
    if (Array.isArray(value)) {
      // This comes first because a sparse array may be far longer than the memory that it takes.
      this.#count(value.length);
      return Array.from(value, inner);
    }
    if (value instanceof ArrayBuffer) return this.#object(new Uint8Array(value), depth);
    if (value instanceof Uint8Array) {
      this.#count((value.length * 4) / 3);
      return { $bytes: Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64') };
    }
    if (value instanceof Date) return { $date: value.toISOString() };
    if (value instanceof Map) return { $map: Array.from(value, (pair) => pair.map(inner)) };
    if (value instanceof Set) return { $set: Array.from(value, inner) };
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (type !== 'Object') throw new TypeError(`A value of type ${type} cannot go to the host. Convert it first.`);
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    const pairs = fields.map(([key, field]) => [inner(key) as string, inner(field)] as const);
    return looksTagged(pairs.map(([key]) => key)) ? { $object: pairs } : Object.fromEntries(pairs);
  }

  #count(size: number): void {
    this.#size += size;
    if (this.#size > MAX_MESSAGE_BYTES) throw new RangeError(`A value is limited to ${MAX_MESSAGE_BYTES} bytes`);
  }
}

export function toTagged(value: unknown): unknown {
  return new Encoder().value(value, 0);
}

function isPair(entry: unknown): entry is [unknown, unknown] {
  return Array.isArray(entry) && entry.length === 2;
}

/** Reads one value. Each `undefined` here means that the tag does not fit its body. */
class Decoder {
  /** Whether the cell tells 2.0 from 2, and keeps a key such as "10" in its place. A JavaScript cell does neither. */
  constructor(private readonly exact: boolean) {}

  value(json: unknown, depth: number): unknown {
    if (typeof json === 'number' && (isInexact(json) || !Number.isFinite(json))) {
      throw new RangeError(`A number near ${json} may have been rounded. Send it as $int or $float.`);
    }
    if (typeof json !== 'object' || json === null) return json;
    const inner = (part: unknown): unknown => {
      if (depth >= MAX_DEPTH) throw tooDeep();
      return this.value(part, depth + 1);
    };
    if (Array.isArray(json)) return json.map(inner);
    const fields = Object.entries(json);
    if (!looksTagged(Object.keys(json))) return Object.fromEntries(fields.map(([key, part]) => [key, inner(part)]));
    const [tag, body] = fields[0]!;
    const value = typeof body === 'string' ? this.#text(tag, body) : this.#list(tag, body, inner);
    if (value === undefined) throw new TypeError(`A ${tag} value is malformed`);
    return value;
  }

  #text(tag: string, text: string): unknown {
    if (tag === '$int' && INTEGER.test(text)) return text.startsWith('-') ? -BigInt(text.slice(1)) : BigInt(text);
    if (tag === '$float' && FLOAT.test(text)) return this.exact ? Object(Number(text)) : Number(text);
    if (tag === '$date') return new Date(text).toJSON() === text ? new Date(text) : undefined;
    if (tag !== '$bytes') return undefined;
    const bytes = Buffer.from(text, 'base64');
    // Node skips whatever is not base64 without a word.
    return bytes.toString('base64') === text ? new Uint8Array(bytes) : undefined;
  }

  #list(tag: string, list: unknown, inner: (part: unknown) => unknown): unknown {
    if (!Array.isArray(list)) return undefined;
    if (tag === '$set') return new Set(list.map(inner));
    if (!list.every(isPair)) return undefined;
    const pairs = list.map(([key, part]) => [inner(key), inner(part)] as const);
    if (tag === '$map') return new Map(pairs);
    if (tag !== '$object' || pairs.some(([key]) => typeof key !== 'string')) return undefined;
    return this.exact ? new Map(pairs) : Object.fromEntries(pairs);
  }
}

export function fromTagged(json: unknown, language: LanguageName = 'javascript'): unknown {
  return new Decoder(language !== 'javascript').value(json, 0);
}
