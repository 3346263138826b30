import type { CopyProgress, Slice, SliceResult } from './state.js';

/** A state up to this size is checkpointed before the cell's result is sent, */
const TINY_CHARS = 32_000;
/** and one up to this size, before the next cell starts. */
const SMALL_CHARS = 1_000_000;
/** How long a slice may keep the isolate from a real run. */
const SLICE_MS = 2;
const SLICES_PER_MEMORY_CHECK = 8;

/** A language's copier, inside its isolate. */
export interface Copier {
  slice(slice: Slice): Promise<SliceResult>;
  /** Frees what the copy holds, and returns the texts that the host can drop. */
  abandon(): Promise<number[]>;
  /** Whether more copying could push the isolate over its memory limit. */
  crowded(): Promise<boolean>;
}

/**
 * Decides when the state is copied. One copy serves both the checkpoint and the shadow: a small state is copied whole
 * after each cell, and a large one in slices, first the variables that the shadow asks for, and the rest when idle.
 */
export class Copies {
  /** The host has a checkpoint of the state as the last cell left it. */
  checkpointed = false;
  readonly #copier: Copier;
  #large = false;
  #pristine = true;
  #wanted = new Set<string>();
  readonly #memoryMb: number;
  /** The slices made, and the characters written, since the last look at the isolate's memory. */
  #slices = 0;
  #written = 0;
  /** The copy would not fit in the memory that is left, or within its own bound. */
  #abandoned = false;

  constructor(copier: Copier, memoryMb: number) {
    this.#copier = copier;
    this.#memoryMb = memoryMb;
  }

  /** The state has just been restored, so the host has its copy already. */
  adopt(): void {
    this.checkpointed = true;
  }

  /** Starts over, by `begin`, after the state has changed. With `whole`, checkpoints it however large it is. */
  async restart<Begun extends { result?: SliceResult }>(
    begin: (first: Slice | undefined) => Promise<Begun>,
    whole: boolean,
  ): Promise<Omit<Begun, 'result'> & { copy?: CopyProgress }> {
    const first = this.#large && !whole ? undefined : { maxMs: Infinity, maxChars: TINY_CHARS, pristine: true };
    const { result, ...begun } = await begin(first);
    this.checkpointed = false;
    this.#abandoned = false;
    this.#pristine = true;
    this.#wanted.clear();
    if (!result) return begun;
    const copy = await this.#follow(result);
    for (let last = result; this.#unfinished && (whole || (last.waiting && last.chars < TINY_CHARS));) {
      last = await this.#copy(undefined, Infinity, whole ? SMALL_CHARS : TINY_CHARS - last.chars);
      merge(copy, await this.#follow(last));
    }
    return { ...begun, copy };
  }

  /** The checkpoint of a small state is still being made, and no cell may start. */
  get owed(): boolean {
    return this.#unfinished && !this.#large;
  }

  get #unfinished(): boolean {
    return !this.checkpointed && !this.#abandoned;
  }

  /** A cell is about to run. What is copied from now on is good enough for the shadow, but is no checkpoint. */
  noteCell(): void {
    this.#pristine = false;
  }

  want(names: readonly string[]): void {
    for (const name of names) this.#wanted.add(name);
  }

  /** The next slice, if there is anything to copy. */
  next(idle: boolean): Promise<CopyProgress> | undefined {
    if (!this.#unfinished) return undefined;
    if (this.#wanted.size > 0) return this.#slice([...this.#wanted]);
    return (idle || this.owed) && this.#pristine ? this.#slice(undefined) : undefined;
  }

  async #slice(names: string[] | undefined): Promise<CopyProgress> {
    const result = await this.#copy(names, SLICE_MS, SMALL_CHARS);
    if (result.finished) for (const name of names ?? []) this.#wanted.delete(name);
    return this.#follow(result);
  }

  #copy(names: string[] | undefined, maxMs: number, maxChars: number): Promise<SliceResult> {
    return this.#copier.slice({ names, maxMs, maxChars, pristine: this.#pristine });
  }

  /** Takes note of a slice, and gives the copy up if it has come to a limit. */
  async #follow({ progress, chars, written, finished, overflow }: SliceResult): Promise<CopyProgress> {
    this.checkpointed = progress.complete;
    this.#large = chars > SMALL_CHARS || (this.#large && !progress.complete);
    if (finished || (overflow === undefined && !(await this.#crowded(written)))) return progress;
    this.#abandoned = true;
    const droppedTexts = [...progress.droppedTexts, ...(await this.#copier.abandon())];
    const limit = `limits.memoryMb (${this.#memoryMb})`;
    const abandoned =
      overflow === undefined
        ? `The state is too close to ${limit} to be checkpointed.`
        : `The state is too large to be checkpointed: its copy passed ${limit} at the variable ${overflow}.`;
    return { pieces: [], textParts: [], droppedTexts, complete: false, abandoned };
  }

  async #crowded(written: number): Promise<boolean> {
    this.#written += written;
    if (++this.#slices < SLICES_PER_MEMORY_CHECK && this.#written < SMALL_CHARS) return false;
    this.#slices = this.#written = 0;
    return this.#copier.crowded();
  }
}

function merge(into: CopyProgress, { pieces, textParts, droppedTexts, ...outcome }: CopyProgress): void {
  if (outcome.abandoned) into.pieces.length = into.textParts.length = 0;
  for (const piece of pieces) into.pieces.push(piece);
  for (const part of textParts) into.textParts.push(part);
  for (const id of droppedTexts) into.droppedTexts.push(id);
  Object.assign(into, outcome);
}
