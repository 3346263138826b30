// What the parts of the shadow transform share while they work on one top-level statement.
//
//     total          g_total.value      a top-level variable lives in a box
//     a + b          t0 + t1            a temp holds a value within one expression
import type { Identifier, Node } from 'acorn';
import { identifierOf, within, type Scopes, type Variable } from '../../syntax/scopes.js';

/** In generated code: the runtime (guest/shadow/runtime.ts), its doubts, and the unknown value. */
export const R = '$$R';
export const D = '$$D';
export const U = '$$U';

/** The undo log, which the checks below read directly. */
export const L = '$$L';

/** What follows changes that are made through an unknown (guest/shadow/aliases.ts). */
export const A = `${R}.aliases`;

// These two checks are on every hot path, so their common case is written out in place. Each names its argument several
// times, which must therefore be a temp.
export const convertsUnknown = (value: string): string =>
  `(typeof ${value}==="object"&&${R}.convertsUnknown(${value}))`;
export const anyUnknown = (value: string): string => `(${value}===${U}||${L}.tainted&&${R}.anyUnknown(${value}))`;

/**
 * A place that a jump can go to. `level` is its nesting within the function; `entry` holds the depth of doubt there.
 */
export interface Frame {
  level: number;
  entry: string;
  label: string;
}

export interface JumpTarget {
  labels: string[];
  /** Reached by a `break` without a label too. */
  breakable: boolean;
  onBreak: Frame;
  onContinue?: Frame;
  continued?: boolean;
}

/** The function being compiled. A top-level statement counts as one. */
export class Body {
  /** Outermost first. */
  readonly frames: Frame[] = [];
  readonly targets: JumpTarget[] = [];
  /** Declarations that its start needs, such as a captured `arguments`. */
  readonly preamble = new Set<string>();
  readonly outer: Body | undefined;
  readonly kind: 'cell' | 'arrow' | 'function';
  temps = 0;
  maxTemps = 0;
  awaits = false;
  yields = false;
  returnsEarly = false;

  constructor(kind: Body['kind'], outer?: Body) {
    this.kind = kind;
    this.outer = outer;
  }

  /** The function that `this`, `arguments` and `super` belong to. */
  get home(): Body {
    return this.kind === 'arrow' && this.outer ? this.outer.home : this;
  }

  declareTemps(): string {
    return this.maxTemps > 0 ? `let ${Array.from({ length: this.maxTemps }, (_, index) => `$$t${index}`)};` : '';
  }
}

export class Context {
  readonly scopes: Scopes;
  /** See `Statement.cut`. */
  readonly cut: number;
  /** The top-level variables that the code uses, and of those, the ones whose earlier value it may read. */
  readonly linked = new Set<string>();
  readonly read = new Set<string>();
  /** The names of the objects that stand for each write to a `#private` field (see `Runtime.saveField`). */
  readonly fieldSites: string[] = [];
  /** The `#private` names that have a setter, which logs its own writes. */
  readonly privateSetters = new Set<string>();
  body = new Body('cell');
  readonly #lineOf: ((offset: number) => number) | undefined;
  #names = 0;
  #assignedTopLevel: Set<string> | undefined;

  /** `lineOf` is missing for a function from an earlier cell, whose calls count as those of its caller's line. */
  constructor(scopes: Scopes, cut: number, lineOf?: (offset: number) => number) {
    this.scopes = scopes;
    this.cut = cut;
    this.#lineOf = lineOf;
  }

  /** The top-level variables that the code assigns. */
  get assignedTopLevel(): Set<string> {
    const { scopes } = this;
    return (this.#assignedTopLevel ??= new Set(
      scopes.references
        .filter((use) => use.isWrite() && !scopes.local(identifierOf(use)))
        .map((use) => identifierOf(use).name),
    ));
  }

  /** The parser supplied the end of this node. */
  isOpen(node: Node): boolean {
    return node.end > this.cut;
  }

  /** A variable for use within one expression. */
  temp(): string {
    this.body.maxTemps = Math.max(this.body.maxTemps, ++this.body.temps);
    return `$$t${this.body.temps - 1}`;
  }

  name(prefix: string): string {
    return `$$${prefix}${this.#names++}`;
  }

  /** The box of a top-level variable. */
  box(name: string, reads = true): string {
    this.linked.add(name);
    if (reads) this.read.add(name);
    return `$$g_${name}`;
  }

  /** Code that notes the line of a call that is about to be made. */
  atLine(node: Node): string {
    return this.#lineOf ? `${R}.line=${this.#lineOf(node.start)},` : '';
  }

  inBody<Result>(body: Body, compile: () => Result): Result {
    const outer = this.body;
    this.body = body;
    const result = compile();
    this.body = outer;
    return result;
  }

  inFrame<Result>(compile: (frame: Frame) => Result): Result {
    const { frames } = this.body;
    const frame = { level: frames.length + 1, entry: this.name('m'), label: this.name('L') };
    frames.push(frame);
    const result = compile(frame);
    frames.pop();
    return result;
  }

  /** Whether a local is assigned from a function other than its own, where no frame of its own function can see it. */
  isCaptured(name: Identifier): boolean {
    const reference = this.scopes.reference(name);
    return Boolean(reference && reference.from.variableScope !== this.scopes.local(name)?.scope.variableScope);
  }

  /**
   * Code that makes unknown each local which these nodes assign and which outlives `holder`. Everything else that a
   * doubtful path changes is found in the undo log.
   */
  blur(holder: Node, ...nodes: (Node | null | undefined)[]): string {
    const locals = new Set<Variable>();
    for (const reference of nodes.flatMap((node) => (node ? this.scopes.inside(node) : []))) {
      const name = identifierOf(reference);
      const variable = this.scopes.local(name);
      if (!variable || !reference.isWrite() || this.isCaptured(name)) continue;
      const block = variable.scope.block as unknown as Node;
      if (within(holder, block) && !(block === holder && variable.scope.type !== 'function')) locals.add(variable);
    }
    return `(${[...locals].map(({ name }) => `${name}=${A}.hide(${name}),`).join('')}${U})`;
  }
}
