// Assignments and patterns. Every write that could outlive a pass goes through the undo log: to a top-level variable,
// to a property, or to a local of an enclosing function. Patterns become plain reads and writes.
//
//     total = x          R.put(g_total, x)
//     o.k = x            o === U ? A.write(candidates, "k", x) : R.heap.writable(o, "k", x) && (o.k = x)
//     let { a } = o      let a; a = R.get(o, "a")
import type {
  AnyNode,
  ArrayPattern,
  AssignmentExpression,
  Identifier,
  MemberExpression,
  ObjectPattern,
  Pattern,
  UpdateExpression,
  VariableDeclaration,
} from 'acorn';
import { boundNames } from '../../syntax/nodes.js';
import { goesOn, maybe } from './branches.js';
import { candidatesBound, candidatesOf, hideUnevaluated } from './candidates.js';
import { A, D, L, R, U, anyUnknown, convertsUnknown, type Context } from './context.js';
import { compileExpression, compileIdentifier, compileKey, readProperty } from './expressions.js';

/** Something that can be assigned. `setup` evaluates its parts, once, and ends in a comma. */
interface Place {
  setup: string;
  read(): string;
  /** `value` is a temp. */
  write(value: string): string;
  /** Code to run before a write that may replace an object. It ends in a comma. */
  replacing?: string;
}

function variablePlace(context: Context, node: Identifier): Place {
  const { name } = node;
  const write = (value: string): string => {
    if (!context.scopes.local(node)) {
      const box = context.box(name, false);
      return `(${box}.epoch===${L}.epoch?${box}.value=${value}:${R}.put(${box},${value}))`;
    }
    const remember = context.isCaptured(node)
      ? `${R}.logsLocals()&&${R}.remember(()=>${name},($$v)=>${name}=$$v),`
      : '';
    return `(${remember}${name}=${value})`;
  };
  // Under a doubt the variable will be blurred, and may then still stand for what it held before.
  const isAssigned = context.scopes.local(node)?.identifiers.includes(node as never) === false;
  const replacing = isAssigned ? `${D}.depth>0&&${A}.hide(${name}),` : '';
  return { setup: '', read: () => compileIdentifier(context, node), write, replacing };
}

/** Code that logs a `#private` field of the temp `object`, unless this place has just done so. It ends in a comma. */
function saveField(context: Context, object: string, field: string): string {
  const site = context.name('f');
  context.fieldSites.push(site);
  const accessors = `($$o)=>$$o.${field},($$o,$$v)=>$$o.${field}=$$v`;
  return `${site}.target===${object}&&${site}.epoch===${L}.epoch||${R}.saveField(${site},${object},${accessors}),`;
}

function propertyPlace(context: Context, node: MemberExpression): Place {
  const [object, key] = [context.temp(), context.temp()];
  const setup = `${object}=${node.object.type === 'Super' ? 'this' : compileExpression(context, node.object)},`;
  if (node.property.type === 'PrivateIdentifier') {
    const field = `#${node.property.name}`;
    const save = context.privateSetters.has(node.property.name) ? '' : saveField(context, object, field);
    return {
      setup,
      read: () => readProperty(context, node, object),
      write: (value) => `(${object}===${U}?${A}.write([${U}],${U},${value}):(${save}${object}.${field}=${value}))`,
    };
  }
  return {
    setup: `${setup}${key}=${compileKey(context, node.property, node.computed)},`,
    read: () => `(${convertsUnknown(key)}||${anyUnknown(object)}?${R}.get(${object},${key}):${object}[${key}])`,
    write: (value) =>
      `((${object}===${L}.lastList&&typeof ${key}==="number"||(${object}===${U}?${A}.write(${candidatesOf(context, node.object)},${key},${value}):${R}.heap.writable(${object},${key},${value})))&&(${object}[${key}]=${value}))`,
  };
}

function placeOf(context: Context, node: AnyNode): Place {
  return node.type === 'Identifier' ? variablePlace(context, node) : propertyPlace(context, node as MemberExpression);
}

function compileObjectPattern(context: Context, { properties }: ObjectPattern, object: string): string[] {
  const keys: string[] = [];
  return properties.map((property) => {
    if (property.type === 'RestElement')
      return compilePattern(context, property.argument, `${R}.without(${object},[${keys}])`);
    const key = context.temp();
    keys.push(key);
    return `${key}=${compileKey(context, property.key, property.computed)},${compilePattern(context, property.value, `${R}.get(${object},${key})`)}`;
  });
}

function compileArrayPattern(context: Context, { elements }: ArrayPattern, list: string): string[] {
  const hasRest = elements.at(-1)?.type === 'RestElement';
  const parts = elements.flatMap((element, index) =>
    element
      ? [compilePattern(context, element.type === 'RestElement' ? element.argument : element, `${list}[${index}]`)]
      : [],
  );
  return [`${list}=${R}.take(${list},${elements.length - Number(hasRest)},${hasRest})`, ...parts];
}

/** Assigns the result of the code `value` to a pattern, and gives that result. */
export function compilePattern(context: Context, pattern: Pattern, value: string): string {
  const temp = context.temp();
  if (pattern.type === 'AssignmentPattern') {
    const fallback = compileExpression(context, pattern.right);
    const given = `${temp}===${U}?${hideUnevaluated(context, pattern.right)}:${temp}`;
    return compilePattern(context, pattern.left, `((${temp}=${value})===void 0?${fallback}:${given})`);
  }
  if (pattern.type === 'ObjectPattern')
    return `(${[`${temp}=${value}`, ...compileObjectPattern(context, pattern, temp), temp]})`;
  if (pattern.type === 'ArrayPattern') {
    const list = context.temp();
    return `(${[`${list}=${temp}=${value}`, ...compileArrayPattern(context, pattern, list), temp]})`;
  }
  const place = placeOf(context, pattern);
  return `(${place.setup}${temp}=${value},${place.replacing ?? ''}${place.write(temp)},${temp})`;
}

export function compileAssignment(context: Context, node: AssignmentExpression): string {
  const { operator, left, right } = node;
  if (operator === '=') return compilePattern(context, left, compileExpression(context, right));
  const place = placeOf(context, left);
  const [old, value] = [context.temp(), context.temp()];
  const start = `${place.setup}${old}=${place.read()}`;
  const operand = `${value}=${compileExpression(context, right)}`;
  if (/^(&&|\|\||\?\?)=$/.test(operator)) {
    const arm = `(${operand},${place.replacing ?? ''}${place.write(value)},${value})`;
    return `(${start},${maybe(context, old, goesOn(operator, old), arm, node, old)})`;
  }
  const result = `${convertsUnknown(old)}||${convertsUnknown(value)}?${U}:${old}${operator.slice(0, -1)}${value}`;
  return `(${start},${operand},${value}=${result},${place.write(value)},${value})`;
}

export function compileUpdate(context: Context, { argument, operator, prefix }: UpdateExpression): string {
  const place = placeOf(context, argument);
  const [value, result] = [context.temp(), context.temp()];
  const update = prefix ? operator + value : value + operator;
  return `(${place.setup}${value}=${place.read()},${result}=${value}===${U}?${U}:${update},${place.write(value)},${result})`;
}

export function compileDelete(context: Context, node: AnyNode): string {
  if (node.type === 'ChainExpression' && node.expression.type === 'MemberExpression') {
    const { object, property, computed } = node.expression;
    const holder = compileExpression(context, { ...node, expression: object as MemberExpression });
    return `${R}.remove(${holder}??{},${compileKey(context, property, computed)})`;
  }
  if (node.type !== 'MemberExpression') return U;
  const object = context.temp();
  const parts = `${object}=${compileExpression(context, node.object)},${compileKey(context, node.property, node.computed)}`;
  return `${R}.remove(${parts},${object}===${U}&&${candidatesOf(context, node.object)})`;
}

/** Declares the locals among the names that these patterns bind. */
export function declareLocals(context: Context, keyword: 'let' | 'var', patterns: Pattern[]): string {
  const names = patterns.flatMap(boundNames).filter((name) => context.scopes.local(name));
  return names.length > 0 ? `${keyword} ${names.map(({ name }) => name)};` : '';
}

/** The locals to declare, and an expression that initialises everything. */
export function compileDeclaration(
  context: Context,
  { kind, declarations }: VariableDeclaration,
): { locals: string; initialize: string } {
  const parts = declarations.flatMap(({ id, init }) => {
    const topLevel = boundNames(id).filter((name) => !context.scopes.local(name));
    const notes = topLevel.map((name) => {
      const box = context.box(name.name, false);
      const isAlias = kind === 'const' && init && !context.isOpen(init);
      const candidates = isAlias ? `,${box}.value===${U}?${candidatesBound(context, id, name, init)}:void 0` : '';
      return `${R}.declare(${box},${kind !== 'const'}${candidates})`;
    });
    if (!init && kind === 'var') return notes;
    return [compilePattern(context, id, init ? compileExpression(context, init) : 'void 0'), ...notes];
  });
  return {
    locals: declareLocals(
      context,
      kind === 'var' ? 'var' : 'let',
      declarations.map(({ id }) => id),
    ),
    initialize: `(${[...parts, 0]})`,
  };
}
