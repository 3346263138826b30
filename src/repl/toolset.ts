import type { ToolShape } from '../../sandbox/process/protocol.js';
import type { Language } from '../languages/language.js';
import type { ReplOptions, Tool } from '../types.js';
import { createSearchTool, SEARCH_TOOL } from './tool-search.js';

export type ToolChanges = Readonly<Record<string, Tool | null>>;
type Tools = Readonly<Record<string, Tool>>;

/** A REPL's tools at one time, as the host, the cells and the model each see them. */
export class Toolset {
  /** Those that the host has given. */
  readonly given: Tools;
  /** Those that a cell can call, which may include the search. */
  readonly callable: Tools;
  /** Those that the model is told of. */
  readonly declared: Tools;
  readonly shapes: ToolShape[];
  readonly #language: Language;
  readonly #search: ReplOptions['toolSearch'];

  constructor(language: Language, tools: Tools = {}, search?: ReplOptions['toolSearch']) {
    this.#language = language;
    this.#search = search;
    this.given = this.callable = this.declared = Object.freeze({ ...tools });
    if (search) {
      if (Object.hasOwn(tools, SEARCH_TOOL))
        throw new TypeError(`No tool can be named ${SEARCH_TOOL} in a REPL with toolSearch, which adds one.`);
      const own = { [SEARCH_TOOL]: createSearchTool(this.given, language) };
      const names = new Set(search === true ? [] : search.declare);
      this.callable = { ...own, ...tools };
      this.declared = { ...own, ...Object.fromEntries(Object.entries(tools).filter(([name]) => names.has(name))) };
    }
    this.shapes = Object.entries(this.callable).map(([name, tool]) => {
      const { blocking = language.blocking, deterministic = false, effect, effectOf } = tool;
      const effects = { write: effect === 'write', ...(effectOf && { varies: true }) };
      return { name, blocking, deterministic, ...effects, ...language.parametersOf?.(tool) };
    });
  }

  /** Whether a call to any of them could run early. */
  get mayLaunch(): boolean {
    return this.shapes.some(({ write, varies }) => !write || varies);
  }

  with(changes: ToolChanges): Toolset {
    const kept = Object.entries({ ...this.given, ...changes }).filter(([, tool]) => tool !== null);
    return new Toolset(this.#language, Object.fromEntries(kept) as Tools, this.#search);
  }
}
