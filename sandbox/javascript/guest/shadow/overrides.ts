// Natives that the general rule would make needlessly unknown, or that would change something past undoing.
import type { Runtime } from './runtime.js';
import { UNKNOWN, isObject, type Callable } from './unknown.js';

/** Returns the result in an array, or nothing to leave the call to the general rule. */
type Override = (runtime: Runtime, receiver: unknown, args: unknown[]) => [unknown] | undefined;

function isPlainArray({ heap }: Runtime, value: unknown): value is unknown[] {
  return Array.isArray(value) && !heap.anyUnknown(value);
}

/** The pairs of an iterable, if all their keys are known. */
function knownPairs(runtime: Runtime, source: unknown): [PropertyKey, unknown][] | undefined {
  const pairs = runtime.toArray(source);
  const known =
    !runtime.heap.anyUnknown(pairs) &&
    pairs.every((pair) => !runtime.heap.anyUnknown(pair) && (pair as unknown[])[0] !== UNKNOWN);
  return known ? (pairs as [PropertyKey, unknown][]) : undefined;
}

const filter: Override = (runtime, list, [predicate]) => {
  if (!isPlainArray(runtime, list)) return undefined;
  const kept: unknown[] = [];
  let decided = true;
  list.forEach((element, index) => {
    const verdict = runtime.apply(predicate, undefined, [element, index, list]);
    decided &&= verdict !== UNKNOWN;
    if (decided && verdict) kept.push(element);
  });
  return [decided ? kept : runtime.heap.withRest(kept)];
};

/** An unknown element may be an array, so flattening stops there. */
function flatten(runtime: Runtime, parts: unknown[]): [unknown] {
  return [runtime.concat(parts.map((part) => (part === UNKNOWN || Array.isArray(part) ? part : [part])))];
}

const assign: Override = ({ heap }, _, [target, ...sources]) => {
  for (const source of sources) {
    if (heap.anyUnknown(source)) heap.writable(target, UNKNOWN, UNKNOWN);
    else
      for (const [key, value] of Object.entries(source ?? {}))
        if (heap.writable(target, key, value)) Reflect.set(target as object, key, value);
  }
  return [target];
};

const unchanged: Override = (_, __, [target]) => [target];

function unknowable(name: string): Record<string, Override> {
  return { [name]: (runtime) => [runtime.unknowable(name)] };
}

const setPrototypeOf: Override = ({ heap, log }, _, [target]) => {
  if (!isObject(target) || heap.anyUnknown(target)) return undefined;
  const old = Object.getPrototypeOf(target) as object | null;
  log.add({ undo: () => Reflect.setPrototypeOf(target, old), blur: () => log.taint(target, 'all') });
  return undefined;
};

export const OVERRIDES: Record<string, Override | undefined> = {
  'Array#filter': filter,
  'Array#concat': (runtime, list, args) => flatten(runtime, [list, ...args]),
  'Array#flat': (runtime, list, args) =>
    isPlainArray(runtime, list) && args.length === 0 ? flatten(runtime, list) : undefined,
  'Array#flatMap': (runtime, list, [callback]) =>
    isPlainArray(runtime, list)
      ? flatten(
          runtime,
          list.map((element, index) => runtime.apply(callback, undefined, [element, index, list])),
        )
      : undefined,
  'Array.isArray': (_, __, [value]) => [value === UNKNOWN ? UNKNOWN : Array.isArray(value)],
  'Array.from': (runtime, _, [source, callback]) => {
    if (!isObject(source) || !(Symbol.iterator in source))
      return (source as unknown[] | undefined)?.length === (UNKNOWN as unknown)
        ? [(runtime.exploreCallbacks([callback]), UNKNOWN)]
        : undefined;
    const list = runtime.toArray(source);
    return [
      callback === undefined
        ? list
        : runtime.apply(list.map, list, [
            (element: unknown, index: number) => runtime.apply(callback, undefined, [element, index]),
          ]),
    ];
  },
  'Object.assign': assign,
  'Object.fromEntries': (runtime, _, [source]) => {
    const pairs = knownPairs(runtime, source);
    return [pairs ? Object.fromEntries(pairs) : UNKNOWN];
  },
  Map: (runtime, _, [source]) => {
    const pairs = knownPairs(runtime, source ?? []);
    return [pairs ? new Map(pairs) : UNKNOWN];
  },
  'Function#call': (runtime, target, [receiver, ...args]) => [runtime.apply(target, receiver, args)],
  'Function#apply': (runtime, target, [receiver, args]) => [
    runtime.apply(target, receiver, runtime.toArray(args ?? [])),
  ],
  'Function#bind': (runtime, target, [receiver, ...bound]) => [
    ((...args) => runtime.apply(target, receiver, [...bound, ...args])) satisfies Callable,
  ],
  'Reflect.apply': (runtime, _, [target, receiver, args]) => [runtime.apply(target, receiver, runtime.toArray(args))],
  'Reflect.set': (runtime, _, [target, key, value]) =>
    assign(runtime, _, [target, key === UNKNOWN ? key : { [key as string]: value }]) && [true],
  'Reflect.deleteProperty': (runtime, _, [target, key]) => [runtime.remove(target, key)],
  'Object.setPrototypeOf': setPrototypeOf,
  'Reflect.setPrototypeOf': setPrototypeOf,
  'Object.freeze': unchanged,
  'Object.seal': unchanged,
  'Object.preventExtensions': unchanged,
  // A function's text here is the transform's, and the host's randomness is not the real run's.
  ...unknowable('Function#toString'),
  'Date.now': (runtime) => [runtime.unknowable('Date.now', runtime.pass.readClock())],
  Date: (runtime, _, args) =>
    args.length === 0 ? [runtime.construct(Date, [runtime.unknowable('Date', runtime.pass.readClock())])] : undefined,
  ...unknowable('crypto.randomUUID'),
  'crypto.getRandomValues': (runtime, _, [view]) => [
    (runtime.heap.writable(view, runtime.unknowable('crypto.getRandomValues')), view),
  ],
  ...unknowable('eval'),
  ...unknowable('Function'),
};
