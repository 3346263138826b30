// Methods on an array whose rest is unknown, or on a collection with doubtful keys. A work queue is the reason: its
// front can be worked on while what earlier items will add to it is still unknown.
import type { Runtime } from './runtime.js';
import { UNKNOWN } from './unknown.js';

/** Returns the result in an array, or nothing to fall back on "all is unknown". */
type Handler<Receiver> = (
  runtime: Runtime,
  receiver: Receiver,
  args: unknown[],
  doubtful: ReadonlySet<unknown>,
) => [unknown] | undefined;

function withinFront(front: unknown[], ...indexes: unknown[]): boolean {
  return indexes.every((index) => typeof index === 'number' && index >= 0 && index <= front.length);
}

function changed<Receiver extends object>({ log }: Runtime, receiver: Receiver): Receiver {
  log.saveWhole(receiver);
  return receiver;
}

function visit(runtime: Runtime, front: unknown[], [callback]: unknown[]): unknown[] {
  const results = front.map((element, index) => runtime.apply(callback, undefined, [element, index, front]));
  runtime.exploreCallbacks([callback]);
  return runtime.heap.withRest(results);
}

const ARRAYS: Record<string, Handler<unknown[]>> = {
  'Array#push': () => [UNKNOWN],
  'Array#shift': (runtime, front) => [front.length > 0 ? changed(runtime, front).shift() : UNKNOWN],
  'Array#splice': (runtime, front, [start, count, ...added]) =>
    withinFront(front, start, count, Number(start) + Number(count))
      ? [changed(runtime, front).splice(start as number, count as number, ...added)]
      : undefined,
  'Array#slice': ({ heap }, front, [start = 0, end]) => {
    if (!withinFront(front, start) || (end !== undefined && !(typeof end === 'number' && end >= 0))) return undefined;
    return [withinFront(front, end) ? front.slice(start as number, end) : heap.withRest(front.slice(start as number))];
  },
  'Array#entries': ({ heap }, front) => [heap.withRest([...front.entries()])],
  'Array#includes': (_, front, [value]) => [value !== UNKNOWN && front.includes(value) ? true : UNKNOWN],
  'Array#map': (runtime, front, args) => [visit(runtime, front, args)],
  'Array#forEach': (runtime, front, args) => [void visit(runtime, front, args)],
};

const has: Handler<Map<unknown, unknown>> = (_, collection, [key], doubtful) => [
  key === UNKNOWN || doubtful.has(key) ? UNKNOWN : collection.has(key),
];

const COLLECTIONS: Record<string, Handler<Map<unknown, unknown> & Set<unknown>>> = {
  'Set#has': has,
  'Map#has': has,
  'Map#get': (_, map, [key], doubtful) => [key === UNKNOWN || doubtful.has(key) ? UNKNOWN : map.get(key)],
  'Set#add': (runtime, set, [key]) => (key === UNKNOWN ? undefined : [changed(runtime, set).add(key)]),
  'Map#set': (runtime, map, [key, value]) => (key === UNKNOWN ? undefined : [changed(runtime, map).set(key, value)]),
};

export const ON_PARTIAL: Record<string, Handler<never> | undefined> = { ...ARRAYS, ...COLLECTIONS };
