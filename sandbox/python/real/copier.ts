import type { Copier } from '../../process/copies.js';
import type { Slice, SliceResult, VariableKind } from '../../process/state.js';
import { asNames, asProgress, asText } from './checks.js';
import type { Guest } from './guest.js';
import type { Sliced } from './messages.js';

const COPIES_HELD = 3;

export interface Begun {
  variables: [string, VariableKind][];
  hiding: string[];
  result?: SliceResult;
}

/** The process's end of `sptc_state.Copier`. It keeps count of the host's texts, since Python's memory may be reset. */
export class PythonCopier implements Copier {
  /** While a cell runs, Python can copy only when it waits. */
  borrow: ((slice: Slice) => Promise<Sliced>) | undefined;
  readonly #guest: Guest;
  readonly #maxChars: number;
  /** The length of each text that the host has. */
  readonly #texts = new Map<number, number>();
  #textChars = 0;
  #chunkChars = 0;
  #dropped: number[] = [];
  #nextText = 0;
  #forgetful = false;
  #crowded = false;

  constructor(guest: Guest, maxChars: number) {
    this.#guest = guest;
    this.#maxChars = maxChars;
  }

  /** Python was stopped or reset, so it may be wrong about which texts it has sent. */
  forgetTexts(): void {
    this.#forgetful = true;
  }

  async begin(first: Slice | undefined): Promise<Begun> {
    const firstText = this.#forgetful ? this.#nextText : undefined;
    this.#forgetful = false;
    this.#chunkChars = 0;
    const { names, hiding, keptTexts, sliced } = await this.#guest.call('begin', firstText, first);
    this.#keep(keptTexts);
    return {
      variables: asNames(names).map((name) => [name, 'global']),
      hiding: asNames(hiding),
      ...(sliced && { result: this.#take(sliced) }),
    };
  }

  async slice(slice: Slice): Promise<SliceResult> {
    return this.#take(await (this.borrow?.(slice) ?? this.#guest.call('slice', slice)));
  }

  async abandon(): Promise<number[]> {
    this.forgetTexts();
    this.#keep([]);
    return this.#dropped.splice(0);
  }

  async crowded(): Promise<boolean> {
    return this.#crowded;
  }

  #take({ progress: given, finished = false, chars = Infinity, keptTexts, overflow }: Sliced): SliceResult {
    const progress = given && asProgress(given);
    for (const [id, { length }] of progress?.textParts ?? []) {
      this.#texts.set(id, (this.#texts.get(id) ?? 0) + length);
      this.#textChars += length;
      this.#nextText = Math.max(this.#nextText, id + 1);
    }
    for (const { root, chunks } of progress?.pieces ?? [])
      for (const { length } of [root, ...chunks]) this.#chunkChars += length;
    if (keptTexts) this.#keep(keptTexts);
    // Python keeps each copy within the bound, roughly. The host may have the texts of two earlier ones too.
    this.#crowded = !progress || this.#chunkChars + this.#textChars > COPIES_HELD * this.#maxChars;
    const droppedTexts = this.#dropped.splice(0);
    const whole = { pieces: [], textParts: [], complete: false, ...progress, droppedTexts };
    // Asking whether it is crowded costs nothing here, and `written` makes that happen at once.
    return {
      progress: whole,
      finished: finished && !this.#crowded,
      chars,
      written: Infinity,
      waiting: false,
      overflow: asText(overflow),
    };
  }

  #keep(kept: number[]): void {
    const keep = new Set(kept);
    for (const [id, length] of this.#texts) {
      if (keep.has(id)) continue;
      this.#texts.delete(id);
      this.#textChars -= length;
      this.#dropped.push(id);
    }
  }
}
