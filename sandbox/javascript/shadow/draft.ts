import type { Blocked, CellUpdate } from '../../process/protocol.js';
import type { Note } from '../guest/shadow/notes.js';
import type { CellCode } from '../guest/shadow/units.js';
import { entryFunction } from '../syntax/nodes.js';
import { CellStream, type Statement } from '../syntax/stream.js';
import { compileUnit } from './compile/index.js';
import { findBlocked, traceCell, type CellTrace } from './sources/index.js';

const SHORT_CELL = 1000;
const RETRACE_GROWTH = 1.5;

/** One cell in the shadow process: reads its text as it grows, and transforms each closed statement once. */
export class Draft {
  #source = '';
  #stream!: CellStream;
  #sent: { closed: Statement[]; count: number; open: Statement | undefined } | undefined;
  #settings = '';
  #update!: Pick<CellUpdate, 'id' | 'level' | 'ended'>;
  /** The last trace, the length of the text then, and whether the statements are still the same. */
  #traced: { trace: CellTrace; length: number; current: boolean } | undefined;

  /** The text could not be completed, so a pass sees less than has streamed. */
  get behind(): boolean {
    return this.#stream.behind;
  }

  /** `changed` is false when a pass over this cell would do just what the last did. */
  update({ from, text, ...settings }: CellUpdate): { code: CellCode; changed: boolean } {
    if (from === 0) this.#stream = new CellStream(settings.level !== 'cautious');
    this.#source = this.#source.slice(0, from) + text;
    this.#stream.read(this.#source, settings.ended);

    const { closed, open } = this.#stream;
    const alone = closed.length + (open ? 1 : 0) === 1;
    const sent = this.#sent;
    // A function is no longer the whole cell once a second statement follows it.
    const demoted = sent?.count === 1 && !sent.open && !alone && closed[0] && entryFunction(closed[0].node, true);
    const first = sent?.closed === closed && !demoted ? sent.count : 0;
    const fresh = closed.slice(first).map((statement) => compileUnit(statement, alone));
    const tail = sent && open === sent.open ? undefined : open ? compileUnit(open, alone) : null;
    const signature = JSON.stringify(settings);
    const rewritten = fresh.length > 0 || first !== sent?.count || tail !== undefined;
    const changed = rewritten || signature !== this.#settings;
    if (rewritten && this.#traced) this.#traced.current = false;
    this.#update = settings;
    this.#sent = { closed, count: closed.length, open };
    this.#settings = signature;
    return { code: { ...settings, from: first, closed: fresh, open: tail }, changed };
  }

  /** The places in this cell where a pass, by its notes, could not name a call, or could only guess at one. */
  blocked(notes: Note[], unfinished: boolean, tools: ReadonlySet<string>): Blocked[] {
    const own = notes.filter(({ cell }) => cell === this.#update.id);
    const openLine = unfinished && !this.#tracesLazily ? this.#stream.open?.line : undefined;
    return findBlocked(own, () => this.#trace(tools), openLine);
  }

  /**
   * Tracing a long cell again after every delta would take longer than its passes. While it streams, its latest lines
   * therefore go without sources. The real run starts at the top, and the cell is traced whole when it has ended.
   */
  get #tracesLazily(): boolean {
    return !this.#update.ended && this.#source.length > SHORT_CELL;
  }

  #trace(tools: ReadonlySet<string>): CellTrace {
    const { length } = this.#source;
    const last = this.#traced;
    if (last && (last.current || (this.#tracesLazily && length < last.length * RETRACE_GROWTH))) return last.trace;
    const { closed, open } = this.#stream;
    const trace = traceCell(open ? [...closed, open] : closed, tools, this.#update.level === 'cautious');
    this.#traced = { trace, length, current: true };
    return trace;
  }
}
