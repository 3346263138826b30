// A *flow* says where a value in a cell comes from. It names the places at which an unknown could arise, and not
// whether one did, so it holds for every pass over the same text.

export type Flow = Origin | Mixture | Choice | Container | Routine;

/** A call to a tool, a value that no shadow can know, or a variable from outside the cell. */
export interface Origin {
  kind: 'pending' | 'value' | 'variable';
  name: string;
  line: number;
}

/** A value that is computed from all of its parts. */
export interface Mixture {
  kind: 'mixture';
  parts: Flow[];
  /** It is the result of a function from outside the cell, which may have called a tool on this line. */
  line?: number;
}

/** One of several values, picked by a test. */
export interface Choice {
  kind: 'choice';
  test: Flow;
  arms: Flow[];
  /** Each arm has its turn, as the elements of an array do in a loop over it. */
  every: boolean;
  /** No arm leads to a container or a function, so nothing is gained by looking into it. */
  flat: boolean;
}

/** An array, a collection or any other object. */
export interface Container {
  kind: 'container';
  fields: Map<string, Holder>;
  /** What it holds under keys that the code does not spell out. */
  loose: Flow[];
  /** What decides which keys it has, and of that, the computed keys under which it was written. */
  shape: Flow[];
  keys: Flow[];
  /** It is a `Map`, so a loop over it gives pairs. */
  paired?: boolean;
  /** The conditions under which it was made. */
  made: Conditions;
  /** For something from outside the cell: its variable, and the path to it from there. */
  outside?: { variable: Origin; path: string };
}

export interface Routine {
  kind: 'routine';
  call(receiver: Flow, args: Flow[], line: number): Flow;
}

/** The tests that decide whether a piece of code runs, innermost first. */
export type Conditions = { test: Flow; loop: boolean; depth: number; outer: Conditions } | undefined;

/** A variable or a field: its last value, the conditions under which that was written, and what it held before. */
export interface Holder {
  value: Flow;
  under?: Conditions;
  before?: Holder;
}

export const KNOWN: Flow = { kind: 'mixture', parts: [] };

/** Whether a flow leads to no container and no function. */
export function isFlat(flow: Flow): boolean {
  return flow.kind === 'choice' ? flow.flat : flow.kind !== 'container' && flow.kind !== 'routine';
}

export function mix(flows: Flow[]): Flow {
  const parts = flows.filter((flow) => flow !== KNOWN);
  return parts.length === 0 ? KNOWN : parts.length === 1 && isFlat(parts[0]!) ? parts[0]! : { kind: 'mixture', parts };
}

export function choose(test: Flow, options: Flow[], every = false): Flow {
  const arms = [...new Set(options)];
  if (test === KNOWN && arms.length < 2) return arms[0] ?? KNOWN;
  return { kind: 'choice', test, arms, every, flat: arms.every(isFlat) };
}

/** The operations on flows that depend on where in the code they happen. They stop when their work is used up. */
export class Flows {
  conditions: Conditions;
  #work: number;

  constructor(work: number) {
    this.#work = work;
  }

  spend(): void {
    if (--this.#work < 0) throw new RangeError('The cell is too tangled to trace');
  }

  assume(test: Flow, loop = false): void {
    this.conditions = { test, loop, depth: (this.conditions?.depth ?? 0) + 1, outer: this.conditions };
  }

  under<Result>(test: Flow, work: () => Result, loop = false): Result {
    const outer = this.conditions;
    this.assume(test, loop);
    const result = work();
    this.conditions = outer;
    return result;
  }

  /**
   * A value that was given under `given`, as code under `seen` finds it. A loop whose test is known is taken to run.
   */
  guarded(value: Flow, given: Conditions, seen: Conditions, otherwise: () => Flow): Flow {
    const tests: Flow[] = [];
    let certain = true;
    while (given && given !== seen) {
      this.spend();
      if (seen && seen.depth > given.depth) seen = seen.outer;
      else {
        tests.push(given.test);
        certain &&= given.loop;
        given = given.outer;
      }
    }
    return choose(mix(tests), certain ? [value] : [value, otherwise()]);
  }

  read({ value, under, before }: Holder): Flow {
    return this.guarded(value, under, this.conditions, () => (before ? this.read(before) : KNOWN));
  }

  write(slot: Holder, value: Flow): void {
    if (slot.under !== this.conditions) slot.before = { ...slot };
    slot.value = value;
    slot.under = this.conditions;
  }

  container(loose: Flow[] = [], shape: Flow[] = []): Container {
    return { kind: 'container', fields: new Map(), loose, shape, keys: [], made: this.conditions };
  }

  /**
   * Applies `work` to each container or function that a flow may be. Any other value only passes on what it came from.
   */
  each(flow: Flow, work: (target: Container | Routine) => Flow): Flow {
    this.spend();
    if (flow.kind === 'container' || flow.kind === 'routine') return work(flow);
    if (flow.kind !== 'choice' || flow.flat) return flow;
    const arms = flow.arms.map((arm) => this.under(flow.test, () => this.each(arm, work), flow.every));
    return choose(flow.test, arms, flow.every);
  }

  /** As `each`, for work that only looks at containers. */
  #look(flow: Flow, work: (target: Container) => Flow): Flow {
    this.spend();
    if (flow.kind === 'container') return work(flow);
    if (flow.kind !== 'choice' || flow.flat) return flow.kind === 'routine' ? KNOWN : flow;
    const arms = flow.arms.map((arm) => this.#look(arm, work));
    return choose(flow.test, arms, flow.every);
  }

  /** Everything that a value holds at this point, at any depth. */
  whole(flow: Flow, seen = new Map<Container, Flow>()): Flow {
    return this.#look(flow, (container) => {
      if (!seen.has(container)) {
        seen.set(container, KNOWN);
        const parts = this.#parts(container).map((part) => this.whole(part, seen));
        seen.set(container, mix([this.shape(container), ...parts]));
      }
      return seen.get(container)!;
    });
  }

  /** What decides the keys or the length of a value. */
  shape(flow: Flow): Flow {
    return this.#look(flow, ({ shape, outside }) => {
      this.#work -= shape.length;
      return mix(outside ? [outside.variable, ...shape] : shape);
    });
  }

  /** The part of a value under a computed key or, without one, each of its parts in turn. */
  element(flow: Flow, key?: Flow): Flow {
    const part = this.#look(flow, (container) => {
      if (container.outside && container.loose.length === 0) container.loose.push(this.#inside(container, ''));
      return choose(this.shape(container), this.#parts(container), key === undefined);
    });
    return choose(key ?? KNOWN, [part]);
  }

  /** What a loop over a value gives. */
  next(flow: Flow): Flow {
    return this.#look(flow, (container) => (container.paired ? this.entry(container) : this.element(container)));
  }

  /** A key and its part, as a pair. */
  entry(flow: Flow): Flow {
    return this.record({ 0: this.shape(flow), 1: this.element(flow) });
  }

  record(fields: Record<string, Flow>): Container {
    const made = this.container();
    for (const [name, value] of Object.entries(fields)) made.fields.set(name, { value });
    return made;
  }

  field(flow: Flow, name: string): Flow {
    return this.#look(flow, (container) => {
      const { fields, loose, keys, outside } = container;
      if (outside && !fields.has(name)) fields.set(name, { value: this.#inside(container, name) });
      const slot = fields.get(name);
      this.#work -= loose.length;
      if (!slot) return choose(this.shape(container), keys.length > 0 || /^\d+$/.test(name) ? loose : []);
      return choose(mix(keys), [this.read(slot), ...(keys.length > 0 ? loose : [])]);
    });
  }

  /** Writes under a key that the code spells out, under a computed one, or without one at the end. */
  store(flow: Flow, key: string | Flow | undefined, value: Flow): void {
    this.each(flow, (target) => {
      if (target.kind === 'routine') return KNOWN;
      const guard = (part: Flow): Flow => this.guarded(part, this.conditions, target.made, () => KNOWN);
      if (typeof key === 'string') {
        if (!target.fields.has(key)) target.fields.set(key, { value: KNOWN });
        this.write(target.fields.get(key)!, value);
        return KNOWN;
      }
      const cause = guard(key ?? KNOWN);
      target.loose.push(guard(value));
      target.shape.push(cause);
      if (key) target.keys.push(cause);
      return KNOWN;
    });
  }

  #parts({ fields, loose }: Container): Flow[] {
    this.#work -= fields.size + loose.length;
    return [...Array.from(fields.values(), (slot) => this.read(slot)), ...loose];
  }

  #inside({ outside }: Container, name: string): Container {
    return { ...this.container(), made: undefined, outside: { ...outside!, path: `${outside!.path}.${name}` } };
  }
}
