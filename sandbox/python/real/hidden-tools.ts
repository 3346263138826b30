// Variables outlive their cell, so one that has the name of a tool hides it from every later cell.
import type { Failure } from '../../process/protocol.js';

const MAX_NAMED = 5;

export class HiddenTools {
  #names: string[] = [];
  #told = new Set<string>();

  update(names: string[]): void {
    this.#names = names;
    this.#told = new Set(names.filter((name) => this.#told.has(name)));
  }

  /** Notes on the names that the model has not been told of, and on any that the failing line called. */
  takeNotes(failure: Failure | undefined): string[] {
    const line = failure?.name === 'TypeError' ? (failure.traceback?.split('\n').at(-1) ?? '') : '';
    const called: string[] = line.match(/(?<![\w.])\w+(?=\()/g) ?? [];
    const named = this.#names.filter((name) => !this.#told.has(name) || called.includes(name)).slice(0, MAX_NAMED);
    for (const name of named) this.#told.add(name);
    return named.map((name) => {
      const hidden = name === 'tools' ? 'the object that holds the tools' : 'the tool of that name';
      const other = this.#names.includes('tools') ? '' : `Call the tool as \`tools.${name}\`. `;
      return `The variable \`${name}\` hides ${hidden}, in later cells too. ${other}\`del ${name}\` removes the variable.`;
    });
  }
}
