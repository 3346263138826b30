interface Edit {
  start: number;
  end: number;
  text: string;
  /** Among edits at one offset, the lowest goes first. */
  order: number;
}

/**
 * Changes to ranges of a source that keep its lines, and a way back from an offset in the result. magic-string edits as
 * fast, but it would slow each process's start, and its only way back is a source map of the whole cell.
 */
export class Edits {
  readonly source: string;
  readonly #edits: Edit[] = [];

  constructor(source: string) {
    this.source = source;
  }

  /** Wraps a range. Of two wrappers that share an end, the later is the outer. */
  wrap({ start, end }: { start: number; end: number }, before: string, after: string): void {
    const age = this.#edits.length + 1;
    this.#edits.push({ start, end: start, text: before, order: Number.MAX_SAFE_INTEGER - age });
    this.#edits.push({ start: end, end, text: after, order: age });
  }

  /** Inserts between what ends at `offset` and what starts there, or with `first`, before anything else there. */
  insert(offset: number, text: string, first = false): void {
    this.#edits.push({ start: offset, end: offset, text, order: first ? 0 : 2 ** 32 + this.#edits.length });
  }

  replace(start: number, end: number, text: string): void {
    const lineBreaks = this.source.slice(start, end).replace(/[^\r\n]/g, '');
    this.#edits.push({ start, end, text: text + lineBreaks, order: Number.MAX_SAFE_INTEGER });
  }

  toString(): string {
    this.#edits.sort((a, b) => a.start - b.start || a.order - b.order);
    let result = '';
    let offset = 0;
    for (const { start, end, text } of this.#edits) {
      result += this.source.slice(offset, start) + text;
      offset = end;
    }
    return result + this.source.slice(offset);
  }

  /** The offset in the source of an offset in the result of `toString`. */
  original(offset: number): number {
    let growth = 0;
    for (const { start, end, text } of this.#edits) {
      if (offset < start + growth) break;
      if (offset < start + growth + text.length) return start;
      growth += text.length - (end - start);
    }
    return offset - growth;
  }
}
