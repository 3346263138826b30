// How a copy writes bytes: as base 64 with no padding.

const DIGITS = Uint8Array.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', (digit) =>
  digit.charCodeAt(0),
);
const VALUES = new Uint8Array(128);
DIGITS.forEach((code, value) => (VALUES[code] = value));

/** There must be few enough bytes for their digits to be the arguments of one call. */
export function toBase64(bytes: Uint8Array): string {
  const codes = new Uint8Array(Math.ceil((bytes.length * 4) / 3));
  for (let from = 0, to = 0; from < bytes.length; from += 3) {
    const bits = (bytes[from]! << 16) | ((bytes[from + 1] ?? 0) << 8) | (bytes[from + 2] ?? 0);
    for (let shift = 18; shift >= 0; shift -= 6) codes[to++] = DIGITS[(bits >> shift) & 63]!;
  }
  return Reflect.apply(String.fromCharCode, undefined, codes) as string;
}

export function writeBase64(digits: string, bytes: Uint8Array, offset: number): void {
  for (let i = 0, bits = 0, count = 0; i < digits.length; i++) {
    bits = (bits << 6) | VALUES[digits.charCodeAt(i)]!;
    if ((count += 6) >= 8) bytes[offset++] = bits >> (count -= 8);
  }
}
