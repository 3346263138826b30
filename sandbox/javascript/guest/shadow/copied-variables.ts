import type { Segment, VariableKind } from '../../../process/state.js';
import { global, type Globals, type Services } from '../environment.js';
import type { Restorer } from '../restorer.js';
import type { Candidates } from './aliases.js';
import type { Box } from './log.js';
import { modelOf } from './natives.js';
import type { Runtime } from './runtime.js';
import { UNKNOWN, isObject } from './unknown.js';
import { createRestorer } from './workshop.js';

export interface Variable extends Box {
  readonly name: string;
  /** Of the value that it has before the pass: `uncopied` ones exist in the real REPL, and `missing` ones do not. */
  status: 'known' | 'uncopied' | 'missing';
  assignable: boolean;
  builtIn: boolean;
  /** For a constant whose value is unknown: the objects that it may stand for. */
  candidates: Candidates | undefined;
}

const SAMPLE = 16;

function holdsFunction(value: unknown, depth: number): boolean {
  if (typeof value === 'function') return !modelOf(value);
  if (!isObject(value) || value === UNKNOWN || depth === 0) return false;
  const isList = Array.isArray(value) || value instanceof Map || value instanceof Set;
  const maker = Object.getPrototypeOf(value) as object | null;
  if (!isList && maker && maker !== Object.prototype) return !modelOf(maker.constructor);
  let seen = 0;
  if (isList) for (const part of value.values()) return holdsFunction(part, depth - 1);
  for (const key in value) {
    if (++seen > SAMPLE) break;
    if (holdsFunction(Object.getOwnPropertyDescriptor(value, key)?.value, depth - 1)) return true;
  }
  return false;
}

/**
 * Whether a statement that reads this variable might reach a tool through it, by a quick look. An open statement runs
 * again with every delta, so one that only computes is left until it is closed.
 */
export function mayHoldCode({ name, value }: Variable): boolean {
  return name === 'globalThis' || holdsFunction(value, 3);
}

/** The shadow's copy of the top-level variables. One that has not been copied yet is unknown, and is asked for. */
export class CopiedVariables {
  /** What the pass in progress would have liked to have. */
  readonly needs = new Set<string>();
  readonly #runtime: Runtime;
  readonly #kinds: Map<string, VariableKind>;
  readonly #boxes = new Map<string, Variable>();
  readonly #lost = new Set<string>();
  readonly #restorer: Restorer;
  /** Top-level variables that copied functions refer to. */
  readonly #mentioned = new Set<Variable>();

  constructor(
    runtime: Runtime,
    services: Services,
    roots: Globals,
    texts: ReadonlyMap<number, string>,
    kinds: [string, VariableKind][],
  ) {
    this.#runtime = runtime;
    this.#kinds = new Map(kinds);
    this.#restorer = createRestorer(runtime, services, roots, texts, (name) => this.#mention(name));
  }

  link(name: string): Variable {
    let variable = this.#boxes.get(name);
    if (variable) return variable;
    const kind = this.#kinds.get(name);
    const status = kind ? 'uncopied' : name in global ? 'known' : 'missing';
    const value = status !== 'known' ? UNKNOWN : name === 'globalThis' ? this.#globalObject() : global[name];
    this.#boxes.set(
      name,
      (variable = {
        name,
        value,
        epoch: 0,
        status,
        builtIn: status === 'known',
        candidates: undefined,
        assignable: kind === 'let' || kind === 'var',
      }),
    );
    return variable;
  }

  /** Asks for a variable's copy if it has none, unless the pass has given it a value of its own. */
  need(variable: Variable): void {
    if (variable.status === 'uncopied' && variable.epoch === 0) this.needs.add(variable.name);
  }

  /** At the start of a pass. */
  resetNeeds(): void {
    this.needs.clear();
    for (const variable of this.#mentioned) this.need(variable);
  }

  /** Whether the log holds an old value of any of these, which a copy would outdate. */
  anyAssigned(segments: readonly Segment[]): boolean {
    return segments.some(({ name }) => this.link(name).epoch !== 0);
  }

  load(segments: readonly Segment[]): void {
    const values = this.#restorer.restore(segments);
    segments.forEach(({ name }, index) => Object.assign(this.link(name), { value: values[index], status: 'known' }));
    for (const [index, { name }] of segments.entries()) if (values[index] === UNKNOWN) this.#lost.add(name);
  }

  /** The variables that the pass would have liked to have, and those whose values the copy lost. */
  lacking(): string[] {
    return [...this.needs, ...this.#lost];
  }

  /** Whether a variable holds an iterator, whose progress the log cannot undo. */
  holdsIterator(): boolean {
    for (const { value, epoch } of this.#boxes.values()) {
      if (epoch !== 0 && typeof value === 'object' && value !== null && 'next' in value) return true;
    }
    return false;
  }

  #mention(name: string): Variable {
    const variable = this.link(name);
    this.#mentioned.add(variable);
    return variable;
  }

  #globalObject(): object {
    const read = (name: string): unknown => {
      const variable = this.link(name);
      this.need(variable);
      return variable.status === 'missing' && variable.epoch === 0 ? undefined : variable.value;
    };
    return new Proxy(Object.create(null) as object, {
      get: (_, name) => (typeof name === 'string' ? read(name) : undefined),
      set: (_, name, value) => (this.#runtime.put(this.link(String(name)), value), true),
    });
  }
}
