// The copy of a REPL's state, which serves the shadow, checkpoints and snapshots.
//
// Each variable is a segment: JSON text that lists the objects first reached from it. An object that two variables
// share is written once, and the second segment depends on the first. So the shadow can be sent one variable without
// the rest, and aliases still survive. Long strings stand apart as texts, which later copies reuse.

/** `let` and `const` are in the global lexical scope. The others are properties of the global object. */
export type VariableKind = 'let' | 'const' | 'var' | 'global';

export interface Segment {
  name: string;
  kind: VariableKind;
  /** JSON arrays of records. */
  chunks: string[];
  /** The JSON of the variable's own `Encoded` value. */
  root: string;
  /** The variables whose segments hold objects that this one refers to. */
  dependencies: string[];
  texts: number[];
  /** Something in it could not be copied. */
  partial: boolean;
}

export interface SavedState {
  segments: Segment[];
  texts: [id: number, text: string][];
}

/** One slice of a copy. A segment or a text may take several. */
export interface CopyProgress {
  pieces: (Segment & { done: boolean })[];
  textParts: [id: number, part: string][];
  droppedTexts: number[];
  /** Every variable is copied, and no cell has run since the copy began. */
  complete: boolean;
}

export type Encoded =
  | string
  | number
  | boolean
  | null
  | [id: number]
  | [tag: 'undefined' | 'hole' | 'lost']
  | [tag: 'number' | 'bigint', digits: string]
  | [tag: 'text', id: number]
  | [tag: 'builtin', ...path: string[]]
  /** A property with unusual attributes: `flags` has `w`, `e` and `c` for writable, enumerable and configurable. */
  | [tag: 'data', flags: string, value: Encoded]
  | [tag: 'accessor', flags: string, get: Encoded, set: Encoded];

/**
 * | Kind | `head` | `items` |
 * |---|---|---|
 * | `object`, `error` | prototype | |
 * | `array` | prototype | elements |
 * | `map`, `set` | prototype | keys and values; values |
 * | `date`, `regexp`, `buffer` | prototype, then time; source, flags; length | bytes, for a buffer |
 * | `view` | prototype, constructor name, buffer, offset, length | |
 * | `printed` | constructor, text (a URL) | |
 * | `symbol` | description, whether registered | |
 * | `function` | source, name, then each captured name and its box (`this` and a parent class are unboxed) | |
 * | `box` (a captured variable) | | value |
 * | `bound` | target, `this` | arguments |
 * | `prototype` | its constructor, its own prototype | |
 * | `member` | the class or prototype that declares it, key, `value`, `get` or `set` | |
 * | `more` | the kind | further items and properties of record `id` |
 * | `seal` | | record `id` is not extensible |
 */
export type StateRecord = [id: number, kind: RecordKind, head: Encoded[], items: Encoded[], properties: Encoded[]];

/** Most objects are plain data. Parsing such a record makes the object, in which only the encoded values are left to do. */
export type PlainRecord = [id: number, object: Record<string, Encoded>];

export type RecordKind =
  | 'object'
  | 'error'
  | 'array'
  | 'map'
  | 'set'
  | 'date'
  | 'regexp'
  | 'buffer'
  | 'view'
  | 'printed'
  | 'symbol'
  | 'function'
  | 'box'
  | 'bound'
  | 'prototype'
  | 'member'
  | 'more'
  | 'seal';
