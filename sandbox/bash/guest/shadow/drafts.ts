import { FailureError } from '../../../process/failure.js';
import type { CellUpdate, SandboxLimits } from '../../../process/protocol.js';
import { normalize, parseCell, type ParsedCell } from '../shell/parse.js';
import { completions } from './complete.js';

/** If none of this many completions parses, the last one that did is kept. */
const ATTEMPTS = 3;

/** One cell's text so far, and the script that a pass runs for it. */
export class Draft {
  cell!: CellUpdate;
  /** Missing while nothing can be run, and for a whole cell that has a syntax error. */
  parsed: ParsedCell | undefined;
  #source = '';
  #completed: string | undefined;

  /** Says whether the script has changed. */
  update(cell: CellUpdate, limits: SandboxLimits): boolean {
    const before = this.parsed;
    const isReplaced = cell.from < this.#source.length;
    if (isReplaced || (cell.ended && !this.cell?.ended)) this.parsed = this.#completed = undefined;
    this.cell = cell;
    this.#source = this.#source.slice(0, cell.from) + cell.text;
    const code = normalize(this.#source);
    for (const text of cell.ended ? [code] : completions(code, cell.level === 'cautious', ATTEMPTS)) {
      if (text === this.#completed || this.#parse(text, limits)) break;
    }
    return this.parsed !== before;
  }

  #parse(text: string, limits: SandboxLimits): boolean {
    try {
      this.parsed = parseCell(text, limits);
      this.#completed = text;
      return true;
    } catch (error) {
      if (error instanceof FailureError) return false;
      throw error;
    }
  }
}
