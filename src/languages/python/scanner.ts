import type { Scanner, TextTrigger } from '../language.js';
import { isBuiltIn } from './names.js';

/** Only these characters can complete a call or a statement, or show that no comprehension follows a call. */
const CLOSING = /[)\]},\n]/;
/** The first character of a line can close the blocks above it. An f-string can hold a whole call. */
const LINE_START = /\n[ \t]*\S/;
const QUOTE = /["']/;
/** After a call, the shadow waits to see whether this is the start of a conditional expression. */
const MAY_BE_IF = /\) i?$/;
/** Words that let one mention of a tool make many calls. */
const REPETITION = /\b(for|while|def|lambda|class|map|partial)\b/;

class PythonScanner implements Scanner {
  mentionsTool = false;
  mayCallTwice = false;
  readonly #mention: RegExp;
  /** How far back from new text a mention could start. */
  readonly #lookBehind: number;
  /** The end of the source so far. */
  #recent = '';
  /** A tool has been named in the logical line that is being written. */
  #inCall = false;
  /** Open brackets, roughly: those in strings count too. */
  #depth = 0;
  /** Nothing but indentation has followed the last line break. */
  #atLineStart = false;

  constructor(mention: RegExp, lookBehind: number) {
    this.#mention = mention;
    this.#lookBehind = lookBehind;
  }

  scan(delta: string): TextTrigger | undefined {
    const text = this.#recent + delta;
    const inCall = this.#inCall || text.search(this.#mention) >= 0;
    const wasHeld = MAY_BE_IF.test(this.#recent);
    const startsLine = LINE_START.test(this.#atLineStart ? `\n${delta}` : delta);
    for (const [bracket] of delta.matchAll(/[()[\]{}]/g)) this.#depth += '([{'.includes(bracket) ? 1 : -1;
    const lineBreak = this.#depth <= 0 && delta.includes('\n') ? text.lastIndexOf('\n') : 0;
    this.mentionsTool ||= inCall;
    this.#recent = text.slice(Math.max(lineBreak, text.length - this.#lookBehind, 0));
    this.#inCall = lineBreak > 0 ? this.#recent.search(this.#mention) >= 0 : inCall;
    this.#atLineStart =
      /^[ \t]*$/.test(delta.slice(delta.lastIndexOf('\n') + 1)) && (this.#atLineStart || delta.includes('\n'));

    if (inCall && (wasHeld || CLOSING.test(delta) || QUOTE.test(delta))) return 'call';
    // A function from an earlier cell is best asked for before its arguments have streamed.
    if (!startsLine && !CLOSING.test(delta) && !delta.includes('(')) return undefined;
    return this.mentionsTool || startsLine || lineBreak > 0 ? 'code' : 'inert';
  }

  settle(source: string): void {
    const mentions = source.match(this.#mention) ?? [];
    const aliased =
      mentions.length === 1 &&
      !/^(\[[^\]]*\])?\s*\(/.test(source.slice(source.search(this.#mention) + mentions[0].length));
    this.mentionsTool = mentions.length > 0;
    this.mayCallTwice = mentions.length > 1 || aliased || (mentions.length === 1 && REPETITION.test(source));
  }
}

export function createScanners(toolNames: readonly string[]): () => Scanner {
  const names = toolNames.filter((name) => /^\p{ID_Continue}+$/u.test(name) && !isBuiltIn(name));
  const lookBehind = Math.max(16, ...names.map(({ length }) => length + 1));
  const mention = new RegExp(`(?<!\\w)(?:${['tools(?:\\.\\w*)?', ...names].join('|')})(?!\\w)`, 'g');
  return () => new PythonScanner(mention, lookBehind);
}
