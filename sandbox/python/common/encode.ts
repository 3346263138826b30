import { DIGIT_BITS, ENDING, MAX_DEPTH, REFERABLE, TYPE } from './marshal.js';

const LONE_SURROGATE = /(\p{Surrogate})/u;
const BINARY_DIGITS = new RegExp(`.{${DIGIT_BITS}}`, 'g');

class Encoder {
  #buffer = Buffer.allocUnsafeSlow(256);
  #length = 0;
  #dated = false;
  readonly #places = new Map<object, number>();

  finish(): Uint8Array {
    this.#byte(this.#dated ? ENDING.dated : ENDING.plain);
    // An isolate is given the whole buffer behind a view.
    return new Uint8Array(this.#buffer.buffer.slice(0, this.#length));
  }

  /** A key of a dict, or a member of a set, is `hashed`, and then an array becomes a tuple, and a set is frozen. */
  write(value: unknown, depth: number, hashed = false): void {
    if (typeof value === 'string') this.#text(value);
    else if (typeof value === 'number') this.#number(value);
    else if (typeof value === 'boolean') this.#byte(value ? TYPE.true : TYPE.false);
    else if (typeof value === 'bigint') this.#long(value);
    else if (value === null || value === undefined) this.#byte(TYPE.none);
    else if (depth > MAX_DEPTH) throw new TypeError(`It nests more than ${MAX_DEPTH} deep.`);
    else if (hashed && Array.isArray(value)) this.#items(TYPE.tuple, value, depth, true);
    else if (hashed && value instanceof Set) this.#items(TYPE.frozenset, [...value], depth, true);
    else if (!hashed && this.#places.has(value)) this.#header(TYPE.reference, this.#places.get(value)!);
    else if (!this.#leaf(value)) this.#container(value, depth, hashed);
  }

  #leaf(value: object): boolean {
    if (value instanceof Uint8Array) this.#bytes(value);
    else if (value instanceof ArrayBuffer) this.#bytes(new Uint8Array(value));
    else if (value instanceof DataView) this.#bytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    // A boxed number is how a host says that 2.0 is a float.
    else if (value instanceof Number) this.#float(value.valueOf());
    else if (value instanceof String || value instanceof Boolean || value instanceof BigInt)
      this.write(value.valueOf(), 0);
    else if (value instanceof Date && !Number.isNaN(value.getTime())) {
      this.#dated = true;
      this.#header(TYPE.tuple, 2);
      this.#byte(TYPE.ellipsis);
      this.#number(value.getTime());
    } else return false;
    return true;
  }

  #container(value: object, depth: number, hashed: boolean): void {
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (hashed) throw new TypeError(`Python cannot have a JavaScript ${kind} as a key, or in a set.`);
    this.#places.set(value, this.#places.size);
    if (Array.isArray(value) || ArrayBuffer.isView(value))
      this.#items(TYPE.list | REFERABLE, value as unknown[], depth);
    else if (value instanceof Set) this.#items(TYPE.set | REFERABLE, [...value], depth, true);
    else if (value instanceof Map) this.#dict(value, depth);
    else if (value instanceof Error) this.#dict(Object.entries({ name: value.name, message: value.message }), depth);
    else if (kind === 'Object') this.#dict(Object.entries(value), depth);
    else
      throw new TypeError(`Python has no value for ${kind === 'Date' ? 'an invalid Date' : `a JavaScript ${kind}`}.`);
  }

  #items(type: number, items: unknown[], depth: number, hashed = false): void {
    this.#header(type, items.length);
    for (const item of items) this.write(item, depth + 1, hashed);
  }

  #dict(entries: Iterable<[unknown, unknown]>, depth: number): void {
    this.#byte(TYPE.dict | REFERABLE);
    for (const [key, item] of entries) {
      this.write(key, depth + 1, true);
      this.write(item, depth + 1);
    }
    this.#byte(TYPE.end);
  }

  #number(value: number): void {
    if (!Number.isSafeInteger(value) || Object.is(value, -0)) this.#float(value);
    else if (value === (value | 0)) this.#header(TYPE.int, value);
    else this.#long(BigInt(value));
  }

  #float(value: number): void {
    this.#byte(TYPE.float);
    this.#length = this.#room(8).writeDoubleLE(value, this.#length);
  }

  #long(value: bigint): void {
    const bits = value === 0n ? '' : (value < 0n ? -value : value).toString(2);
    const digits = bits.padStart(Math.ceil(bits.length / DIGIT_BITS) * DIGIT_BITS, '0').match(BINARY_DIGITS) ?? [];
    this.#header(TYPE.long, value < 0n ? -digits.length : digits.length);
    for (const digit of digits.reverse()) this.#length = this.#room(2).writeUInt16LE(parseInt(digit, 2), this.#length);
  }

  #text(text: string): void {
    const size = Buffer.byteLength(text);
    this.#header(size === text.length ? TYPE.ascii : TYPE.unicode, size);
    const buffer = this.#room(size);
    if (text.isWellFormed()) return void (this.#length += buffer.write(text, this.#length));
    // Node would write a replacement character for a lone surrogate, in the same three bytes.
    for (const [index, part] of text.split(LONE_SURROGATE).entries()) {
      const unit = part.charCodeAt(0);
      if (index % 2 === 0) this.#length += buffer.write(part, this.#length);
      else for (const byte of [0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)]) this.#byte(byte);
    }
  }

  #bytes(bytes: Uint8Array): void {
    this.#header(TYPE.bytes, bytes.length);
    this.#room(bytes.length).set(bytes, this.#length);
    this.#length += bytes.length;
  }

  #header(type: number, number: number): void {
    this.#byte(type);
    this.#length = this.#room(4).writeInt32LE(number, this.#length);
  }

  #byte(byte: number): void {
    this.#room(1)[this.#length++] = byte;
  }

  #room(bytes: number): Buffer {
    if (this.#length + bytes > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(2 * this.#buffer.length, this.#length + bytes + 256));
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }
    return this.#buffer;
  }
}

/** The bytes that `sptc_common.values.decode` reads. Throws a `TypeError` for what Python has no value for. */
export function encodeValue(value: unknown): Uint8Array {
  const encoder = new Encoder();
  encoder.write(value, 0);
  return encoder.finish();
}
