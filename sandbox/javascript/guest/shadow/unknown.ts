/** Marks each native function with how it is to be called (see natives.ts). The program's own functions have none. */
export const MODEL = Symbol('model');

/** Thrown when a native tries to look inside an unknown. Whoever called the native catches it. */
export const INSPECTED = Symbol('inspected');

function refuse(): never {
  throw INSPECTED;
}

/**
 * The value of whatever the shadow cannot know yet. It can be stored and passed on. It is an object, so it is truthy.
 */
export const UNKNOWN: object = Object.freeze(
  Object.assign(Object.create(null), { [MODEL]: 'unknown', [Symbol.toPrimitive]: refuse, toJSON: refuse }),
);

export type Callable = (...args: unknown[]) => unknown;

export function isObject(value: unknown): value is object {
  return typeof value === 'object' ? value !== null : typeof value === 'function';
}
