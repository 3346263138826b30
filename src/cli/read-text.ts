import { closeSync, openSync, readSync } from 'node:fs';

/** At two bytes to a character, this is half of a REPL's memory. */
const MAX_VARIABLE_CHARS = 250_000_000;
const CHUNK_BYTES = 1 << 20;

/** Gives a file's text in pieces, since a pipe or a device has no size to check beforehand, and may never end. */
function* piecesOf(path: string): Generator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    for (let size; (size = readSync(descriptor, chunk)) > 0;) {
      yield decoder.decode(chunk.subarray(0, size), { stream: true });
    }
    yield decoder.decode();
  } catch (cause) {
    throw new Error(`Cannot read ${path}: ${(cause as Error).message}`, { cause });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * A UTF-8 file's text, the same whether or not it was saved with a byte order mark or CRLF line ends. Reading stops as
 * soon as the text passes `maxChars`, which is the limit of `what`.
 */
export function readText(path: string, maxChars = MAX_VARIABLE_CHARS, what = 'a variable'): string {
  let text = '';
  // A piece may end between the two characters of a CRLF.
  let held = '';
  for (const piece of piecesOf(path)) {
    const plain = (held + piece).replaceAll('\r\n', '\n');
    held = plain.endsWith('\r') ? '\r' : '';
    text += plain.slice(0, plain.length - held.length);
    if (text.length + held.length > maxChars) {
      throw new Error(`${path} is longer than ${what} may be: ${maxChars} characters`);
    }
  }
  return text + held;
}

/**
 * Text from files, models and tools must not steer the terminal. This keeps tabs and line breaks, and spells out
 * every other control character and the marks that reorder text.
 */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}
