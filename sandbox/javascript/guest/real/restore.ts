import { FIELD_KEYS, PARENT } from '../../common/marks.js';
import type { Globals, Services } from '../environment.js';
import { Restorer, UNBOXED, type Captured, type Settler } from '../restorer.js';
import type { Variables } from './variables.js';

/** A saved state enters the isolate a little at a time: its texts, its chunks twice over, and then its variables. */
export type RestoreStep =
  | { type: 'texts'; texts: [id: number, text: string][] }
  | { type: 'declare' | 'fill'; chunks: [variable: string, chunk: string][] }
  | { type: 'assign'; roots: [variable: string, root: string][] };

const { then } = Promise.prototype;

function pendingPromise(): [object, Settler] {
  let settle!: Settler;
  const promise = new Promise((resolve, reject) => {
    settle = (state, result) => (state === 'fulfilled' ? resolve : reject)(result);
  });
  // The cell that left it rejected has answered for that already.
  void then.call(promise, undefined, () => {});
  return [promise, settle];
}

/** A closure reaches its captured variables through a `with` over their boxes. */
function makeFunction(maker: unknown, captured: Map<string, Captured>): object {
  const scope = Object.create(null) as Globals;
  for (const [name, box] of captured) {
    if (UNBOXED.has(name)) continue;
    Object.defineProperty(scope, name, { get: () => box.value, set: (value) => (box.value = value) });
  }
  const [self, parent, keys] = ['this', PARENT, FIELD_KEYS].map((name) => captured.get(name)?.value);
  return Reflect.apply(maker as () => object, self, [scope, parent, keys ?? []]) as object;
}

/** Gives a fresh isolate a saved state. */
export class Restoration {
  readonly #variables: Variables;
  readonly #restorer: Restorer;
  readonly #texts = new Map<number, string>();
  readonly #damaged = new Set<string>();

  constructor(variables: Variables, roots: Globals, services: Services) {
    const compiled = new Map<string, Map<string, string>>();
    this.#variables = variables;
    this.#restorer = new Restorer({
      roots,
      lost: undefined,
      text: (id) => this.#texts.get(id)!,
      box: () => ({ value: undefined }),
      promise: pendingPromise,
      compile(source, names) {
        const versions = compiled.get(source) ?? new Map<string, string>();
        compiled.set(source, versions);
        if (!versions.has(names.join())) versions.set(names.join(), services.compile(source, names));
        return versions.get(names.join())!;
      },
      function: makeFunction,
    });
  }

  /** After the last step, returns the variables of which a part could not be made again. */
  take(step: RestoreStep): string[] | undefined {
    const restorer = this.#restorer;
    if (step.type === 'assign') {
      // A variable may replace a built-in that the restorer needs, so none is set until all are made.
      const values = step.roots.map(([name, root]) => [name, restorer.root(root)] as const);
      for (const [name, value] of values) this.#variables.set(name, value);
      return [...this.#damaged];
    }
    if (step.type === 'texts') for (const [id, text] of step.texts) this.#texts.set(id, text);
    else {
      for (const [name, chunk] of step.chunks) {
        const { failures } = restorer;
        restorer[step.type](JSON.parse(chunk) as never);
        if (restorer.failures > failures) this.#damaged.add(name);
      }
    }
    return undefined;
  }
}
