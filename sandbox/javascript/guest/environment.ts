// The global environment that the real isolate and the shadow have in common.

export type Globals = Record<string, unknown>;

/** Synchronous services of the sandbox process. None of them reaches beyond it. */
export interface Services {
  /** The text of a script in sandbox/guest. */
  script(name: 'web' | 'inspect'): string;
  /** Code for a function that takes the restorer's hatch, and returns what makes a copied function again. */
  compile(source: string, captured: string[]): string;
  clone(values: unknown[]): unknown[];
  /** What `console.log` prints for a copy of these values. */
  format(values: unknown[], options: object): string;
  encodeText(text: string): Uint8Array;
  /** `decoder` numbers a stream whose last bytes may be half a character. Returns the text, or an error's message. */
  decodeText(decoder: number, label: string, options: object, bytes: Uint8Array, stream: boolean): string | [string];
  randomBytes(length: number): Uint8Array;
  now(): number;
}

const WEB_GLOBALS = ['URL', 'URLSearchParams', 'TextEncoder', 'TextDecoder', 'atob', 'btoa', 'crypto'];

/** These allocate outside the memory limit, or run code outside any timed call. */
const REMOVED = ['WebAssembly', 'SharedArrayBuffer', 'FinalizationRegistry'];

export const global = globalThis as unknown as Globals;
export const evaluate: (code: string) => unknown = eval;
const { defineProperty, getPrototypeOf } = Object;

/** A record that nothing on `Object.prototype` shows through. */
export function table<Value>(): Record<string, Value> {
  return { __proto__: null } as never;
}

export function define(target: object, name: string, value: unknown): void {
  defineProperty(target, name, { __proto__: null, value, writable: true, configurable: true } as PropertyDescriptor);
}

/** Makes a tool, or `display`, a global too, where its name is a free identifier. Says whether it was. */
export function defineIfFree(name: string, call: unknown): boolean {
  const isFree = !(name in global) && /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name);
  if (isFree) define(global, name, call);
  return isFree;
}

/** Loads a library, which sees the globals as they were, whatever a program has put in their place. */
export function loadScript<Exports>(services: Services, roots: Globals, name: 'web' | 'inspect'): Exports {
  // The printer subclasses FinalizationRegistry as it loads, and never uses it.
  const pristine = { __proto__: roots, FinalizationRegistry: class {} };
  const names = 'Object, Array, Promise, JSON, Map, Set, Error, String, Number, Symbol, Reflect, RegExp, Date, Math';
  const code = `(function(globalThis){const {${names}}=globalThis;return(()=>{${services.script(name)};return exported})()})`;
  return (evaluate(`${code}\n//# sourceURL=sptc:${name}`) as (globals: object) => Exports)(pristine);
}

/**
 * Installs `tools` and the web's globals, the latter on first use. Returns the *roots*: everything built in, by
 * name, whatever a program later does to the global object. A copy refers to built-ins by their path from a root.
 * A path below `tools` leads into `functions`, which also has `display` and the tools that have been removed.
 */
export function installEnvironment(
  services: Services,
  { tools, functions }: { tools: Globals; functions: Globals },
  extras: Globals,
  onLoad: (loaded: Globals) => void,
): Globals {
  for (const name of REMOVED) delete global[name];
  delete (global.Atomics as Globals).waitAsync;
  for (const [name, value] of Object.entries(extras)) define(global, name, value);
  define(global, 'tools', tools);

  const roots: Globals = Object.assign(Object.create(null), {
    tools,
    '%functions%': functions,
    '%IteratorPrototype%': getPrototypeOf(getPrototypeOf([].values())),
    '%AsyncIteratorPrototype%': getPrototypeOf(getPrototypeOf(async function* () {}.prototype)),
  });
  for (const name of Object.getOwnPropertyNames(global)) roots[name] = global[name];

  let web: Globals | undefined;
  let loading = false;
  const load = (name: string): unknown => {
    // The library looks for native versions of what it provides.
    if (loading) return undefined;
    if (!web) {
      loading = true;
      try {
        web = loadScript<{ create(services: Services): Globals }>(services, roots, 'web').create(services);
      } finally {
        loading = false;
      }
      onLoad(web);
    }
    return web[name];
  };
  for (const name of WEB_GLOBALS) {
    const get = (): unknown => load(name);
    defineProperty(roots, name, { get });
    defineProperty(global, name, { get, set: (value) => define(global, name, value), configurable: true });
  }
  return roots;
}
