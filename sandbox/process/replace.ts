// Replaces objects anywhere in a value that is about to be cloned. It runs in the host and in isolates alike.

type Replace = (value: object) => unknown;
type Fields = Record<string, unknown>;

/** Whether a clone of it holds none of its properties. */
function isLeaf(value: object): boolean {
  return ArrayBuffer.isView(value) || value instanceof Date || value instanceof RegExp || value instanceof ArrayBuffer;
}

/** What a clone of it would hold. A getter is not run, since the clone will run it. */
function partsOf(value: object): Iterable<unknown> {
  if (Array.isArray(value)) return value.length > 2 ** 24 ? Object.values(value) : value;
  if (value instanceof Map) return [...value.keys(), ...value.values()];
  if (value instanceof Set) return value;
  if (value instanceof Error) return [value.cause];
  return isLeaf(value) ? [] : Object.keys(value).map((key) => Object.getOwnPropertyDescriptor(value, key)!.value);
}

function holdsAny(root: object, replace: Replace): boolean {
  // Most objects hold no other, and are cheaper to look at twice than to remember.
  const opened = new Set<object>();
  for (const pending = [root]; pending.length > 0;) {
    const value = pending.pop()!;
    if (replace(value) !== undefined) return true;
    if (opened.has(value)) continue;
    const before = pending.length;
    let count = 0;
    for (const part of partsOf(value)) {
      count++;
      if (typeof part === 'object' && part !== null) pending.push(part);
    }
    if (pending.length > before || count > 16) opened.add(value);
  }
  return false;
}

/** Whether a clone of it is a plain object or an array. One of a promise, say, must still fail. */
function clonesAsFields(value: object): boolean {
  return Array.isArray(value) || Object.prototype.toString.call(value) === '[object Object]';
}

function rebuild(value: unknown, replace: Replace, copies: Map<object, unknown>): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const known = copies.get(value) ?? replace(value);
  if (known !== undefined) return known;
  const inner = (part: unknown): unknown => rebuild(part, replace, copies);
  const remember = <Copy>(copy: Copy): Copy => (copies.set(value, copy), copy);
  if (value instanceof Map) {
    const map = remember(new Map());
    for (const [key, part] of value) map.set(inner(key), inner(part));
    return map;
  }
  if (value instanceof Set) {
    const set = remember(new Set());
    for (const part of value) set.add(inner(part));
    return set;
  }
  if (value instanceof Error && 'cause' in value) {
    const error = remember(new Error(value.message, { cause: undefined }));
    return Object.assign(error, { name: value.name, stack: value.stack, cause: inner(value.cause) });
  }
  if (!clonesAsFields(value)) return value;
  const copy = remember(Array.isArray(value) ? new Array(value.length) : Object.create(null)) as Fields;
  for (const key of Object.keys(value)) copy[key] = inner((value as Fields)[key]);
  return copy;
}

/**
 * `value` with each object for which `replace` gives something replaced by that, at any depth, with cycles and aliases
 * kept. `value` itself is never changed, and is returned as it is when there is nothing to replace.
 */
export function replaceDeeply(value: unknown, replace: Replace): unknown {
  if (typeof value !== 'object' || value === null || !holdsAny(value, replace)) return value;
  return rebuild(value, replace, new Map());
}
