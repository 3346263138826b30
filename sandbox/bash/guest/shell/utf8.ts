// Text codecs that do not leave the isolate. Every pipe goes through them, and nearly all of its text is ASCII.

const CHUNK = 8192;
const BEYOND_ASCII = /[^\0-\x7f]/;
/** One character in UTF-8, where each character of the text is a byte. */
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/** One character for each byte. */
export function toLatin1(bytes: Uint8Array): string {
  const parts: string[] = [];
  for (let start = 0; start < bytes.length; start += CHUNK)
    parts.push(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK)) as string);
  return parts.join('');
}

export function fromLatin1(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

function decode(bytes: string): string | undefined {
  try {
    return decodeURIComponent(escape(bytes));
  } catch {
    return undefined;
  }
}

export class TextEncoder {
  encode(text: string): Uint8Array {
    return fromLatin1(BEYOND_ASCII.test(text) ? unescape(encodeURIComponent(text.toWellFormed())) : text);
  }
}

export class TextDecoder {
  readonly #fatal: boolean;

  constructor(_label?: string, options?: { fatal?: boolean }) {
    this.#fatal = options?.fatal ?? false;
  }

  decode(input: Uint8Array): string {
    const bytes = toLatin1(input);
    const text = BEYOND_ASCII.test(bytes) ? decode(bytes) : bytes;
    if (text !== undefined) return text;
    if (this.#fatal) throw new TypeError('The bytes are not UTF-8.');
    return bytes.replace(SEQUENCE, (sequence) => decode(sequence) ?? '\ufffd');
  }
}
