// Values on their way from the host into a cell. A structured clone turns a URL into an empty object without a word, so
// a URL goes as its text, wherever it is.
import { pack, type Packed } from '../../sandbox/process/pack.js';
import { replaceDeeply } from '../../sandbox/process/replace.js';

function asText(value: object): string | undefined {
  if (value instanceof URL || value instanceof URLSearchParams) return String(value);
  // Its body is a stream, which cannot be read from here.
  if ((value as Record<symbol, unknown>)[Symbol.toStringTag] === 'Response')
    throw new TypeError('#<Response> could not be cloned.');
  return undefined;
}

/** Throws for what cannot be cloned. */
export function packHostValue(value: unknown): Packed {
  return pack(replaceDeeply(value, asText));
}
