import type { Globals } from '../environment.js';

function isReference(value: unknown): value is object | symbol {
  return typeof value === 'function' || typeof value === 'symbol' || (typeof value === 'object' && value !== null);
}

/** The path from a root to each built-in: `Math.max`, `Map.prototype`, `tools.search`, `Symbol.iterator`. */
export class Builtins {
  readonly #paths = new Map<unknown, string[]>();

  /** Call it before any program can have changed what is under these roots. */
  add(roots: Globals): void {
    let level: [string[], object][] = [[[], roots]];
    for (let depth = 0; depth < 3; depth++) {
      const next: typeof level = [];
      for (const [path, holder] of level) {
        for (const key of Object.getOwnPropertyNames(holder)) {
          const { value } = Object.getOwnPropertyDescriptor(holder, key)!;
          if (!isReference(value) || this.#paths.has(value)) continue;
          this.#paths.set(value, [...path, key]);
          // The global object belongs to another context, and cannot be read from this one.
          if (
            typeof value !== 'symbol' &&
            key !== 'globalThis' &&
            (depth === 0 || key === 'prototype' || path[0] === 'Intl')
          )
            next.push([[...path, key], value]);
        }
      }
      level = next;
    }
  }

  pathOf(value: unknown): string[] | undefined {
    return this.#paths.get(value);
  }
}
