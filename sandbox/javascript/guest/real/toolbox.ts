import type { ToolShape } from '../../../process/protocol.js';
import { table, type Globals } from '../environment.js';
import type { Calls } from './calls.js';
import type { Variables } from './variables.js';

const DISPLAY = 'display';
const { defineProperty } = Object;
const refuse = (): boolean => false;

/**
 * The tools as the real program sees them. A name has one function for good, which calls whichever tool has that name at
 * the time. So an alias that a cell has kept follows the host's changes.
 */
export class Toolbox {
  /** Every function that has been made, by its name. */
  readonly functions: Globals = table();
  /** Set by the copier, which has to see a function before a program can change it. */
  onFunction: ((name: string, call: object) => void) | undefined;
  readonly #members: Globals = table();
  /** The object `tools`. It is as if frozen to the program, and not to the host. */
  readonly tools: Globals = new Proxy(this.#members, {
    __proto__: null,
    set: refuse,
    defineProperty: refuse,
    deleteProperty: refuse,
    preventExtensions: refuse,
    setPrototypeOf: refuse,
  } as ProxyHandler<Globals>);
  readonly #calls: Calls;
  #blocking: Record<string, boolean> = table();

  constructor(calls: Calls, formerTools: readonly string[] = []) {
    this.#calls = calls;
    for (const name of formerTools) this.#functionOf(name);
  }

  #functionOf(name: string): unknown {
    if (this.functions[name]) return this.functions[name];
    const call = (...args: unknown[]): unknown => this.#calls.make(name, args, this.#blocking[name] ?? false);
    this.functions[name] = defineProperty(call, 'name', { __proto__: null, value: name } as PropertyDescriptor);
    this.onFunction?.(name, call);
    return call;
  }

  set(shapes: readonly ToolShape[], variables: Variables): void {
    const before = this.#blocking;
    this.#blocking = table();
    this.#blocking[DISPLAY] = true;
    for (const name in this.#members) delete this.#members[name];
    for (let i = 0; i < shapes.length; i++) {
      const { name, blocking } = shapes[i]!;
      this.#blocking[name] = blocking;
      this.#members[name] = this.#functionOf(name);
    }
    for (const name in before) if (!(name in this.#blocking)) variables.withdraw(name, this.#functionOf(name));
    for (const name in this.#blocking) if (!(name in before)) variables.provide(name, this.#functionOf(name));
  }
}
