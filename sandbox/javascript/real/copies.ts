import type { Reply } from '../../process/protocol.js';
import type { CopyProgress, VariableKind } from '../../process/state.js';
import type { SliceResult } from '../guest/copy/index.js';
import type { RealIsolate } from './isolate.js';

/** A state up to this size is checkpointed before the cell's result is sent, */
const TINY_CHARS = 32_000;
/** and one up to this size, before the next cell starts. */
const SMALL_CHARS = 1_000_000;
/** How long a slice may keep the isolate from a real run. */
const SLICE_MS = 2;
const SLICES_PER_MEMORY_CHECK = 8;

/**
 * Decides when the state is copied. One copy serves both the checkpoint and the shadow: a small state is copied whole
 * after each cell, and a large one in slices, first the variables that the shadow asks for, and the rest when idle.
 */
export class Copies {
  /** The host has a checkpoint of the state as the last cell left it. */
  checkpointed = false;
  readonly #isolate: RealIsolate;
  #large = false;
  #pristine = true;
  #wanted = new Set<string>();
  #slices = 0;
  /** The copy would not fit in the memory that is left. */
  #abandoned = false;

  constructor(isolate: RealIsolate) {
    this.#isolate = isolate;
  }

  /** Starts over after the state has changed. With `whole`, checkpoints it however large it is. */
  async restart(declared: [string, VariableKind][], whole: boolean): Promise<Pick<Reply, 'variables' | 'copy'>> {
    const first = this.#large && !whole ? undefined : { maxMs: Infinity, maxChars: TINY_CHARS, pristine: true };
    const { variables, result } = await this.#isolate.copier('begin', { declared, first });
    this.checkpointed = false;
    this.#abandoned = false;
    this.#pristine = true;
    this.#wanted.clear();
    if (!result) return { variables };
    const copy = this.#note(result);
    while (whole && this.#unfinished) merge(copy, await this.#slice(undefined, Infinity, SMALL_CHARS));
    return { variables, copy };
  }

  /** The checkpoint of a small state is still being made, and no cell may start. */
  get owed(): boolean {
    return this.#unfinished && !this.#large;
  }

  get #unfinished(): boolean {
    return !this.checkpointed && !this.#abandoned;
  }

  /** A cell is about to run. What is copied from now on is good enough for the shadow, but is no checkpoint. */
  taint(): void {
    this.#pristine = false;
  }

  want(names: readonly string[]): void {
    for (const name of names) this.#wanted.add(name);
  }

  /** The next slice, if there is anything to copy. */
  next(idle: boolean): Promise<CopyProgress> | undefined {
    if (!this.#unfinished) return undefined;
    if (this.#wanted.size > 0) return this.#slice([...this.#wanted], SLICE_MS, Infinity);
    return (idle || this.owed) && this.#pristine ? this.#slice(undefined, SLICE_MS, Infinity) : undefined;
  }

  async #slice(names: string[] | undefined, maxMs: number, maxChars: number): Promise<CopyProgress> {
    const result = await this.#isolate.copier('slice', { names, maxMs, maxChars, pristine: this.#pristine });
    const { finished } = result;
    if (finished) for (const name of names ?? []) this.#wanted.delete(name);
    const check = !finished && (maxChars === SMALL_CHARS || ++this.#slices % SLICES_PER_MEMORY_CHECK === 0);
    if (check && (await this.#isolate.crowded())) {
      this.#abandoned = true;
      await this.#isolate.copier('release');
    }
    return this.#note(result);
  }

  #note({ progress, chars }: SliceResult): CopyProgress {
    this.checkpointed = progress.complete;
    this.#large = chars > SMALL_CHARS || (this.#large && !progress.complete);
    return progress;
  }
}

function merge(into: CopyProgress, { pieces, textParts, droppedTexts, complete }: CopyProgress): void {
  into.pieces = into.pieces.concat(pieces);
  into.textParts.push(...textParts);
  into.droppedTexts = into.droppedTexts.concat(droppedTexts);
  into.complete = complete;
}
