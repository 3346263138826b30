// Ways to look at the program's objects that run none of its code. None of them may be given a Proxy.

/** The value of a data property. */
export function own(holder: object, key: PropertyKey): unknown {
  return Object.getOwnPropertyDescriptor(holder, key)?.value;
}

/** What a built-in getter of this context says of `target`. */
export function internal(prototype: object, key: string, target: object): unknown {
  return Reflect.get(prototype, key, target);
}

export function sourceOf(target: object): string {
  return Function.prototype.toString.call(target);
}

export function isPrimitive(value: unknown): boolean {
  return value === null || (typeof value !== 'object' && typeof value !== 'function');
}
