// Values cross between a process and Python in the format of Python's `marshal`, so that C does Python's side. It keeps
// bytes, large integers, lone surrogates, aliases and cycles. It is only ever a wire format: nothing stores it.

export const TYPE = {
  end: 0x30, // 0
  none: 0x4e, // N
  false: 0x46, // F
  true: 0x54, // T
  ellipsis: 0x2e, // .
  int: 0x69, // i
  long: 0x6c, // l
  float: 0x67, // g
  bytes: 0x73, // s
  unicode: 0x75, // u
  interned: 0x74, // t
  ascii: 0x61, // a
  asciiInterned: 0x41, // A
  shortAscii: 0x7a, // z
  shortAsciiInterned: 0x5a, // Z
  tuple: 0x28, // (
  smallTuple: 0x29, // )
  list: 0x5b, // [
  dict: 0x7b, // {
  set: 0x3c, // <
  frozenset: 0x3e, // >
  reference: 0x72, // r
} as const;

/** Set on a type whose object may be referred to later, by its place among such objects. */
export const REFERABLE = 0x80;
/** A long integer is a list of digits of this many bits. */
export const DIGIT_BITS = 15;
/** Python refuses more. */
export const MAX_DEPTH = 1000;

/** The last byte of an encoding. `dated` says that it holds dates, each as the tuple `(..., milliseconds)`. */
export const ENDING = { plain: 0, dated: 1 } as const;
