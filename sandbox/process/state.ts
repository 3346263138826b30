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
  /** The language of the REPL. Version 1 of the format names none, and is JavaScript. */
  language?: string;
  /** The properties of built-ins and tools that the program had changed, which the copy does not hold. */
  changed?: string[];
  /** What the REPL had yet to say of earlier losses when the snapshot was taken. */
  notes?: string[];
}

/** One slice of a copy. A segment or a text may take several. */
export interface CopyProgress {
  pieces: (Segment & { done: boolean })[];
  textParts: [id: number, part: string][];
  droppedTexts: number[];
  /** Every variable is copied, and no cell has run since the copy began. */
  complete: boolean;
  /** With `complete`: see `SavedState`. */
  changed?: string[];
  /** The copy was given up, and this note says why. */
  abandoned?: string;
}

export interface Slice {
  /** The variables to copy, with all that they depend on. Default: every one. */
  names?: string[];
  maxMs: number;
  maxChars: number;
  /** No cell has run since `begin`, so that a whole copy is a checkpoint. */
  pristine: boolean;
}

export interface SliceResult {
  progress: CopyProgress;
  /** The variables that were asked for are copied. */
  finished: boolean;
  /** The least that the copy will come to. Texts do not count: the next copy will not send them again. */
  chars: number;
  /** How much the slice wrote, with texts. */
  written: number;
  /** It stopped only to hear from a promise, and the next slice may follow at once. */
  waiting: boolean;
  /** The variable at which the copy, with its texts, passed its bound. */
  overflow?: string;
}

export type Encoded =
  | string
  | number
  | boolean
  | null
  | [id: number]
  | [tag: 'undefined' | 'lost']
  /** So many missing elements, or one. */
  | [tag: 'hole', count?: number]
  | [tag: 'number' | 'bigint', digits: string]
  | [tag: 'text', id: number]
  | [tag: 'builtin', ...path: string[]]
  /** A property with unusual attributes: `flags` has `w`, `e` and `c` for writable, enumerable and configurable. */
  | [tag: 'data', flags: string, value: Encoded]
  | [tag: 'accessor', flags: string, get: Encoded, set: Encoded];

/**
 * | Kind | `head` | `items` |
 * |---|---|---|
 * | `object`, `error` | prototype, and an error's stack | |
 * | `array` | prototype | elements |
 * | `map`, `set` | prototype | keys and values; values |
 * | `date`, `regexp`, `buffer` | prototype, then time; source, flags; length, any maximum | in version 1, a buffer's bytes |
 * | `bytes` | an offset in buffer `id`, which is zero elsewhere | base 64 |
 * | `string`, `bigint` | a string that is used often; hexadecimal digits, whether negative | |
 * | `promise` | `fulfilled`, `rejected` or `pending` | result |
 * | `private` | a class that gave record `id` private members | the values of its fields |
 * | `method` (a private one) | its class, its name, an object that has it | |
 * | `params` | the URL whose `searchParams` it is | |
 * | `view` | prototype, constructor name, buffer, offset, length | |
 * | `printed` | constructor, text (a URL), prototype | |
 * | `symbol` | description, whether registered | |
 * | `function` | source, name, then each captured name and its box (but see `UNBOXED` in restorer.ts) | |
 * | `box` (a captured variable) | | value |
 * | `bound` | target, `this` | arguments |
 * | `prototype` | its constructor, its own prototype | |
 * | `member` | the class or prototype that declares it, key, `value`, `get` or `set` | |
 * | `more` | the kind | further items and properties of record `id` |
 * | `seal` | `frozen`, `sealed` or `closed`: record `id` is not extensible | |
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
  | 'bytes'
  | 'string'
  | 'bigint'
  | 'promise'
  | 'private'
  | 'method'
  | 'params'
  | 'more'
  | 'seal';
