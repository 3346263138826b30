import type { Blocked, CellUpdate } from '../../process/protocol.js';
import type { Note } from '../guest/shadow/notes.js';
import type { CellCode } from '../guest/shadow/units.js';
import { entryFunction } from '../syntax/nodes.js';
import { CellStream, type Statement } from '../syntax/stream.js';
import { compileUnit } from './compile/index.js';
import { findBlocked, traceCell, type CellTrace } from './sources/index.js';

/** One cell in the shadow process: reads its text as it grows, and transforms each closed statement once. */
export class Draft {
  #source = '';
  #stream!: CellStream;
  #sent: { closed: Statement[]; count: number; open: Statement | undefined } | undefined;
  #settings = '';
  #id = 0;
  #cautious = false;
  /** Kept until the statements change. */
  #trace: CellTrace | undefined;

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
    const changed = fresh.length > 0 || first !== sent?.count || tail !== undefined || signature !== this.#settings;
    if (fresh.length > 0 || first !== sent?.count || tail !== undefined) this.#trace = undefined;
    this.#id = settings.id;
    this.#cautious = settings.level === 'cautious';
    this.#sent = { closed, count: closed.length, open };
    this.#settings = signature;
    return { code: { ...settings, from: first, closed: fresh, open: tail }, changed };
  }

  /** The places in this cell where a pass, by its notes, could not name a call, or could only guess at one. */
  blocked(notes: Note[], unfinished: boolean, tools: ReadonlySet<string>): Blocked[] {
    const { closed, open } = this.#stream;
    const trace = (): CellTrace =>
      (this.#trace ??= traceCell(open ? [...closed, open] : closed, tools, this.#cautious));
    const own = notes.filter(({ cell }) => cell === this.#id);
    return findBlocked(own, trace, unfinished ? open?.line : undefined);
  }
}
