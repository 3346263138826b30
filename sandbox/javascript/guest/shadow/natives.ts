// How the shadow calls a native function.
//
// A native takes an unknown for an ordinary object: `[unknown].includes(1)` would be false. Too many do so to list
// them, so the rule is the other way round.
//
// A native that is given an unknown, at any depth, returns unknown, unless its model says that
// it only stores or moves values. A model also says whether the native changes an object, which must then be logged.
import type { Globals } from '../environment.js';
import { ANY_HIDDEN } from './aliases.js';
import { ON_PARTIAL } from './partial.js';
import type { Runtime } from './runtime.js';
import { INSPECTED, MODEL, UNKNOWN, isObject, type Callable } from './unknown.js';

export interface Model {
  name: string;
  /** How far into its receiver and arguments it looks. At 0 it needs them known, but not their contents. */
  depth: number;
  /** From this position on, arguments are only stored. */
  storesFrom: number;
  changes?: 'receiver' | 'argument';
  /** It goes on when its callback returns unknown. */
  collects: boolean;
  /** With primitive arguments it is safe to call directly. */
  scalar: boolean;
  /** It takes no callback and looks inside nothing, so with known arguments it is safe to call directly. */
  simple: boolean;
}

type Models = Record<string, Partial<Model>>;

function each(owner: string, names: string, model: Partial<Model>): Models {
  return Object.fromEntries(names.split(' ').map((name) => [`${owner}${name}`, model]));
}

const MODELS: Models = {
  ...each('Array#', 'push unshift', { depth: 0, storesFrom: 0, changes: 'receiver' }),
  ...each('Array#', 'pop shift reverse copyWithin', { depth: 0, changes: 'receiver' }),
  ...each('Array#', 'at slice entries keys values toReversed', { depth: 0 }),
  ...each('Array#', 'map forEach flatMap filter', { depth: 0, collects: true }),
  ...each('Array#', 'reduce reduceRight', { depth: 0, storesFrom: 1, collects: true }),
  ...each('Array#', 'find findIndex findLast findLastIndex some every concat', { depth: 0 }),
  ...each('Array#', 'includes indexOf lastIndexOf toSorted', { depth: 1 }),
  'Array#splice': { depth: 0, storesFrom: 2, changes: 'receiver' },
  'Array#fill': { depth: 0, changes: 'receiver' },
  'Array#sort': { depth: 1, changes: 'receiver' },
  'Array.from': { depth: 0, collects: true },
  'Array.of': { storesFrom: 0 },
  Array: { depth: 0 },
  'Array.isArray': { depth: 0 },
  ...each('Object.', 'keys values entries hasOwn getOwnPropertyNames getPrototypeOf create is', { depth: 0 }),
  ...each('Object#', 'hasOwnProperty toString', { depth: 0 }),
  ...each('', 'Map#set WeakMap#set', { depth: 0, storesFrom: 1, changes: 'receiver' }),
  ...each('', 'Set#add Set#delete Set#clear Map#delete Map#clear WeakSet#add WeakSet#delete WeakMap#delete', {
    depth: 0,
    changes: 'receiver',
  }),
  ...each(
    '',
    'Map#get Map#has Map#keys Map#values Map#entries Set#has Set#keys Set#values Set#entries WeakMap#get WeakMap#has WeakSet#has',
    { depth: 0 },
  ),
  ...each('', 'Map#forEach Set#forEach', { depth: 0, collects: true }),
  ...each('', 'Iterator#next Iterator#return Iterator#throw', { depth: 0, storesFrom: 0, changes: 'receiver' }),
  ...each('TypedArray#', 'set fill sort reverse copyWithin', { changes: 'receiver' }),
  ...each('URLSearchParams#', 'append delete set sort', { changes: 'receiver' }),
  ...each('', 'Object.defineProperty Object.defineProperties Reflect.defineProperty', { changes: 'argument' }),
  ...each('', 'Error TypeError RangeError SyntaxError', { depth: 1 }),
  Boolean: { depth: 0 },
  Set: { depth: 1 },
};

const SIMPLE = /^(Array#(push|pop|shift|at)|(Map|Set)#(get|has|set|add|delete))$/;
const KEEPS_NOTHING = /^(JSON\.|structuredClone$|RegExp|Object\.(keys|hasOwn)$)|#(join|includes|indexOf|has|toString)$/;
const ONLY_STORES = /#(push|unshift|add|set)$/;
const SCALAR = /^(Math\.|String[#.]|Number[#.]|parse|is(NaN|Finite)$|(en|de)codeURI|(String|Number|Boolean|BigInt)$)/;

function markFunction(target: unknown, name: string): void {
  if (typeof target !== 'function' || Object.hasOwn(target, MODEL)) return;
  const changes = /^(Date|DataView)#set/.test(name) ? 'receiver' : undefined;
  const model: Model = {
    name,
    depth: Infinity,
    storesFrom: Infinity,
    changes,
    collects: false,
    scalar: SCALAR.test(name),
    simple: SIMPLE.test(name),
    ...MODELS[name],
  };
  Object.defineProperty(target, MODEL, { value: model });
}

function markMembers(holder: unknown, prefix: string): void {
  if (!isObject(holder)) return;
  for (const key of Object.getOwnPropertyNames(holder)) {
    if (key !== 'constructor' && key !== 'prototype')
      markFunction(Object.getOwnPropertyDescriptor(holder, key)!.value, prefix + key);
  }
}

/** Gives a model to every function in `globals`, and to their methods. */
export function markNatives(globals: Globals): void {
  for (const [name, value] of Object.entries(globals)) {
    markFunction(value, name);
    markMembers(value, `${name}.`);
    if (typeof value === 'function') markMembers(value.prototype, `${name}#`);
  }
}

export function markIntrinsics(): void {
  const iterators = [
    [].values(),
    new Map().values(),
    new Set().values(),
    ''[Symbol.iterator](),
    ''.matchAll(/./g),
    function* () {}.prototype,
  ];
  for (const iterator of iterators) markMembers(Object.getPrototypeOf(iterator), 'Iterator#');
  markMembers(Object.getPrototypeOf(Uint8Array.prototype), 'TypedArray#');
}

export function modelOf(target: unknown): Model | undefined {
  return typeof target === 'function' && Object.hasOwn(target, MODEL)
    ? (target as unknown as { [MODEL]: Model })[MODEL]
    : undefined;
}

/** Notes what a native that could not be run might have returned, stored, or handed to a callback. */
export function hideInputs({ aliases }: Runtime, model: Model, receiver: unknown, args: unknown[]): void {
  if (model.scalar || KEEPS_NOTHING.test(model.name)) return;
  const changed = model.changes === 'receiver' && isObject(receiver) ? receiver : undefined;
  if (!changed || !ONLY_STORES.test(model.name)) aliases.hideParts(receiver);
  if (changed && !ONLY_STORES.test(model.name)) aliases.hide(changed);
  for (const argument of args) {
    if (typeof argument === 'function' && !ONLY_STORES.test(model.name)) continue;
    if (changed) aliases.store(changed, argument === UNKNOWN && argument === args[0] ? undefined : argument);
    else if (!model.name.includes('#')) aliases.hideParts(argument);
    else aliases.hide(argument);
  }
}

/** The arguments of `defineProperty` or `defineProperties`, changed so that what they define can be undone. */
function keptConfigurable({ name }: Model, [target, second, third]: unknown[]): unknown[] {
  const configurable = (property: unknown): object => ({ ...(property as object), configurable: true });
  if (!name.endsWith('ies')) return [target, second, configurable(third)];
  return [target, Object.fromEntries(Object.entries(second as object).map(([key, part]) => [key, configurable(part)]))];
}

/** Calls or constructs a native. `invoke` takes the arguments to use. */
export function callNative(
  runtime: Runtime,
  model: Model,
  receiver: unknown,
  args: unknown[],
  invoke: (args: unknown[]) => unknown,
): unknown {
  const { aliases, heap, log } = runtime;
  const changed = model.changes === 'receiver' ? receiver : model.changes && args[0];
  const giveUp = (): unknown => {
    hideInputs(runtime, model, receiver, args);
    runtime.exploreCallbacks(args);
    if (changed === UNKNOWN && model.changes === 'receiver') aliases.invoke(ANY_HIDDEN, model.name.split('#')[1], args);
    else if (changed === UNKNOWN) aliases.write(ANY_HIDDEN, model.name.endsWith('ies') ? UNKNOWN : args[1], UNKNOWN);
    else if (isObject(changed)) log.taint(changed, 'all');
    return UNKNOWN;
  };

  const partial = log.taints.get(receiver);
  if (partial && partial !== 'all') {
    hideInputs(runtime, model, receiver, args);
    const handled = ON_PARTIAL[model.name]?.(runtime, receiver as never, args, partial);
    return handled ? handled[0] : giveUp();
  }
  if (heap.holdsUnknown(receiver, model.depth)) return giveUp();
  const looked = Math.min(args.length, model.storesFrom);
  for (let i = 0; i < looked; i++) if (heap.holdsUnknown(args[i], model.depth)) return giveUp();

  if (model.changes === 'argument')
    for (const key of model.name.endsWith('ies') ? Object.keys(args[1] as object) : [args[1]])
      heap.writable(changed, key, UNKNOWN);
  else if (isObject(changed)) log.saveWhole(changed);
  if (changed instanceof DataView)
    log.saveWhole(new Uint8Array(changed.buffer, changed.byteOffset, changed.byteLength));
  if (receiver instanceof RegExp && (receiver.global || receiver.sticky)) log.saveKey(receiver, 'lastIndex');

  let passed = model.changes === 'argument' ? keptConfigurable(model, args) : args;
  for (let i = 0; i < looked; i++) {
    const callback = args[i];
    if (
      typeof callback !== 'function' ||
      (model.depth === 0 && !model.collects && !/^Array#(find|some|every)/.test(model.name))
    )
      continue;
    passed = passed.with(i, function (this: unknown, ...values: unknown[]): unknown {
      const result = runtime.apply(callback, this, values);
      if (result === UNKNOWN && !model.collects) throw INSPECTED;
      return result;
    } satisfies Callable);
  }
  try {
    return invoke(passed);
  } catch (error) {
    if (error !== INSPECTED) throw error;
    return giveUp();
  }
}
