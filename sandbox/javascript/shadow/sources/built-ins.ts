// How values flow through built-in functions. One that is not listed gives a mixture of all that it is given.
import { KNOWN, choose, mix, type Container, type Flow, type Flows } from './flows.js';

export interface BuiltInCall {
  flows: Flows;
  receiver: Flow;
  args: Flow[];
  /** The first argument, if it is a literal. */
  literal: string | undefined;
  /** CallSites one of the arguments. */
  invoke(callee: Flow | undefined, args: Flow[]): Flow;
}

type Rule = (call: BuiltInCall) => Flow;

function all(names: string, rule: Rule): [string, Rule][] {
  return names.split(' ').map((name) => [name, rule]);
}

/** CallSites the callback for an element of `list`, as a round of a loop over it. */
function visit({ flows, invoke }: BuiltInCall, list: Flow, callback: Flow | undefined): Flow {
  const shape = flows.shape(list);
  return flows.under(shape, () => invoke(callback, [flows.element(list), shape, list]), true);
}

function copy({ flows }: BuiltInCall, lists: Flow[], shape: Flow[] = []): Flow {
  return flows.container(
    lists.map((list) => flows.element(list)),
    [...lists.map((list) => flows.shape(list)), ...shape],
  );
}

function mapped(call: BuiltInCall, list: Flow, callback: Flow | undefined): Flow {
  return call.flows.container([visit(call, list, callback)], [call.flows.shape(list)]);
}

function entries({ flows }: BuiltInCall, source: Flow): Flow {
  return flows.container([flows.entry(source)], [flows.shape(source)]);
}

function fromEntries({ flows, args: [source] }: BuiltInCall): Container {
  if (!source) return flows.container();
  const pair = flows.next(source);
  const keys = [flows.shape(source), flows.field(pair, '0')];
  return { ...flows.container([flows.field(pair, '1')], [...keys]), keys };
}

/** What decides the order that `sort` gives. */
function order({ flows, receiver, invoke, args: [compare] }: BuiltInCall): Flow {
  const element = flows.element(receiver);
  return compare ? invoke(compare, [element, element]) : flows.whole(element);
}

export const mixed: Rule = ({ flows, receiver, args, invoke }) => {
  const given = mix([receiver, ...args].map((part) => flows.whole(part)));
  const callbacks = args.filter(({ kind }) => kind === 'routine');
  return mix([given, ...callbacks.map((callback) => flows.whole(invoke(callback, [given, given])))]);
};

/** By the method's name. */
export const METHODS = new Map<string, Rule>([
  ...all('push unshift add', ({ flows, receiver, args }) => {
    for (const value of args) flows.store(receiver, undefined, value);
    return flows.shape(receiver);
  }),
  [
    'set',
    ({ flows, receiver, literal, args: [key = KNOWN, value = KNOWN] }) => {
      flows.store(receiver, literal ?? key, value);
      return receiver;
    },
  ],
  ...all('get at', ({ flows, receiver, literal, args: [key = KNOWN] }) =>
    literal === undefined ? flows.element(receiver, key) : flows.field(receiver, literal),
  ),
  ['has', ({ flows, receiver, args }) => mix([flows.shape(receiver), ...args])],
  ...all('pop shift', ({ flows, receiver }) => flows.element(receiver, KNOWN)),
  ...all('slice splice', ({ flows, receiver, args }) =>
    flows.container([flows.element(receiver, KNOWN)], [flows.shape(receiver), ...args]),
  ),
  ...all('values reverse toReversed', (call) => copy(call, [call.receiver])),
  ['sort', (call) => (call.flows.store(call.receiver, order(call), call.flows.element(call.receiver)), call.receiver)],
  ['toSorted', (call) => copy(call, [call.receiver], [order(call)])],
  ['keys', ({ flows, receiver }) => flows.shape(receiver)],
  ['entries', (call) => entries(call, call.receiver)],
  ['concat', (call) => copy(call, [call.receiver, ...call.args])],
  ...all('map forEach', (call) => mapped(call, call.receiver, call.args[0])),
  ['filter', (call) => copy(call, [call.receiver], [visit(call, call.receiver, call.args[0])])],
  ...all('find findLast', (call) => call.flows.element(call.receiver, visit(call, call.receiver, call.args[0]))),
  ...all('some every findIndex findLastIndex', (call) =>
    mix([call.flows.shape(call.receiver), visit(call, call.receiver, call.args[0])]),
  ),
  ...all('reduce reduceRight', ({ flows, receiver, invoke, args: [callback, start = flows.element(receiver)] }) => {
    const shape = flows.shape(receiver);
    const round = (sum: Flow): Flow => invoke(callback, [sum, flows.element(receiver), shape]);
    return choose(shape, [flows.under(shape, () => round(round(start)), true)]);
  }),
  ['then', ({ receiver, invoke, args: [callback] }) => invoke(callback, [receiver])],
  ['catch', ({ flows, receiver, invoke, args }) => (flows.under(KNOWN, () => invoke(args[0], [])), receiver)],
  ['finally', ({ receiver, invoke, args }) => (invoke(args[0], []), receiver)],
  ['call', ({ receiver, invoke, args }) => invoke(receiver, args.slice(1))],
]);

/** By the path from the global object. */
export const FUNCTIONS = new Map<string, Rule>([
  ...all('Promise.all Promise.resolve Object.freeze structuredClone', ({ args }) => args[0] ?? KNOWN),
  [
    'Promise.allSettled',
    ({ flows, args: [list = KNOWN] }) =>
      flows.container([flows.record({ value: flows.element(list, KNOWN) })], [flows.shape(list)]),
  ],
  [
    'Promise',
    ({ invoke, args: [executor] }) => {
      const values: Flow[] = [];
      const resolve: Flow = { kind: 'routine', call: (_, [value = KNOWN]) => (values.push(value), KNOWN) };
      invoke(executor, [resolve]);
      return choose(KNOWN, values);
    },
  ],
  ['Object.fromEntries', fromEntries],
  ['Map', (call) => ({ ...fromEntries(call), paired: true })],
  ...all('Set Object.values', (call) => copy(call, call.args.slice(0, 1))),
  ['Object.keys', ({ flows, args }) => flows.shape(args[0] ?? KNOWN)],
  ['Object.entries', (call) => entries(call, call.args[0] ?? KNOWN)],
  [
    'Object.assign',
    ({ flows, args: [target = KNOWN, ...sources] }) => {
      for (const source of sources) flows.store(target, flows.shape(source), flows.element(source));
      return target;
    },
  ],
  [
    'Array.from',
    (call) => {
      const [source = KNOWN, callback] = call.args;
      const list = call.flows.container([call.flows.next(source)], [call.flows.shape(source)]);
      return callback ? mapped(call, list, callback) : list;
    },
  ],
]);
