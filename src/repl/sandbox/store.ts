import type { CopyProgress, SavedState, Segment, VariableKind } from '../../../sandbox/process/state.js';
import type { Language } from '../../languages/language.js';

const MAX_NAMES_IN_NOTE = 50;

const EMPTY: SavedState = { segments: [], texts: [] };

/** The length of a state's copy. */
export function charsOf({ segments, texts }: SavedState): number {
  const parts = [...segments.flatMap(({ chunks }) => chunks), ...texts.map(([, text]) => text)];
  return parts.reduce((sum, { length }) => sum + length, 0);
}

function list(names: readonly (string | number)[]): string {
  const more = names.length - MAX_NAMES_IN_NOTE;
  return names.slice(0, MAX_NAMES_IN_NOTE).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What the host holds of a REPL's state: the copy in progress, which feeds the shadow, and the last checkpoint. */
export class StateStore {
  variables: [name: string, kind: VariableKind][] = [];
  checkpoint: SavedState | undefined;
  /** How often the state has changed since `checkpoint`. */
  changes = 0;
  texts = new Map<number, string>();
  #segments = new Map<string, Segment & { done: boolean }>();
  /** The cells that have run since the checkpoint. */
  #unsaved: number[] = [];
  /** The last checkpoint that was too small to fail a restore, and the cells between it and `checkpoint`. */
  #fallback: { state: SavedState; cells: number[] } = { state: EMPTY, cells: [] };
  /** The texts are numbered as an earlier isolate numbered them. */
  #inherited = false;
  /** The variables that a restore may have changed, and of which neither the model nor the host has heard. */
  readonly doubtful = new Set<string>();
  /** A copy up to this length can be taken to fit in a new isolate. */
  safeChars = 0;
  readonly #words: Language['words'];

  constructor(words: Language['words'] = { unsaved: 'a generator', nothing: 'missing' }) {
    this.#words = words;
  }

  /** Whether `checkpoint` is the state as it is now. */
  get current(): boolean {
    return this.changes === 0;
  }

  /** The state has changed, by `cell` or by the host. */
  restart(variables: [string, VariableKind][], cell?: number): void {
    if (this.#inherited) this.texts = new Map();
    this.#inherited = false;
    this.variables = variables;
    this.changes++;
    this.#segments = new Map();
    if (cell !== undefined) this.#unsaved.push(cell);
  }

  add({ pieces, textParts, droppedTexts, complete, changed, abandoned }: CopyProgress): void {
    if (abandoned) this.#segments = new Map();
    for (const [id, part] of textParts) this.texts.set(id, (this.texts.get(id) ?? '') + part);
    for (const id of droppedTexts) this.texts.delete(id);
    for (const piece of pieces) {
      const chunks = this.#segments.get(piece.name)?.chunks ?? [];
      chunks.push(...piece.chunks);
      this.#segments.set(piece.name, { ...piece, chunks });
    }
    if (!complete) return;
    this.checkpoint = { segments: [...this.#segments.values()], texts: [...this.texts], changed };
    if (charsOf(this.checkpoint) <= this.safeChars) this.#fallback = { state: this.checkpoint, cells: [] };
    else for (const cell of this.#unsaved) this.#fallback.cells.push(cell);
    this.changes = 0;
    this.#unsaved = [];
  }

  /** A variable's segment and all that it depends on, or `undefined` while any of them is missing. */
  closure(name: string): Segment[] | undefined {
    const names = new Set([name]);
    const segments: Segment[] = [];
    for (const next of names) {
      const segment = this.#segments.get(next);
      if (!segment?.done) return undefined;
      segments.push(segment);
      for (const dependency of segment.dependencies) names.add(dependency);
    }
    return segments;
  }

  /** Gives up a checkpoint that cannot be restored, for an older one or for none. Returns notes on what that loses. */
  fallBack(): string[] {
    const { state, cells } = this.#fallback;
    const older = state === this.checkpoint ? EMPTY : state;
    this.#fallback = { state: older, cells: [] };
    this.#unsaved = cells;
    for (const [name] of this.variables) this.doubtful.add(name);
    const start = older.segments.length > 0 ? 'from an older one' : 'with no variables';
    return [`The last checkpoint could not be restored, so the REPL goes on ${start}.`, ...this.revert(older)];
  }

  /** Returns notes on variables that a restore could not make whole. */
  damage(names: readonly string[]): string[] {
    for (const name of names) this.doubtful.add(name);
    if (names.length === 0) return [];
    return [`Part of these variables could not be restored, and is now ${this.#words.nothing}: ${list(names)}.`];
  }

  /** Makes `state` the state, as the host has asked. Returns notes on what it does not hold. */
  replace(state: SavedState): string[] {
    this.variables = [];
    this.#unsaved = [];
    this.#fallback = { state: EMPTY, cells: [] };
    return this.revert(state);
  }

  /** Makes `state` the state. Returns notes on what that loses. */
  revert(state: SavedState = this.checkpoint ?? EMPTY): string[] {
    const saved = new Set(state.segments.map(({ name }) => name));
    const gone = this.variables.map(([name]) => name).filter((name) => !saved.has(name));
    const partial = state.segments.filter((segment) => segment.partial).map(({ name }) => name);
    for (const name of [...gone, ...(this.#unsaved.length > 0 ? saved : partial)]) this.doubtful.add(name);
    const notes = [
      ...(state.notes ?? []),
      this.#unsaved.length > 0 &&
        `The sandbox was restored from a checkpoint. What these cells did to its variables is lost: ${list(this.#unsaved)}.`,
      gone.length > 0 && `These variables were lost: ${list(gone)}.`,
      partial.length > 0 &&
        `These variables held something that cannot be saved, such as ${this.#words.unsaved}, which is now ${this.#words.nothing}: ${list(partial)}.`,
      Boolean(state.changed?.length) &&
        `The sandbox was restored without these changes to built-ins and tools: ${list(state.changed!)}.`,
    ];
    this.checkpoint = { segments: state.segments, texts: state.texts };
    if (charsOf(state) <= this.safeChars) this.#fallback = { state: this.checkpoint, cells: [] };
    this.#inherited = true;
    this.changes = 0;
    this.variables = state.segments.map(({ name, kind }) => [name, kind]);
    this.texts = new Map(state.texts);
    this.#segments = new Map(state.segments.map((segment) => [segment.name, { ...segment, done: true }]));
    this.#unsaved = [];
    return notes.filter((note) => note !== false);
  }
}
