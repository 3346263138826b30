import type { CopyProgress, SavedState, Segment, VariableKind } from '../../../sandbox/process/state.js';

const MAX_NAMES_IN_NOTE = 50;

function list(names: readonly (string | number)[]): string {
  const more = names.length - MAX_NAMES_IN_NOTE;
  return names.slice(0, MAX_NAMES_IN_NOTE).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What the host holds of a REPL's state: the copy in progress, which feeds the shadow, and the last checkpoint. */
export class StateStore {
  variables: [name: string, kind: VariableKind][] = [];
  checkpoint: SavedState | undefined;
  /** Whether `checkpoint` is the state as it is now. */
  current = true;
  texts = new Map<number, string>();
  #segments = new Map<string, Segment & { done: boolean }>();
  /** The cells that have run since the checkpoint. */
  #unsaved: number[] = [];

  /** The state has changed, by `cell` or by the host. */
  restart(variables: [string, VariableKind][], cell?: number): void {
    this.variables = variables;
    this.current = false;
    this.#segments = new Map();
    if (cell !== undefined) this.#unsaved.push(cell);
  }

  add({ pieces, textParts, droppedTexts, complete }: CopyProgress): void {
    for (const [id, part] of textParts) this.texts.set(id, (this.texts.get(id) ?? '') + part);
    for (const id of droppedTexts) this.texts.delete(id);
    for (const piece of pieces) {
      const chunks = this.#segments.get(piece.name)?.chunks ?? [];
      chunks.push(...piece.chunks);
      this.#segments.set(piece.name, { ...piece, chunks });
    }
    if (!complete) return;
    this.checkpoint = { segments: [...this.#segments.values()], texts: [...this.texts] };
    this.current = true;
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

  /** Makes `state` the state. Returns notes on what that loses. */
  revert(state: SavedState = this.checkpoint ?? { segments: [], texts: [] }): string[] {
    const saved = new Set(state.segments.map(({ name }) => name));
    const gone = this.variables.map(([name]) => name).filter((name) => !saved.has(name));
    const partial = state.segments.filter((segment) => segment.partial).map(({ name }) => name);
    const notes = [
      this.#unsaved.length > 0 &&
        `The sandbox was restored from a checkpoint. What these cells did to its variables is lost: ${list(this.#unsaved)}.`,
      gone.length > 0 && `These variables were lost: ${list(gone)}.`,
      partial.length > 0 &&
        `These variables held something that cannot be saved, such as a promise, a generator or #private fields, which is now undefined: ${list(partial)}.`,
    ];
    this.checkpoint = state;
    this.current = true;
    this.variables = state.segments.map(({ name, kind }) => [name, kind]);
    this.texts = new Map(state.texts);
    this.#segments = new Map(state.segments.map((segment) => [segment.name, { ...segment, done: true }]));
    this.#unsaved = [];
    return notes.filter((note) => note !== false);
  }
}
