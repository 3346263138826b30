// Expressions that pass unknown on. An operand that is unknown, or that holds an unknown, makes the result unknown,
// but every operand is still evaluated, so that the calls in it are made.
//
//     a + b          (t0 = a, t1 = b, convertsUnknown(t0) || convertsUnknown(t1) ? U : t0 + t1)
//     o.k            (anyUnknown(t0 = o) ? get(t0, "k") : t0.k)
import type {
  AnyNode,
  ArrayExpression,
  BinaryExpression,
  Identifier,
  MemberExpression,
  ObjectExpression,
  Property,
  SpreadElement,
  TemplateLiteral,
  UnaryExpression,
} from 'acorn';
import { compileAssignment, compileDelete, compileUpdate } from './assignments.js';
import { compileConditional, compileLogical, compileTest } from './branches.js';
import { compileCall, compileChain, compileNew, compileTagged } from './invocations.js';
import { A, L, R, U, anyUnknown, convertsUnknown, type Context } from './context.js';
import { compileClass, compileFunction, compileMethod, compileYield } from './functions.js';

const IDENTITY = new Set(['===', '!==']);
const COMPARISON = new Set(['<', '<=', '>', '>=', '===', '!==', '==', '!=']);
const CONSTANTS = new Set(['undefined', 'NaN', 'Infinity']);

export function compileExpression(context: Context, node: AnyNode): string {
  const code = compileNode(context, node);
  // An expression that ends where the text does may yet go on. Its calls are made, but its value is unknown.
  const unfinished = node.end >= context.cut && !/Function|Class/.test(node.type);
  return unfinished ? `(${code},${U})` : code;
}

function compileNode(context: Context, node: AnyNode): string {
  switch (node.type) {
    case 'Literal':
      return `(${node.raw})`;
    case 'Identifier':
      return compileIdentifier(context, node);
    case 'ThisExpression':
      return 'this';
    case 'MetaProperty':
      return node.meta.name === 'new' ? 'new.target' : U;
    case 'TemplateLiteral':
      return compileTemplate(context, node);
    case 'ArrayExpression':
      return compileList(context, node.elements);
    case 'ObjectExpression':
      return compileObject(context, node);
    case 'MemberExpression':
      return compileMember(context, node, context.temp());
    case 'UnaryExpression':
      return compileUnary(context, node);
    case 'BinaryExpression':
      return compileBinary(context, node);
    case 'SequenceExpression':
      return `(${node.expressions.map((part) => compileExpression(context, part))})`;
    case 'AwaitExpression':
      return compileAwait(context, compileExpression(context, node.argument));
    case 'YieldExpression':
      return compileYield(context, node);
    case 'AssignmentExpression':
      return compileAssignment(context, node);
    case 'UpdateExpression':
      return compileUpdate(context, node);
    case 'LogicalExpression':
      return compileLogical(context, node);
    case 'ConditionalExpression':
      return compileConditional(context, node);
    case 'CallExpression':
      return compileCall(context, node);
    case 'NewExpression':
      return compileNew(context, node);
    case 'ChainExpression':
      return compileChain(context, node);
    case 'TaggedTemplateExpression':
      return compileTagged(context, node);
    case 'FunctionExpression':
    case 'ArrowFunctionExpression':
      return `(${compileFunction(context, node)})`;
    case 'ClassExpression':
      return `(${compileClass(context, node)})`;
    default:
      throw new SyntaxError(`The shadow does not run ${node.type}`);
  }
}

export function compileAwait(context: Context, value: string): string {
  context.body.awaits = true;
  return `(yield ${R}.awaiting(${value}))`;
}

export function compileIdentifier(context: Context, node: Identifier): string {
  const variable = context.scopes.local(node);
  if (!variable) return CONSTANTS.has(node.name) ? node.name : `${context.box(node.name)}.value`;
  if (variable.defs.length > 0) return node.name;
  // An async function's body becomes a generator, which would have `arguments` of its own.
  context.body.home.preamble.add('const $$arguments=arguments;');
  return '$$arguments';
}

/** Evaluates each part in turn, then gives `result` unless one of them is unknown, or would print an unknown. */
function unlessUnknown(context: Context, parts: string[], result: (temps: string[]) => string): string {
  const temps = parts.map(() => context.temp());
  const assignments = parts.map((part, index) => `${temps[index]}=${part},`).join('');
  return `(${assignments}${temps.map((temp) => `${convertsUnknown(temp)}`).join('||')}?${U}:${result(temps)})`;
}

function compileTemplate(context: Context, { quasis, expressions }: TemplateLiteral): string {
  const text = (temps: string[]): string =>
    `\`${quasis.map(({ value }, index) => value.raw + (temps[index] ? `\${${temps[index]}}` : '')).join('')}\``;
  return expressions.length === 0
    ? text([])
    : unlessUnknown(
        context,
        expressions.map((part) => compileExpression(context, part)),
        text,
      );
}

/** An array literal or an argument list. After a spread whose length is unknown, only the front is known. */
export function compileList(context: Context, elements: ArrayExpression['elements']): string {
  const compile = (element: AnyNode | null): string => (element ? compileExpression(context, element) : '');
  if (!elements.some((element) => element?.type === 'SpreadElement'))
    return `[${elements.map((element) => `${compile(element)},`).join('')}]`;
  return `${R}.concat([${elements.map((element) => (element?.type === 'SpreadElement' ? `${R}.toArray(${compile(element.argument)})` : `[${compile(element)}]`))}])`;
}

/** The code for a key's value. */
export function compileKey(context: Context, key: AnyNode, computed: boolean): string {
  return computed
    ? compileExpression(context, key)
    : JSON.stringify(key.type === 'Literal' ? String(key.value) : (key as Identifier).name);
}

function compileObject(context: Context, { properties }: ObjectExpression): string {
  const [lost, part] = [context.temp(), context.temp()];
  let mayBeLost = false;
  const guarded = (value: string, isUnknown: string): string => {
    mayBeLost = true;
    return `(${R}.${isUnknown}(${part}=${value})?(${lost}=true,${A}.hideParts(${part}),""):${part})`;
  };
  const compile = (property: Property | SpreadElement): string => {
    if (property.type === 'SpreadElement')
      return `...${guarded(compileExpression(context, property.argument), 'anyUnknown')}`;
    const name = compileKey(context, property.key, property.computed);
    const key = property.computed ? `[${guarded(name, 'convertsUnknown')}]` : name;
    if (property.method || property.kind !== 'init') return compileMethod(context, key, property.kind, property.value);
    return `${key}:${compileExpression(context, property.value)}`;
  };
  const literal = `({${properties.map(compile)}})`;
  return mayBeLost ? `(${lost}=false,${part}=${literal},${lost}?${A}.hideParts(${part}):${part})` : literal;
}

/** Reads a property of the object in the temp `object`. */
export function readProperty(context: Context, { property, computed }: MemberExpression, object: string): string {
  if (property.type === 'PrivateIdentifier') {
    const value = `${object}.#${property.name}`;
    return `(${object}===${U}?${U}:${L}.tainted?${R}.field(${object},${value}):${value})`;
  }
  const name = compileKey(context, property, computed);
  if (!computed) return `(${anyUnknown(object)}?${R}.get(${object},${name}):${object}[${name}])`;
  const key = context.temp();
  return `(${key}=${name},${convertsUnknown(key)}||${anyUnknown(object)}?${R}.get(${object},${key}):${object}[${key}])`;
}

/** Leaves the object in the temp `object`. */
export function compileMember(context: Context, node: MemberExpression, object: string): string {
  if (node.object.type !== 'Super')
    return `(${object}=${compileExpression(context, node.object)},${readProperty(context, node, object)})`;
  context.body.home.preamble.add('const $$super=(key)=>super[key];');
  return `(${object}=this,$$super(${compileKey(context, node.property, node.computed)}))`;
}

function compileUnary(context: Context, node: UnaryExpression): string {
  const { operator, argument } = node;
  if (operator === 'delete') return compileDelete(context, argument);
  if (operator === 'void') return `(void ${compileExpression(context, argument)})`;
  const value = context.temp();
  if (operator === '!') return `((${value}=${compileTest(context, argument)})===${U}?${U}:!${value})`;
  if (operator !== 'typeof')
    return unlessUnknown(context, [compileExpression(context, argument)], ([temp]) => `${operator} ${temp}`);
  const isTopLevel = argument.type === 'Identifier' && !context.scopes.local(argument) && !CONSTANTS.has(argument.name);
  return isTopLevel
    ? `${R}.typeOf(${context.box(argument.name)})`
    : `((${value}=${compileExpression(context, argument)})===${U}?${U}:typeof ${value})`;
}

export function isLength(context: Context, node: AnyNode): node is MemberExpression {
  return (
    node.type === 'MemberExpression' &&
    !node.computed &&
    node.end < context.cut &&
    (node.property as Identifier).name === 'length'
  );
}

function compileBinary(context: Context, { operator, left, right }: BinaryExpression): string {
  const [a, b, array] = [context.temp(), context.temp(), context.temp()];
  if (left.type === 'PrivateIdentifier')
    return `((${b}=${compileExpression(context, right)})===${U}?${U}:#${left.name} in ${b})`;

  // An array with a known front has a least length, which may be enough to decide a comparison.
  const bounded = COMPARISON.has(operator) ? [left, right].find((side) => isLength(context, side)) : undefined;
  const [first, second] = [left, right].map((side) =>
    side === bounded ? compileMember(context, side as MemberExpression, array) : compileExpression(context, side),
  );
  const comparison = bounded === left ? `${b},(n,other)=>n${operator}other` : `${a},(n,other)=>other${operator}n`;
  const otherwise = bounded ? `${R}.compareLength(${array},${comparison})` : U;

  const nullish = [left, right].some(
    (side) =>
      (side.type === 'Literal' && side.raw === 'null') || (side.type === 'Identifier' && side.name === 'undefined'),
  );
  const byIdentity = IDENTITY.has(operator) || operator === 'instanceof' || (nullish && COMPARISON.has(operator));
  const unknown = (temp: string, node: AnyNode): string => {
    if (node.type === 'Literal') return 'false';
    return byIdentity ? `${temp}===${U}` : (operator === 'in' && node === right ? anyUnknown : convertsUnknown)(temp);
  };
  return `(${a}=${first},${b}=${second},${unknown(a, left)}||${unknown(b, right)}?${otherwise}:${a} ${operator} ${b})`;
}
