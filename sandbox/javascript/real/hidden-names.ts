// Variables outlive their cell, so one that has the name of a tool or a global hides it from every later cell.
import type { Failure, ToolShape } from '../../process/protocol.js';

const MAX_NAMED = 5;

export class HiddenNames {
  #tools!: Set<string>;
  readonly #isLexical: (name: string) => boolean;
  readonly #told = new Set<string>();
  #names: string[] = [];

  /** A lexical variable leaves the property of the global object as it was. Any other replaces it. */
  constructor(tools: readonly ToolShape[], isLexical: (name: string) => boolean) {
    this.setTools(tools);
    this.#isLexical = isLexical;
  }

  setTools(tools: readonly ToolShape[]): void {
    this.#tools = new Set(tools.map(({ name }) => name));
  }

  update(names: string[]): void {
    this.#names = names;
  }

  /** Notes on the names that the model has not been told of yet. */
  takeNotes(): string[] {
    const fresh = this.#names.filter((name) => !this.#told.has(name)).slice(0, MAX_NAMED);
    for (const name of fresh) this.#told.add(name);
    return fresh.map((name) => this.#explain(name));
  }

  /** Adds the cause to an error that came of using a hidden name as what it used to be. */
  withHint(failure: Failure, source: string): Failure {
    if (failure.name !== 'TypeError' || failure.toolName) return failure;
    const blamed = /^[\w$]+(?=\S* is not a (function|constructor))/.exec(failure.message)?.[0];
    const line = failure.line ? (source.split('\n')[failure.line - 1] ?? '') : '';
    const suspects = blamed ? [blamed] : (line.match(/(?<![\w$.])[\w$]+(?=\s*[.([])/g) ?? []);
    const name = suspects.find((suspect) => this.#names.includes(suspect));
    if (name === undefined) return failure;
    this.#told.add(name);
    return { ...failure, message: `${failure.message.replace(/\.?$/, '.')} ${this.#explain(name)}` };
  }

  #explain(name: string): string {
    const isTool = this.#tools.has(name);
    const hidden = isTool
      ? 'the tool of that name'
      : name === 'tools'
        ? 'the object that holds the tools'
        : 'the built-in of that name';
    return `The variable \`${name}\` hides ${hidden}, in later cells too. ${this.#remedy(name, isTool)}`;
  }

  #remedy(name: string, isTool: boolean): string {
    const toolsHidden = this.#names.includes('tools');
    if (isTool && !toolsHidden) return `Call the tool as \`tools.${name}\`.`;
    if (isTool && this.#isLexical('tools')) return `Call the tool as \`globalThis.tools.${name}\`.`;
    if (this.#isLexical(name) && name !== 'globalThis') return `Reach it as \`globalThis.${name}\`.`;
    return name === 'tools' ? 'Call each tool by its own name.' : 'The original cannot be reached by name any more.';
  }
}
