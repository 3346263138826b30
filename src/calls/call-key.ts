// The cache key of a call. It loses nothing that a tool could observe in its copy of the arguments: types, key order,
// holes, `-0` and aliasing all count. Strings carry their length, so no text can pass for structure.
//
// A long key is replaced by its digest, piece by piece. V8 hashes a long string by its length alone, so a map of long
// keys would take quadratic time, and the keys would double what the host holds.
import { createHash, type Hash } from 'node:crypto';

const MAX_TEXT_CHARS = 4096;
const MIN_NUMBERS_AS_BYTES = 16;

class KeyWriter {
  readonly #seen = new Map<object, number>();
  #text = '';
  #hash: Hash | undefined;

  finish(): string {
    return this.#hash ? `#${this.#flush().digest('base64')}` : this.#text;
  }

  list(values: Iterable<unknown>): void {
    for (const value of values) {
      this.#value(value);
      this.#text += ',';
      if (this.#text.length > MAX_TEXT_CHARS) this.#flush();
    }
    this.#text += ')';
  }

  #value(value: unknown): void {
    if (typeof value === 'string') this.#string(value);
    else if (typeof value === 'bigint') this.#text += `${value.toString(16)}n`;
    else if (typeof value !== 'object' || value === null) this.#text += Object.is(value, -0) ? '-0' : String(value);
    else if (this.#seen.has(value)) this.#text += `@${this.#seen.get(value)}`;
    else {
      this.#seen.set(value, this.#seen.size);
      if (Array.isArray(value)) this.#array(value);
      else this.#object(value);
    }
  }

  #string(text: string): void {
    // UTF-8, which is what the digest is taken of, cannot hold half of a surrogate pair.
    if (!text.isWellFormed()) return void (this.#text += `'${JSON.stringify(text)}`);
    this.#text += `${text.length}"`;
    if (text.length > MAX_TEXT_CHARS) this.#flush().update(text);
    else this.#text += text;
  }

  #array(array: unknown[]): void {
    const values = Object.values(array);
    let dense = values.length === array.length;
    let numbers = array.length >= MIN_NUMBERS_AS_BYTES;
    for (let index = 0; dense && index < array.length; index++) {
      dense = index in array;
      numbers &&= typeof array[index] === 'number';
    }
    if (!dense) this.#tagged('Sparse', [array.length, ...Object.keys(array), ...values]);
    else if (numbers) this.#bytes('Numbers', new Float64Array(array as number[]));
    else this.#tagged('', values);
  }

  #object(value: object): void {
    if (Object.getPrototypeOf(value) === Object.prototype) {
      this.#tagged('{', Object.keys(value));
      return this.list(Object.values(value));
    }
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (value instanceof Map) this.#tagged(type, [...value.keys(), ...value.values()]);
    else if (value instanceof Set) this.#tagged(type, value);
    else if (value instanceof RegExp) this.#tagged(type, [value.source, value.flags]);
    else if (value instanceof Error) this.#tagged(type, [value.name, value.message, value.cause, value.stack]);
    else if (value instanceof ArrayBuffer) this.#bytes(type, new Uint8Array(value));
    else if (ArrayBuffer.isView(value)) this.#bytes(type, value);
    else if (/^(Date|Number|String|Boolean|BigInt)$/.test(type)) this.#tagged(type, [value.valueOf()]);
    else throw new TypeError(`A ${type} has no key`);
  }

  #tagged(tag: string, values: Iterable<unknown>): void {
    this.#text += `${tag}(`;
    this.list(values);
  }

  #bytes(tag: string, { buffer, byteOffset, byteLength }: ArrayBufferView): void {
    this.#text += `${tag}<${byteLength}>`;
    this.#flush().update(new Uint8Array(buffer, byteOffset, byteLength));
  }

  #flush(): Hash {
    const hash = (this.#hash ??= createHash('sha256')).update(this.#text);
    this.#text = '';
    return hash;
  }
}

/** `args` must be a structured clone. Where there is no key, as for very deep nesting, the call can only run normally. */
export function keyOf(tool: string, args: readonly unknown[]): string | undefined {
  const writer = new KeyWriter();
  try {
    writer.list([tool, ...args]);
  } catch {
    return undefined;
  }
  return writer.finish();
}
