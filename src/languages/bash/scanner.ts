import type { Scanner, TextTrigger } from '../language.js';

/** Only these characters can end a command. */
const CLOSING = /[;|&)`\n]/;
/** Words that let one mention of a tool make many calls. */
const REPETITION = /\b(for|while|until|xargs|find|function|eval|source)\b|\(\s*\)|=(?![$"`])/;

class BashScanner implements Scanner {
  mentionsTool = false;
  mayCallTwice = false;
  readonly #mention: RegExp;
  /** How far back from new text a mention could start. */
  readonly #lookBehind: number;
  /** The end of the source so far. */
  #recent: string | undefined;

  constructor(mention: RegExp, lookBehind: number) {
    this.#mention = mention;
    this.#lookBehind = lookBehind;
  }

  scan(delta: string): TextTrigger | undefined {
    // The first pass fetches the state, and had better do so before there is a call to find.
    const isFirst = this.#recent === undefined;
    const text = (this.#recent ?? '') + delta;
    this.#recent = text.slice(-this.#lookBehind);
    this.mentionsTool ||= text.search(this.#mention) >= 0;
    if (!isFirst && !CLOSING.test(delta)) return undefined;
    return this.mentionsTool || isFirst ? 'call' : 'inert';
  }

  settle(source: string): void {
    const mentions = source.match(this.#mention)?.length ?? 0;
    this.mentionsTool = mentions > 0;
    this.mayCallTwice = mentions > 1 || (mentions === 1 && REPETITION.test(source));
  }
}

export function createScanners(toolNames: readonly string[]): () => Scanner {
  const names = toolNames.map((name) => name.replace(/[^\w-]/g, '\\$&'));
  const lookBehind = Math.max(8, ...toolNames.map(({ length }) => length + 1));
  const mention = new RegExp(`(?<![\\w-])(?:${['tools', ...names].join('|')})(?![\\w-])`, 'g');
  return () => new BashScanner(mention, lookBehind);
}
