// The real transform only inserts text into functions, between two marks. Removing what is marked gives back the
// model's own source, so a function carries its source with it and no table of sources grows from cell to cell.

/** The global through which transformed code reaches the runtime, and the prefix of every name that we make. */
export const RUNTIME = '$sptc';

/** Renames a top-level function declaration, so that calls to it go through the REPL's variable. */
export const HOISTED = `${RUNTIME}_`;

/** Stands for the parent class in the source of a stored class. */
export const PARENT = `${RUNTIME}Parent`;

/** Stands for the object that holds what a stored function captured. */
export const CAPTURED = `${RUNTIME}Captured`;

/** Stands for the list of the keys of a stored class's fields, where those were computed. */
export const FIELD_KEYS = `${RUNTIME}Keys`;

/** How the restorer reaches into a class that has private members. See syntax/privates.ts. */
export const HATCH = `${RUNTIME}Hatch`;

/** Listed among a function's captured names: it is strict because the code around it was. */
export const STRICT = '!';

/** Listed among a function's captured names: it uses the private names of a class around it. */
export const HOME = '#';

/** A variable that is set only while the copier calls a closure to ask what it captured. See real/tag.ts. */
export const ASK = `${RUNTIME}Ask`;

/** The start of a function that can be called without running any of its code: its parameters are plain names. */
export const PLAIN_HEADER =
  /^(?:async\s*)?(?:(?:\([\w$,\s]*\)|[\w$]+)\s*=>(?:\s*\{)?|function\s*[\w$]*\s*\([\w$,\s]*\)\s*\{)/;

export function answersAsk(source: string): boolean {
  const header = PLAIN_HEADER.exec(source)?.[0];
  return header !== undefined && [ASK, `if(${ASK}`].some((start) => source.startsWith(`/*<$*/${start}`, header.length));
}

export function mark(text: string): string {
  return `/*<$*/${text}/*$>*/`;
}

export function unmark(source: string): string {
  // An arrow function's text stops at its last token, which may be inside the marks.
  return source.replace(/\/\*<\$\*\/[^]*?(?:\/\*\$>\*\/|$)|\$sptc_/g, '');
}
