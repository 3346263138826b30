// What a call does to flows, by what is called: a tool, a function of the cell, a built-in, or a function from outside.
import { FUNCTIONS, METHODS, mixed, type BuiltInCall } from './built-ins.js';
import { KNOWN, choose, isFlat, mix, type Conditions, type Container, type Flow, type Flows } from './flows.js';

/** What is known of the calls at one place. */
export interface CallSite {
  args: Flow[];
  conditions: Conditions[];
}

/** In place of a tool's name: a function from outside the cell, which may call any tool. */
export const ANY_TOOL = '*';
/** In place of a tool's name: a function that may be unknown itself. Its `args` are where it comes from. */
export const CALLEE = '';

const UNKNOWABLE = /^(Date|Date\.now|performance\.now|crypto\.(randomUUID|getRandomValues)|eval|Function)$/;
const DATA_PROTOTYPES = [
  String.prototype,
  Array.prototype,
  Number.prototype,
  Map.prototype,
  Set.prototype,
  Promise.prototype,
];

export class CallSites {
  /** By line, and then by tool. */
  readonly sites = new Map<number, Map<string, CallSite>>();
  readonly #flows: Flows;
  readonly #tools: ReadonlySet<string>;

  constructor(flows: Flows, tools: ReadonlySet<string>) {
    this.#flows = flows;
    this.#tools = tools;
  }

  /** The value of a name that the cell does not declare. */
  outside(name: string): Container {
    const variable = { kind: 'variable', name, line: 0 } as const;
    return { ...this.#flows.container(), made: undefined, outside: { variable, path: name } };
  }

  call(callee: Flow, receiver: Flow, args: Flow[], line: number): Flow {
    this.#note(line, CALLEE, callee);
    return this.#flows.each(callee, (target) => {
      if (target.kind === 'routine') return target.call(receiver, args, line);
      return target.outside ? this.#callOutside(target, args, line) : KNOWN;
    });
  }

  /** `literal` is the first argument, if that is a literal. */
  method(receiver: Flow, name: string, args: Flow[], literal: string | undefined, line: number): Flow {
    const flows = this.#flows;
    const builtIn = (target: Flow): Flow => (METHODS.get(name) ?? mixed)(this.#builtIn(target, args, line, literal));
    this.#note(line, CALLEE, receiver);
    if (isFlat(receiver)) return builtIn(receiver);
    return flows.each(receiver, (target) => {
      if (target.kind === 'routine') return builtIn(target);
      const path = target.outside?.path;
      const isData = DATA_PROTOTYPES.some((prototype) => name in prototype);
      const isOwn = path ? !isData || path === 'tools' || path in globalThis : target.fields.has(name);
      return isOwn ? this.call(flows.field(target, name), target, args, line) : builtIn(target);
    });
  }

  #callOutside({ outside }: Container, args: Flow[], line: number): Flow {
    const flows = this.#flows;
    const { path, variable } = outside!;
    const tool = path.replace(/^tools\./, '');
    const given = (): Flow => mix(args.map((argument) => flows.whole(argument)));
    if (this.#tools.has(tool)) {
      this.#note(line, tool, given());
      return { kind: 'pending', name: tool, line };
    }
    if (UNKNOWABLE.test(path) && !(path === 'Date' && args.length > 0)) return { kind: 'value', name: path, line };
    const call = this.#builtIn(KNOWN, args, line);
    if (variable.name in globalThis) return (FUNCTIONS.get(path) ?? mixed)(call);
    // Which of its arguments such a function uses is not known, and nor is what it hands to a callback.
    const used = choose(KNOWN, [KNOWN, given()]);
    const callbacks = args.filter(({ kind }) => kind === 'routine');
    const results = callbacks.map((callback) => flows.whole(call.invoke(callback, [used])));
    this.#note(line, ANY_TOOL, used);
    return choose(variable, [{ kind: 'mixture', parts: [used, ...results], line }]);
  }

  #builtIn(receiver: Flow, args: Flow[], line: number, literal?: string): BuiltInCall {
    const invoke: BuiltInCall['invoke'] = (callee, given) => (callee ? this.call(callee, KNOWN, given, line) : KNOWN);
    return { flows: this.#flows, receiver, args, literal, invoke };
  }

  #note(line: number, tool: string, given: Flow): void {
    const tools = this.sites.get(line) ?? new Map<string, CallSite>();
    const site = tools.get(tool) ?? { args: [], conditions: [] };
    this.sites.set(line, tools.set(tool, site));
    site.args.push(given);
    site.conditions.push(this.#flows.conditions);
  }
}
