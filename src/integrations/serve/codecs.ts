// The versions of the protocol differ only in how values are written.
import { toJson, toJsonOrText } from '../../common/json.js';
import type { LanguageName } from '../../index.js';
import { fromTagged, toTagged } from './tagged.js';

export interface Codec {
  /** Throws for what cannot cross. */
  encode(value: unknown): unknown;
  /** For a variable that the host asked for, which version 1 prints where it cannot cross. */
  encodeVariable(value: unknown): unknown;
  /** `language` is that of the REPL which the value is for. */
  decode(json: unknown, language: LanguageName | undefined): unknown;
}

const CODECS = new Map<number, Codec>([
  [1, { encode: toJson, encodeVariable: toJsonOrText, decode: (json) => json }],
  [2, { encode: toTagged, encodeVariable: toTagged, decode: fromTagged }],
]);

export function codecFor(version: number): Codec {
  const codec = CODECS.get(version);
  if (codec) return codec;
  throw new TypeError(`This server speaks protocol versions ${[...CODECS.keys()].join(' and ')}, not ${version}`);
}
