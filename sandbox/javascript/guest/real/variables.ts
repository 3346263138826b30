import { defineIfFree, global, table, type Globals } from '../environment.js';

type Access = (write?: boolean, value?: unknown) => unknown;

const { defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames } = Object;

/** The REPL's variables: those in the global lexical scope, and whatever a program added to the global object. */
export class Variables {
  readonly #lexical: Record<string, Access> = table();
  /** The global object as it would be had no program run. */
  readonly #original: Record<string, PropertyDescriptor> = table();

  constructor() {
    for (const name of getOwnPropertyNames(global)) this.#original[name] = getOwnPropertyDescriptor(global, name)!;
  }

  /** Makes a function of the host's a global, unless a built-in or a variable has its name. */
  provide(name: string, call: unknown): void {
    if (defineIfFree(name, call)) this.#original[name] = getOwnPropertyDescriptor(global, name)!;
  }

  /** Undoes `provide`. A variable that has taken the name stays. */
  withdraw(name: string, call: unknown): void {
    if (this.#original[name]?.value !== call) return;
    delete this.#original[name];
    if (getOwnPropertyDescriptor(global, name)?.value === call) delete global[name];
  }

  /** Registers a lexical variable. Returns the global that it hides. */
  declare(name: string, access: Access): unknown {
    this.#lexical[name] ??= access;
    return getOwnPropertyDescriptor(global, name)?.value ?? this.#original[name]?.get?.();
  }

  /** Makes sure that a `var` or a function exists before it is assigned. */
  hoist(name: string): void {
    if (!this.#lexical[name] && !(name in global)) this.set(name, undefined);
  }

  /** As a record, which no patched method of arrays can disturb. */
  names(): Globals {
    const names: Globals = table();
    const own = getOwnPropertyNames(global);
    for (let i = 0; i < own.length; i++) {
      const now = getOwnPropertyDescriptor(global, own[i]!)!;
      const then = this.#original[own[i]!];
      if (!then || (then.configurable && (now.value !== then.value || now.get !== then.get))) names[own[i]!] = true;
    }
    for (const name in this.#lexical) names[name] = true;
    return names;
  }

  /** Runs no model code. A getter on the global object has no `value`. */
  read(name: string): PropertyDescriptor | undefined {
    return this.#lexical[name] ? { value: this.#lexical[name]() } : getOwnPropertyDescriptor(global, name);
  }

  set(name: string, value: unknown): void {
    if (this.#lexical[name]) return void this.#lexical[name](true, value);
    // In one step, or V8 would no longer treat a top-level function as a constant.
    defineProperty(global, name, {
      __proto__: null,
      value,
      writable: true,
      enumerable: true,
      configurable: true,
    } as PropertyDescriptor);
  }
}
