import type { Globals } from '../environment.js';

function isReference(value: unknown): value is object | symbol {
  return typeof value === 'function' || typeof value === 'symbol' || (typeof value === 'object' && value !== null);
}

/** A property as it can be compared: its value, or its getter. */
function contents(holder: object, key: PropertyKey): unknown {
  const property = Object.getOwnPropertyDescriptor(holder, key)!;
  return property.get ?? property.value;
}

const MAX_CHANGES = 100;
const MAX_KEY_CHARS = 80;
/** V8 changes these by itself. */
const UNWATCHED = new Set<PropertyKey>(['arguments', 'caller']);

/** The path from a root to each built-in: `Math.max`, `Map.prototype`, `tools.search`, `Symbol.iterator`. */
export class Builtins {
  readonly #paths = new Map<unknown, string[]>();
  readonly #holders: [path: string[], holder: object, original: Map<PropertyKey, unknown>][] = [];

  /** Call it before any program can have changed what is under these roots. */
  add(roots: Globals): void {
    let level: [string[], object][] = [[[], roots]];
    for (let depth = 0; depth < 3; depth++) {
      const next: typeof level = [];
      for (const [path, holder] of level) {
        const original = new Map<PropertyKey, unknown>();
        if (depth > 0) this.#holders.push([path, holder, original]);
        for (const key of Reflect.ownKeys(holder)) {
          const { value, get } = Object.getOwnPropertyDescriptor(holder, key)!;
          original.set(key, get ?? value);
          if (typeof key === 'symbol' || !isReference(value) || this.#paths.has(value)) continue;
          this.#paths.set(value, [...path, key]);
          // The global object belongs to another context, and cannot be read from this one. The tools come by `addTool`.
          if (
            typeof value !== 'symbol' &&
            key !== 'globalThis' &&
            key !== 'tools' &&
            key !== '%functions%' &&
            (depth === 0 || key === 'prototype' || path[0] === 'Intl')
          )
            next.push([[...path, key], value]);
        }
      }
      level = next;
    }
  }

  /** Call it before any program can have changed the function. */
  addTool(name: string, call: object): void {
    const path = ['tools', name];
    this.#paths.set(call, path);
    this.#holders.push([path, call, new Map(Reflect.ownKeys(call).map((key) => [key, contents(call, key)]))]);
  }

  /** The properties of built-ins and tools that a program has added, replaced or deleted. A copy does not hold them. */
  changes(): string[] {
    const changed: string[] = [];
    for (const [path, holder, original] of this.#holders) {
      for (const key of new Set([...original.keys(), ...Reflect.ownKeys(holder)])) {
        const kept = original.has(key) && Object.hasOwn(holder, key);
        if (!UNWATCHED.has(key) && !(kept && Object.is(contents(holder, key), original.get(key))))
          changed.push([...path, String(key).slice(0, MAX_KEY_CHARS)].join('.'));
        if (changed.length === MAX_CHANGES) return changed;
      }
    }
    return changed;
  }

  pathOf(value: unknown): string[] | undefined {
    return this.#paths.get(value);
  }
}
