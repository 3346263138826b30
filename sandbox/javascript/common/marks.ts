// The real transform only inserts text into functions, between two marks. Removing what is marked gives back the
// model's own source, so a function carries its source with it and no table of sources grows from cell to cell.

/** The global through which transformed code reaches the runtime, and the prefix of every name that we make. */
export const RUNTIME = '$sptc';

/** Renames a top-level function declaration, so that calls to it go through the REPL's variable. */
export const HOISTED = `${RUNTIME}_`;

/** Stands for the parent class in the source of a stored class. */
export const PARENT = `${RUNTIME}Parent`;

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
