import { isUtf8 } from 'node:buffer';
import { DIGIT_BITS, MAX_DEPTH, REFERABLE, TYPE } from './marshal.js';

const ELLIPSIS = Symbol('ellipsis');
const ENCODED_SURROGATE = /(\xed[\xa0-\xbf][\x80-\xbf])/;

/** A value is larger than its reader allows. */
export class TooLargeError extends RangeError {}

function decodeText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const parts = bytes.toString('latin1').split(ENCODED_SURROGATE);
  const surrogate = (part: string): string =>
    String.fromCharCode(0xd000 | ((part.charCodeAt(1) & 0x3f) << 6) | (part.charCodeAt(2) & 0x3f));
  return parts.map((part, index) => (index % 2 ? surrogate(part) : Buffer.from(part, 'latin1').toString())).join('');
}

class Decoder {
  readonly #buffer: Buffer;
  readonly #referable: unknown[] = [];
  #offset = 0;
  /** How much more the value may hold in strings that it repeats, which a clone of it would write out each time. */
  #spareBytes: number;

  constructor(bytes: Uint8Array, maxBytes: number) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#spareBytes = maxBytes;
  }

  read(depth: number): unknown {
    if (depth > 2 * MAX_DEPTH) throw new TypeError('It nests too deeply.');
    const code = this.#buffer.readUInt8(this.#offset++);
    const place = code & REFERABLE ? this.#referable.push(undefined) - 1 : -1;
    const value = this.#value(code & ~REFERABLE, place, depth + 1);
    if (place >= 0) this.#referable[place] = value;
    return value;
  }

  #value(type: number, place: number, depth: number): unknown {
    switch (type) {
      case TYPE.none:
        return null;
      case TYPE.true:
        return true;
      case TYPE.false:
        return false;
      case TYPE.ellipsis:
        return ELLIPSIS;
      case TYPE.int:
        return this.#int();
      case TYPE.long:
        return this.#long();
      case TYPE.float:
        return this.#buffer.readDoubleLE(this.#skip(8));
      case TYPE.bytes:
        return new Uint8Array(this.#take(this.#int()));
      case TYPE.unicode:
      case TYPE.interned:
        return decodeText(this.#take(this.#int()));
      case TYPE.ascii:
      case TYPE.asciiInterned:
        return this.#ascii(this.#int());
      case TYPE.shortAscii:
      case TYPE.shortAsciiInterned:
        return this.#ascii(this.#buffer.readUInt8(this.#offset++));
      case TYPE.smallTuple:
        return this.#list(this.#buffer.readUInt8(this.#offset++), place, depth);
      case TYPE.tuple:
      case TYPE.list:
        return this.#list(this.#int(), place, depth);
      case TYPE.set:
      case TYPE.frozenset:
        return new Set(this.#list(this.#int(), -1, depth) as unknown[]);
      case TYPE.dict:
        return this.#dict(place, depth);
      case TYPE.reference:
        return this.#reference();
      default:
        throw new TypeError('It holds a value that only Python has, such as a complex number.');
    }
  }

  #reference(): unknown {
    const value = this.#referable[this.#int()];
    if (typeof value === 'string') this.#spend(value.length);
    else if (typeof value === 'bigint') this.#spend(value.toString(16).length / 2);
    return value;
  }

  #list(length: number, place: number, depth: number): unknown {
    const items: unknown[] = [];
    if (place >= 0) this.#referable[place] = items;
    while (items.length < length) items.push(this.read(depth));
    if (items[0] === ELLIPSIS && typeof items[1] === 'number' && length === 2) return new Date(items[1]);
    return items;
  }

  /** It is an object if its keys are all strings, and otherwise a Map. */
  #dict(place: number, depth: number): unknown {
    const object: Record<string, unknown> = {};
    const entries: [unknown, unknown][] = [];
    if (place >= 0) this.#referable[place] = object;
    while (this.#buffer[this.#offset] !== TYPE.end) entries.push([this.read(depth), this.read(depth)]);
    this.#offset++;
    if (entries.some(([key]) => typeof key !== 'string')) return new Map(entries);
    for (const [key, value] of entries as [string, unknown][]) {
      if (key !== '__proto__') object[key] = value;
      else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
    }
    return object;
  }

  #long(): number | bigint {
    const size = this.#int();
    const digits = this.#take(2 * Math.abs(size));
    let bits = '0b0';
    for (let at = digits.length - 2; at >= 0; at -= 2)
      bits += digits.readUInt16LE(at).toString(2).padStart(DIGIT_BITS, '0');
    const value = size < 0 ? -BigInt(bits) : BigInt(bits);
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  #ascii(length: number): string {
    this.#spend(length);
    return this.#buffer.toString('latin1', this.#skip(length), this.#offset);
  }

  #int(): number {
    return this.#buffer.readInt32LE(this.#skip(4));
  }

  #take(length: number): Buffer {
    this.#spend(length);
    return this.#buffer.subarray(this.#skip(length), this.#offset);
  }

  #skip(length: number): number {
    if (length < 0 || this.#offset + length > this.#buffer.length) throw new TypeError('It is cut short.');
    return (this.#offset += length) - length;
  }

  #spend(bytes: number): void {
    if ((this.#spareBytes -= bytes) < 0) throw new TooLargeError('It is too large.');
  }
}

/** Reads what `sptc_common.values.encode` wrote. Throws a `TooLargeError` if its texts and bytes pass `maxBytes`. */
export function decodeValue(bytes: Uint8Array, maxBytes = Infinity): unknown {
  return new Decoder(bytes, maxBytes).read(0);
}
