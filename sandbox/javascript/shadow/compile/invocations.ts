// Calls. A function of the program's own is called directly. A native goes through its model (guest/shadow/natives.ts),
// since it would take an unknown for an ordinary object, or change something without logging it.
//
//     list.push(x)       (t0 = list.push, R.direct(t0, list, x) ? t0.call(list, x) : R.apply(t0, list, [x]))
import type {
  AnyNode,
  CallExpression,
  ChainExpression,
  Identifier,
  MemberExpression,
  NewExpression,
  TaggedTemplateExpression,
} from 'acorn';
import { isFunction } from '../../syntax/nodes.js';
import { maybe } from './branches.js';
import { candidateKey, candidatesOf } from './candidates.js';
import { A, R, U, type Context } from './context.js';
import { compileExpression, compileList, compileMember, readProperty } from './expressions.js';

/** Methods that call their callback whatever arguments are still to come. `reduce` gets an unknown start. */
const EAGER_METHODS = new Set(['map', 'forEach', 'flatMap', 'filter', 'reduce', 'then', 'from']);
const DATA_PROTOTYPES = [String.prototype, Array.prototype, Number.prototype];
const CHANGING_METHODS = new Set('push pop shift unshift splice sort reverse fill copyWithin'.split(' '));
const MAX_DIRECT_ARGUMENTS = 3;

function methodName({ callee }: CallExpression): string | undefined {
  return callee.type === 'MemberExpression' && !callee.computed ? (callee.property as Identifier).name : undefined;
}

/** Whether a call whose closing parenthesis has not streamed may be made all the same. */
function isEager(node: CallExpression | NewExpression): boolean {
  const last = node.arguments.at(-1);
  if (node.type === 'CallExpression' && isFunction(node.callee)) return node.callee.params.length === 0;
  if (!last || !isFunction(last)) return false;
  return node.type === 'NewExpression'
    ? (node.callee as Identifier).name === 'Promise'
    : EAGER_METHODS.has(methodName(node)!);
}

/** The slow path of a call. Where the callee is unknown, each function that it may stand for is run under a doubt. */
function applyModelled(context: Context, node: CallExpression, callee: string, receiver: string, args: string): string {
  const name = methodName(node) ?? '';
  // An unknown `trim` or `split` is a method of data. Any other unknown callee may turn out to call a tool.
  const onData = DATA_PROTOTYPES.some((prototype) => name in prototype);
  if (onData && !CHANGING_METHODS.has(name)) return `${R}.apply(${callee},${receiver},${args})`;
  const target = node.callee;
  const explore =
    target.type === 'MemberExpression'
      ? `invoke(${receiver}!==${U}?[${receiver}]:${candidatesOf(context, target.object)},${candidateKey(context, target)},${args})`
      : `call(${candidatesOf(context, target)},${args})`;
  const note = onData ? '' : `${R}.callsUnknown(),`;
  return `(${callee}===${U}&&(${note}${A}.${explore}),${R}.apply(${callee},${receiver},${args}))`;
}

/** Calls the function in the temp `callee`, with `this` in `receiver`. */
function invoke(context: Context, node: CallExpression, callee: string, receiver: string): string {
  const line = context.atLine(node);
  if (context.isOpen(node) && !isEager(node)) return `(${compileList(context, node.arguments)},${U})`;
  const unknownStart = context.isOpen(node) && methodName(node) === 'reduce';
  if (node.arguments.length > MAX_DIRECT_ARGUMENTS || node.arguments.some(({ type }) => type === 'SpreadElement')) {
    const list = context.temp();
    return `(${list}=${compileList(context, node.arguments)},${line}${applyModelled(context, node, callee, receiver, list)})`;
  }
  const values = [
    ...node.arguments.map((argument) => compileExpression(context, argument)),
    ...(unknownStart ? [U] : []),
  ];
  const temps = values.map(() => context.temp());
  const direct = receiver === 'void 0' ? `${callee}(${temps})` : `${callee}.call(${[receiver, ...temps]})`;
  const assignments = values.map((value, index) => `${temps[index]}=${value},`).join('');
  return `(${assignments}${line}${R}.direct(${[callee, receiver, ...temps]})?${direct}:${applyModelled(context, node, callee, receiver, `[${temps}]`)})`;
}

/** Puts a callee in a temp. Returns the code that does so, and the temps. */
function compileCallee(context: Context, node: AnyNode): [code: string, callee: string, receiver: string] {
  const callee = context.temp();
  if (node.type !== 'MemberExpression') return [`${callee}=${compileExpression(context, node)}`, callee, 'void 0'];
  const receiver = context.temp();
  return [`${callee}=${compileMember(context, node, receiver)}`, callee, receiver];
}

export function compileCall(context: Context, node: CallExpression): string {
  if (node.callee.type === 'Super') return `super(...${compileList(context, node.arguments)})`;
  const [code, callee, receiver] = compileCallee(context, node.callee);
  return `(${code},${invoke(context, node, callee, receiver)})`;
}

export function compileNew(context: Context, node: NewExpression): string {
  const [callee, args] = [context.temp(), context.temp()];
  const parts = `${callee}=${compileExpression(context, node.callee)},${args}=${compileList(context, node.arguments)}`;
  const made = context.isOpen(node) && !isEager(node) ? U : `${context.atLine(node)}${R}.construct(${callee},${args})`;
  return `(${parts},${made})`;
}

export function compileTagged(context: Context, node: TaggedTemplateExpression): string {
  const [code, callee, receiver] = compileCallee(context, node.tag);
  const strings = `((strings)=>strings)\`${node.quasi.quasis.map(({ value }) => value.raw).join('${0}')}\``;
  const list = `[${[strings, ...node.quasi.expressions.map((part) => compileExpression(context, part))]}]`;
  return context.isOpen(node)
    ? `(${list},${U})`
    : `(${code},${context.atLine(node)}${R}.apply(${callee},${receiver},${list}))`;
}

/** `a?.b.c()`. What follows an unknown `?.` only might be evaluated. */
export function compileChain(context: Context, { expression }: ChainExpression): string {
  const links: (MemberExpression | CallExpression)[] = [];
  let base: AnyNode = expression;
  while (
    (base.type === 'MemberExpression' && base.object.type !== 'Super') ||
    (base.type === 'CallExpression' && base.callee.type !== 'Super')
  ) {
    links.unshift(base);
    base = base.type === 'MemberExpression' ? base.object : base.callee;
  }
  const [start, value, firstReceiver] = compileCallee(context, base);
  const receiver = context.temp();
  const steps = links.map((link) => {
    if (link.type === 'MemberExpression')
      return `${receiver}=${value},${value}=${readProperty(context, link, receiver)}`;
    return `${value}=${invoke(context, link, value, receiver)},${receiver}=void 0`;
  });
  const rest = steps.reduceRight((after, step, index) => {
    if (!links[index]!.optional) return `(${step},${after})`;
    const test = context.temp();
    return `(${test}=${value},${maybe(context, test, `${test}!=null`, `(${step},${after})`, expression, 'void 0', () => U)})`;
  }, value);
  return `(${start},${receiver}=${firstReceiver},${rest})`;
}
