import type { Copier } from '../../process/copies.js';
import type { Slice, SliceResult, VariableKind } from '../../process/state.js';
import type { Guest } from './guest.js';
import type { Sliced } from './messages.js';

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
  readonly #texts = new Set<number>();
  #dropped: number[] = [];
  #nextText = 0;
  #forgetful = false;
  #crowded = false;

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  /** Python was stopped or reset, so it may be wrong about which texts it has sent. */
  forgetTexts(): void {
    this.#forgetful = true;
  }

  async begin(first: Slice | undefined): Promise<Begun> {
    const firstText = this.#forgetful ? this.#nextText : undefined;
    this.#forgetful = false;
    const { names, hiding, keptTexts, sliced } = await this.#guest.call('begin', firstText, first);
    this.#keep(keptTexts);
    return { variables: names.map((name) => [name, 'global']), hiding, ...(sliced && { result: this.#take(sliced) }) };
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

  #take({ progress, finished = false, chars = Infinity, keptTexts, overflow }: Sliced): SliceResult {
    for (const [id] of progress?.textParts ?? []) {
      this.#texts.add(id);
      this.#nextText = Math.max(this.#nextText, id + 1);
    }
    if (keptTexts) this.#keep(keptTexts);
    this.#crowded = !progress;
    const droppedTexts = this.#dropped.splice(0);
    const whole = { pieces: [], textParts: [], complete: false, ...progress, droppedTexts };
    // Asking whether it is crowded costs nothing here, and `written` makes that happen at once.
    return { progress: whole, finished, chars, written: Infinity, waiting: false, overflow };
  }

  #keep(kept: number[]): void {
    const keep = new Set(kept);
    for (const id of this.#texts) if (!keep.has(id) && this.#texts.delete(id)) this.#dropped.push(id);
  }
}
