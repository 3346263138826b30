/** Words that let one mention of a tool make many calls. */
const REPETITION = /=>|\b(for|while|function|class|map|forEach|flatMap|from)\b|\)\s*\{/;

/** Guesses from a cell's text, cheaply and generously, whether speculation could help. A wrong guess costs only speed. */
export class Reach {
  /** How far back from new text a mention could start. */
  readonly lookBehind: number;
  readonly #mention: RegExp;

  constructor(toolNames: readonly string[]) {
    const names = toolNames
      .filter((name) => /^[\p{ID_Continue}$]+$/u.test(name))
      .map((name) => name.replaceAll('$', '\\$'));
    this.lookBehind = Math.max(16, ...names.map(({ length }) => length + 1));
    this.#mention = new RegExp(
      `(?<![\\w$])(?:tools(?:\\.[\\w$]*)?|${['globalThis', ...names].join('|')})(?![\\w$])`,
      'g',
    );
  }

  mentionsTool(text: string): boolean {
    return text.search(this.#mention) >= 0;
  }

  /** Once a cell is running, its first call gains nothing from being foreseen. */
  mayCallTwice(source: string): boolean {
    const mentions = source.match(this.#mention) ?? [];
    const aliased =
      mentions.length === 1 &&
      !/^(\[[^\]]*\])?\s*\(/.test(source.slice(source.search(this.#mention) + mentions[0].length));
    return mentions.length > 1 || aliased || (mentions.length === 1 && REPETITION.test(source));
  }
}
