import type { Scanner, TextTrigger } from '../language.js';

/** Only these characters can complete a call or a statement. */
const CLOSING = /[)\]};`\n]/;
/** Words that let one mention of a tool make many calls. */
const REPETITION = /=>|\b(for|while|function|class|map|forEach|flatMap|from)\b|\)\s*\{/;

class JavaScriptScanner implements Scanner {
  mentionsTool = false;
  mayCallTwice = false;
  readonly #mention: RegExp;
  /** How far back from new text a mention could start. */
  readonly #lookBehind: number;
  /** The end of the source so far. */
  #recent = '';
  /** A tool has been named since the last semicolon. */
  #inCall = false;
  /** Open brackets, roughly: those in strings count too. */
  #depth = 0;

  constructor(mention: RegExp, lookBehind: number) {
    this.#mention = mention;
    this.#lookBehind = lookBehind;
  }

  scan(delta: string, wholeStatements: boolean): TextTrigger | undefined {
    const text = this.#recent + delta;
    const inCall = this.#inCall || text.search(this.#mention) >= 0;
    this.mentionsTool ||= inCall;
    this.#recent = text.slice(Math.max(text.lastIndexOf(';'), text.length - this.#lookBehind, 0));
    this.#inCall = delta.includes(';') ? this.#recent.search(this.#mention) >= 0 : inCall;
    for (const [bracket] of delta.matchAll(/[()[\]{}]/g)) this.#depth += '([{'.includes(bracket) ? 1 : -1;

    // Without semicolons, it is the first word of a statement that closes the one before.
    if (!CLOSING.test(delta) && !wholeStatements) return undefined;
    const closesStatement = this.#depth <= 0 && /[;}\n]/.test(delta);
    return inCall ? 'call' : this.mentionsTool || closesStatement ? 'code' : 'inert';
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
  const names = toolNames
    .filter((name) => /^[\p{ID_Continue}$]+$/u.test(name))
    .map((name) => name.replaceAll('$', '\\$'));
  const lookBehind = Math.max(16, ...names.map(({ length }) => length + 1));
  const mention = new RegExp(
    `(?<![\\w$])(?:tools(?:\\.[\\w$]*)?|${['globalThis', ...names].join('|')})(?![\\w$])`,
    'g',
  );
  return () => new JavaScriptScanner(mention, lookBehind);
}
