import type { CellUpdate } from '../../../process/protocol.js';
import { evaluate } from '../environment.js';
import type { Runtime } from './runtime.js';
import type { Coroutine } from './tasks.js';
import { UNKNOWN } from './unknown.js';
import type { CopiedVariables, Variable } from './copied-variables.js';
import type { Linker } from './workshop.js';

/** One top-level statement, transformed. */
export interface UnitCode {
  /** A factory. Empty if the statement could not be transformed. */
  code: string;
  line: number;
  /** The top-level variables that it may read, and those that it reads outside any function, which must exist. */
  reads: string[];
  evaluates: string[];
  hoisted: boolean;
  /** The name of the parameterless function that it defines. */
  defines: string | undefined;
}

export interface CellCode extends Omit<CellUpdate, 'text'> {
  /** The closed statements from index `from` on. */
  closed: UnitCode[];
  /** `undefined` if it has not changed. */
  open?: UnitCode | null;
}

/** A statement linked to one copy of the variables. It gives true if it returned from the cell. */
export interface Linked {
  run: (() => Coroutine) | undefined;
  reads: Variable[];
  evaluates: Variable[];
}

export class Unit {
  readonly code: UnitCode;
  #linked: [CopiedVariables, Linked] | undefined;

  constructor(code: UnitCode) {
    this.code = code;
  }

  link(runtime: Runtime, variables: CopiedVariables): Linked {
    if (this.#linked?.[0] === variables) return this.#linked[1];
    const link = (name: string): Variable => variables.link(name);
    const linked: Linked = {
      run: undefined,
      reads: this.code.reads.map(link),
      evaluates: this.code.evaluates.map(link),
    };
    try {
      linked.run = (evaluate(this.code.code) as Linker<() => Coroutine>)(runtime, runtime.doubts, UNKNOWN, link);
    } catch {
      // Without `run`, the pass over this cell ends here.
    }
    this.#linked = [variables, linked];
    return linked;
  }
}

/** A cell's statements so far. */
export class CellUnits {
  settings: CellCode;
  closed: Unit[] = [];
  hoisted: Unit[] = [];
  open: Unit | undefined;

  constructor(settings: CellCode) {
    this.settings = settings;
  }

  /** Returns whether statements that a pass may have run were replaced. */
  update(code: CellCode): boolean {
    const replaced = code.from < this.closed.length;
    if (replaced) {
      this.closed.length = code.from;
      this.hoisted = this.closed.filter((unit) => unit.code.hoisted);
    }
    for (const unit of code.closed.map((unitCode) => new Unit(unitCode))) {
      this.closed.push(unit);
      if (unit.code.hoisted) this.hoisted.push(unit);
    }
    if (code.open !== undefined) this.open = code.open ? new Unit(code.open) : undefined;
    this.settings = code;
    return replaced;
  }

  /** The open statement, where the level and the code make it worth running. */
  get tail(): Unit | undefined {
    return this.settings.level !== 'cautious' && this.settings.reachesTools ? this.open : undefined;
  }

  /** Parameterless functions that no other statement mentions yet. */
  uncalled(): string[] {
    const units = this.open ? [...this.closed, this.open] : this.closed;
    const mentioned = new Set(units.flatMap(({ code }) => code.reads.filter((name) => name !== code.defines)));
    return units.flatMap(({ code: { defines } }) => (defines && !mentioned.has(defines) ? [defines] : []));
  }
}
