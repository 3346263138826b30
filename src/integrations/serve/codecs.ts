// The versions of the protocol differ only in how values are written.
import { inspect } from 'node:util';
import { toJson, toJsonOrText } from '../../common/json.js';
import type { LanguageName } from '../../index.js';
import { fromTagged, toTagged } from './tagged.js';

export interface Codec {
  /** For a call's arguments. Throws for what cannot cross. */
  encode(value: unknown): unknown;
  /** For a variable that the host asked for. */
  encodeVariable(value: unknown): unknown;
  /** For a cell's value, and events. What cannot cross becomes its printed form. */
  encodeOrPrint(value: unknown): unknown;
  /** `language` is that of the REPL which the value is for. */
  decode(json: unknown, language: LanguageName | undefined): unknown;
}

function toTaggedOrText(value: unknown): unknown {
  try {
    return toTagged(value);
  } catch {
    return inspect(value, { depth: 6 });
  }
}

const CODECS = new Map<number, Codec>([
  [1, { encode: toJson, encodeVariable: toJsonOrText, encodeOrPrint: toJsonOrText, decode: (json) => json }],
  [2, { encode: toTagged, encodeVariable: toTagged, encodeOrPrint: toTaggedOrText, decode: fromTagged }],
]);

export function codecFor(version: number): Codec {
  const codec = CODECS.get(version);
  if (codec) return codec;
  throw new TypeError(`This server speaks protocol versions ${[...CODECS.keys()].join(' and ')}, not ${version}`);
}
