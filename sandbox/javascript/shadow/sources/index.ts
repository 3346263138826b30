// Says what held up each call that a pass could not name, or could only guess at.
//
// There is only one unknown, so a pass cannot tell where one came from. It notes the lines where unknowns arose. The
// code shows which of those lines a call depends on, and is read for that only when some call was held up.
import type { Blocked, Source } from '../../../process/protocol.js';
import type { Note } from '../../guest/shadow/notes.js';
import type { Statement } from '../../syntax/stream.js';
import { ANY_TOOL, CALLEE, type CallSite } from './call-sites.js';
import { Flows, type Conditions, type Flow } from './flows.js';
import { FlowReader } from './flow-reader.js';

export type CellTrace = ReadonlyMap<number, ReadonlyMap<string, CallSite>>;

/** Reading a cell may take this many steps for each of its characters, and some more. */
const WORK_PER_CHARACTER = 10;
const LEAST_WORK = 5000;
const MAX_SOURCES = 8;

/** The notes that a flow certainly depends on, and those that it does if some known test went one way. */
interface Found {
  sure: readonly Note[];
  possible: readonly Note[];
}

const NOTHING: Found = { sure: [], possible: [] };

function distinct(lists: (readonly Note[])[]): Note[] {
  const notes: Note[] = [];
  for (const list of lists)
    for (const note of list) if (notes.length < MAX_SOURCES && !notes.includes(note)) notes.push(note);
  return notes;
}

function merge(all: Found[]): Found {
  const some = all.filter((found) => found !== NOTHING);
  if (some.length < 2) return some[0] ?? NOTHING;
  return { sure: distinct(some.map(({ sure }) => sure)), possible: distinct(some.map(({ possible }) => possible)) };
}

function isOrigin({ kind }: Note): boolean {
  return kind === 'pending' || kind === 'value' || kind === 'variable';
}

function sourceOf({ kind, name, line }: Note): Source {
  if (kind === 'pending') return { kind: 'call', tool: name, line };
  return kind === 'value' ? { kind, name, line } : { kind: 'value', name };
}

export function traceCell(statements: Statement[], tools: ReadonlySet<string>, cautious: boolean): CellTrace {
  const characters = statements.reduce((sum, { node }) => sum + node.end - node.start, 0);
  const reader = new FlowReader(new Flows(LEAST_WORK + characters * WORK_PER_CHARACTER), tools, cautious);
  try {
    reader.read(statements);
  } catch {
    // The cell is too tangled or too deep. What was read until then still holds, and later calls get no sources.
  }
  return reader.calls.sites;
}

/** Follows flows back to the notes of one pass. */
class Search {
  readonly #trace: CellTrace;
  readonly #origins = new Map<number, Note[]>();
  readonly #variables = new Map<string, Note>();
  readonly #found = new Map<Flow | Conditions, Found>();

  constructor(trace: CellTrace, notes: Note[]) {
    this.#trace = trace;
    for (const note of notes.filter(isOrigin)) {
      if (note.kind === 'variable') this.#variables.set(note.name, note);
      else this.#origins.set(note.line, [...(this.#origins.get(note.line) ?? []), note]);
    }
  }

  /** What a note that a call was held up goes back to. */
  behind({ kind, line, name }: Note): Found {
    const sites = this.#trace.get(line);
    const site = kind === 'callee' ? sites?.get(CALLEE) : (sites?.get(name) ?? sites?.get(ANY_TOOL));
    try {
      if (kind === 'doubt') return merge(site?.conditions.map((tests) => this.#conditions(tests)) ?? []);
      return kind === 'arguments' || kind === 'callee'
        ? merge(site?.args.map((flow) => this.#flow(flow)) ?? [])
        : NOTHING;
    } catch {
      // The chain of values is deeper than the stack.
      return NOTHING;
    }
  }

  #conditions(tests: Conditions): Found {
    if (!tests) return NOTHING;
    if (!this.#found.has(tests)) this.#found.set(tests, merge([this.#flow(tests.test), this.#conditions(tests.outer)]));
    return this.#found.get(tests)!;
  }

  #flow(flow: Flow): Found {
    if (!this.#found.has(flow)) this.#found.set(flow, this.#follow(flow));
    return this.#found.get(flow)!;
  }

  #follow(flow: Flow): Found {
    const sure = (notes: Note[]): Found => (notes.length > 0 ? { sure: notes, possible: [] } : NOTHING);
    switch (flow.kind) {
      case 'routine':
        return NOTHING;
      case 'container':
        return flow.outside ? this.#flow(flow.outside.variable) : NOTHING;
      case 'variable':
        return sure(this.#variables.has(flow.name) ? [this.#variables.get(flow.name)!] : []);
      case 'pending':
      case 'value':
        return sure(
          this.#origins.get(flow.line)?.filter(({ kind, name }) => kind === flow.kind && name === flow.name) ?? [],
        );
      case 'mixture': {
        // What arose on this line, and not from a call that the line spells out, arose inside the function.
        const { line = -1, parts } = flow;
        const inside = this.#origins.get(line)?.filter(({ name }) => !this.#trace.get(line)?.has(name)) ?? [];
        return inside.length > 0 ? sure(inside) : merge(parts.map((part) => this.#flow(part)));
      }
      case 'choice': {
        const test = this.#flow(flow.test);
        if (test.sure.length > 0) return test;
        const arms = flow.arms.map((arm) => this.#flow(arm));
        const any = merge([test, ...arms]);
        if (flow.every || any === NOTHING) return any;
        const common = any.sure.filter((note) => arms.every((arm) => arm.sure.includes(note)));
        return { sure: common, possible: distinct([any.sure, any.possible]) };
      }
    }
  }
}

/**
 * The places where the notes of one cell say that a call was held up. `openLine` is where the cell's open statement
 * starts, if the pass made something unknown for its sake.
 */
export function findBlocked(notes: Note[], trace: () => CellTrace, openLine: number | undefined): Blocked[] {
  const held = notes.filter((note) => !isOrigin(note));
  if (held.length === 0) return [];
  const search = new Search(trace(), notes);
  const places = new Map<string, Note[]>();
  for (const note of held)
    places.set(`${note.line} ${note.name}`, [...(places.get(`${note.line} ${note.name}`) ?? []), note]);

  return Array.from(places.values(), (reasons) => {
    const { cell, line, name } = reasons[0]!;
    const { sure, possible } = merge(reasons.map((note) => search.behind(note)));
    const unfinished = openLine !== undefined && line >= openLine;
    // Something held the call up. So if only one thing can have, it did.
    const certain = sure.length === 0 && possible.length === 1 && !unfinished ? possible : sure;
    const sources = certain.map(sourceOf);
    const unexplained = unfinished && sure.length + possible.length === 0;
    if (unexplained || reasons.some(({ kind }) => kind === 'repeat'))
      sources.push({ kind: 'unfinished', line: openLine });
    return { cell, line, ...(name ? { tool: name } : {}), sources };
  });
}
