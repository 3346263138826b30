// A pass: runs the cells so far, and reports the calls that they made.
//
// A pass leaves its changes in the log, and the next begins by undoing them. When a run of closed statements took a
// while and waited for nothing, the next undoes only as far as their end and resumes there, so heavy computation before
// the calls is done once.
import { ABSENT } from '../../common/absent.js';
import type { OutcomeUpdate, PassReport, Stop } from '../../../process/protocol.js';
import type { Segment, VariableKind } from '../../../process/state.js';
import type { Globals, Services } from '../environment.js';
import { random } from '../../../process/random.js';
import type { Box } from './log.js';
import { Notes, type Note } from './notes.js';
import { Runtime, type PassState } from './runtime.js';
import type { Coroutine } from './tasks.js';
import { CellUnits, type CellCode, type Unit } from './units.js';
import { UNKNOWN, isObject } from './unknown.js';
import { CopiedVariables, mayHoldCode } from './copied-variables.js';
import { Wants } from './wants.js';

export interface PassInput {
  variables?: [string, VariableKind][];
  segments: Segment[];
  texts: [id: number, text: string | undefined][];
  outcomes: OutcomeUpdate<unknown>[];
  cells: CellCode[];
  maxAhead: number;
  maxGuesses: number;
  maxMs: number;
}

export interface Report extends PassReport<unknown[]> {
  /** In a final report: what the process works out `blocked` from. */
  notes?: Note[];
  /** Something was made unknown only because the code is not finished. */
  unfinished: boolean;
}

export interface PassPorts {
  services: Services;
  report(report: Report): void;
  /** Its first element becomes non-zero when the pass is no longer wanted. */
  cancelled: Int32Array;
}

/** Where a pass may resume: in the first cell, after `statements` of it. */
interface Bookmark {
  cell: CellUnits;
  statements: number;
  hoisted: number;
  place: number;
  wants: number;
  timersFired: number;
  readings: number;
}

const BOOKMARK_AFTER_MS = 2;
/** A long pass reports what it has found this often, so that a call does not wait for computation after it. */
const EARLY_REPORT_MS = 5;
const { now } = Date;

export class Passes implements PassState {
  readonly runtime: Runtime = new Runtime(this);
  roots: Globals = {};
  wants: Wants;
  maxGuesses = 0;
  calls = 0;
  newCalls = 0;
  unfinished = false;
  dependsOnResults = false;
  openLoop = false;
  stateful = false;
  readonly #ports: PassPorts;
  readonly #texts = new Map<number, string>();
  /** Counts of random numbers and clock readings. They are boxes, so a draw under a doubt makes later ones unknown. */
  readonly #draws: Box = { value: 0, epoch: 0 };
  readonly #readings: Box = { value: 0, epoch: 0 };
  readonly #notes = new Notes(this.runtime.log);
  #stops: Stop[] = [];
  /** The line on which the top-level statement that is being run starts. */
  #line: number | undefined;
  #tools: Set<unknown> | undefined;
  #variables!: CopiedVariables;
  #cells = new Map<number, CellUnits>();
  #bookmark: Bookmark | undefined;
  /** Of the cell that is being run. */
  #settings!: CellCode;
  #deadline = 0;
  #reportedAt = 0;
  #reportedWants = 0;
  #exhausted = false;

  constructor(ports: PassPorts) {
    this.#ports = ports;
    this.wants = this.#freshWants();
  }

  get resumable(): boolean {
    return this.#bookmark !== undefined;
  }

  random(): unknown {
    const count = this.#next(this.#draws);
    return count === undefined ? UNKNOWN : random(this.#settings.seed, count);
  }

  readClock(): unknown {
    return this.#settings.readings[this.#next(this.#readings) ?? Infinity] ?? UNKNOWN;
  }

  isTool(value: unknown): boolean {
    return (this.#tools ??= new Set(Object.values(this.roots.tools as Globals))).has(value);
  }

  note(kind: Note['kind'], name: string, line = this.runtime.line): void {
    this.#notes.note(kind, this.wants.cell, line, name);
  }

  poll(): void {
    const time = now();
    this.#exhausted = time > this.#deadline;
    if (this.#exhausted || this.#ports.cancelled[0]) this.runtime.halt();
    if (time - this.#reportedAt < EARLY_REPORT_MS || this.wants.open === this.#reportedWants) return;
    this.#report(false, false);
  }

  run(input: PassInput): void {
    const { doubts } = this.runtime;
    this.#prepare(input);
    let conclusive = true;
    let stopped = false;
    for (const [id, cell] of this.#cells) {
      if (stopped) {
        if (this.wants.ahead) this.#stops.push({ cell: id, why: 'ahead' });
        continue;
      }
      this.#deadline = now() + input.maxMs;
      try {
        conclusive = this.#runCell(cell) && conclusive;
        doubts.closeAll();
      } catch {
        conclusive = false;
        if (this.wants.ahead) this.#stops.push({ cell: id, why: 'ahead', line: this.runtime.line });
        else if (!this.#ports.cancelled[0])
          this.#stops.push({ cell: id, why: doubts.halted ? 'time' : 'error', line: this.#line });
        doubts.reset();
        // One cell that spins does not keep the next from its turn.
        stopped = this.wants.ahead || !this.#exhausted;
      }
    }
    this.#report(true, conclusive && !this.unfinished && this.#variables.needs.size === 0);
  }

  #next(counter: Box): number | undefined {
    const count = counter.value;
    if (typeof count !== 'number') return undefined;
    this.runtime.put(counter, count + 1);
    return count;
  }

  #freshWants(): Wants {
    // A clone waits for the main thread of the process, which all shadows share.
    const copy = (args: unknown[]): unknown[] => (args.some(isObject) ? this.#ports.services.clone(args) : [...args]);
    return new Wants(this.runtime, this, copy);
  }

  #prepare({ variables, segments, texts, outcomes, cells, maxAhead, maxGuesses }: PassInput): void {
    const { log, doubts } = this.runtime;
    const previous = this.#cells;
    let outdated = Boolean(variables);
    this.#cells = new Map(cells.map((code) => [code.id, previous.get(code.id) ?? new CellUnits(code)]));
    for (const code of cells) outdated = this.#cells.get(code.id)!.update(code) || outdated;
    if (variables) this.wants = this.#freshWants();
    for (const update of outcomes) outdated = this.wants.update(update) || outdated;
    for (const [id, text] of texts) {
      if (text === undefined) this.#texts.delete(id);
      else this.#texts.set(id, text);
    }

    // A new reading of the clock is a reason to start over only if some call has unknown arguments and none is pending.
    const stuck = this.wants.blocked && this.wants.unanswered === 0;
    outdated ||= stuck && this.#bookmark?.readings !== this.#bookmark?.cell.settings.readings.length;
    if (outdated || this.#bookmark?.cell !== this.#cells.values().next().value) this.#bookmark = undefined;
    log.undoTo(this.#bookmark?.place ?? 0);
    if (variables)
      this.#variables = new CopiedVariables(this.runtime, this.#ports.services, this.roots, this.#texts, variables);
    if (this.#variables.anyAssigned(segments)) {
      this.#bookmark = undefined;
      log.undoTo(0);
    }
    // The copy may hold settled promises, which must not be made under a doubt that the last pass left open.
    doubts.reset();
    this.runtime.tasks.reset(this.#bookmark?.timersFired ?? 0);
    this.runtime.aliases.reset();
    this.#variables.load(segments);
    this.#variables.resetNeeds();

    this.wants.reset(this.#bookmark?.wants ?? 0, maxAhead);
    this.#stops = [];
    this.maxGuesses = maxGuesses;
    this.unfinished = this.dependsOnResults = this.#exhausted = false;
    this.#reportedAt = now();
    this.#reportedWants = 0;
  }

  /** Returns whether the cell ran to its end. One that throws will fail, and its calls are then kept for a retry. */
  #runCell(cell: CellUnits): boolean {
    const { tasks, doubts } = this.runtime;
    const { id, level } = cell.settings;
    doubts.cautious = level === 'cautious';
    this.wants.cell = id;
    this.wants.unlikely = this.openLoop = this.stateful = false;
    this.#settings = cell.settings;
    this.#line = undefined;
    const body = tasks.async(this.#statements(cell));
    tasks.run(body);
    if (body.state === 'rejected') this.#stops.push({ cell: id, why: 'error', line: this.#line });
    return body.state === 'fulfilled' && body.result === true;
  }

  *#statements(cell: CellUnits): Coroutine {
    const { runtime } = this;
    const { closed, hoisted, tail } = cell;
    const resumed = this.#bookmark?.cell === cell ? this.#bookmark : undefined;
    if (!resumed) for (const counter of [this.#draws, this.#readings]) runtime.put(counter, 0);
    for (const unit of [...hoisted.slice(resumed?.hoisted), ...(tail?.code.hoisted ? [tail] : [])])
      yield* this.#statement(unit, cell);

    let since = now();
    for (let index = resumed?.statements ?? 0; index < closed.length; index++) {
      if (!closed[index]!.code.hoisted && (yield* this.#statement(closed[index]!, cell))) return true;
      if (now() - since >= BOOKMARK_AFTER_MS && this.#mayBookmark(cell)) {
        const { timersFired } = runtime.tasks;
        this.#bookmark = {
          cell,
          statements: index + 1,
          hoisted: hoisted.length,
          place: runtime.log.mark(),
          wants: this.wants.list.length,
          readings: cell.settings.readings.length,
          timersFired,
        };
        since = now();
      }
    }
    // Its variables are asked for even when it is not run, so that they are here by the time it is.
    const read = cell.open?.code.reads.map((name) => this.#variables.link(name)) ?? [];
    for (const variable of read) this.#variables.need(variable);
    if (tail && !tail.code.hoisted && read.some(mayHoldCode)) yield* this.#statement(tail, cell);
    if (cell.settings.level !== 'aggressive' || cell.settings.ended) return true;
    for (const name of cell.uncalled())
      runtime.doubts.explore(() => runtime.apply(this.#variables.link(name).value, undefined, []));
    return true;
  }

  *#statement(unit: Unit, cell: CellUnits): Coroutine {
    const { run, reads, evaluates } = unit.link(this.runtime, this.#variables);
    this.#line = unit.code.line;
    for (const variable of reads) this.#variables.need(variable);
    const missing = evaluates.filter(({ status, epoch }) => status === 'missing' && epoch === 0);
    if (missing.length > 0) {
      // While the cell streams, the name may be a function that is declared further down. Otherwise this will throw.
      this.unfinished = true;
      this.wants.unlikely ||=
        cell.settings.ended || cell.settings.level === 'cautious' || missing.some(({ name }) => ABSENT.has(name));
    }
    return yield* run!();
  }

  #mayBookmark(cell: CellUnits): boolean {
    const settled = this.wants.unanswered === 0 && this.#variables.needs.size === 0 && !this.unfinished;
    const quiet = this.runtime.doubts.depth === 0 && this.runtime.tasks.idle && !this.#variables.holdsIterator();
    return cell === this.#cells.values().next().value && settled && quiet;
  }

  #lackingVariables(): Note[] {
    const names = this.#variables.lacking();
    return [...this.#cells.keys()].flatMap((cell) =>
      names.map((name): Note => ({ kind: 'variable', cell, line: 0, name })),
    );
  }

  #report(final: boolean, conclusive: boolean): void {
    const { definitions, list, open } = this.wants;
    this.#ports.report({
      type: 'report',
      definitions: definitions.splice(0),
      wants: list,
      ...(final ? { notes: [...this.#notes.list, ...this.#lackingVariables()], stops: this.#stops } : {}),
      unfinished: this.unfinished,
      final,
      conclusive,
      complete: conclusive && !this.wants.blocked && !this.dependsOnResults,
      exhausted: this.#exhausted,
      needs: [...this.#variables.needs],
    });
    this.#reportedAt = now();
    this.#reportedWants = open;
  }
}
