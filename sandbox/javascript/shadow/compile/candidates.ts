// Code that lists the objects which an expression may stand for, once its value has turned out to be unknown (see
// guest/shadow/aliases.ts). It takes the expression's steps again without running any of the program's code, and it
// is evaluated only on that slow path.
//
//     const group = groups[label];
//     group.items.push(x)         A.part(group !== U ? [group] : A.part([groups], label), "items")
import type { AnyNode, CallExpression, Identifier, MemberExpression, Pattern } from 'acorn';
import { isFunction } from '../../syntax/nodes.js';
import { identifierOf, type Variable } from '../../syntax/scopes.js';
import { A, U, type Context } from './context.js';

const ANY_HIDDEN = `[${U}]`;
const NONE = '[]';
/** How many constants in a row are replaced by what they were given. */
const MAX_CONSTANTS = 4;

const PRIMITIVES = /^((Template)?Literal|(Binary|Unary|Update)Expression)$/;
const GIVES_ELEMENT = new Set(['get', 'at', 'find', 'findLast']);
const GIVES_SAME_ELEMENTS = new Set(['filter', 'slice', 'toSorted', 'toReversed', 'values']);
const GIVES_NEW_VALUE = new Set(['split', 'match', 'parse']);

/** Whether an expression can only give a primitive. */
function isPrimitive(node: AnyNode): boolean {
  return PRIMITIVES.test(node.type) || (node.type === 'Identifier' && node.name === 'undefined');
}

function union(lists: string[]): string {
  const parts = lists.filter((list) => list !== NONE);
  return parts.length > 1 ? `[${parts.map((list) => `...${list}`)}]` : (parts[0] ?? NONE);
}

function part(holders: string, key: string): string {
  return holders === NONE || holders === ANY_HIDDEN ? holders : `${A}.part(${holders},${key})`;
}

/** The keys that lead from a pattern's value to one of its names, or nothing if a default or a rest is on the way. */
function keysTo(pattern: Pattern | null, name: Identifier): string[] | undefined {
  if (pattern === name) return [];
  const steps: [string, Pattern | null][] = [];
  if (pattern?.type === 'ArrayPattern') for (const element of pattern.elements) steps.push([U, element]);
  for (const property of pattern?.type === 'ObjectPattern' ? pattern.properties : []) {
    if (property.type !== 'Property') continue;
    const { computed, key, value } = property;
    steps.push([!computed && key.type === 'Identifier' ? `"${key.name}"` : U, value]);
  }
  for (const [key, inner] of steps) {
    const rest = keysTo(inner, name);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

class Finder {
  readonly #context: Context;
  /** Inside what a constant was given: the use of that constant, which is where the code will run. */
  readonly #use: Identifier | undefined;
  readonly #depth: number;

  constructor(context: Context, use?: Identifier, depth = 0) {
    this.#context = context;
    this.#use = use;
    this.#depth = depth;
  }

  of(node: AnyNode): string {
    if (isPrimitive(node)) return NONE;
    switch (node.type) {
      case 'Identifier':
        return this.#variable(node);
      case 'ThisExpression':
        return this.#use ? ANY_HIDDEN : '[this]';
      case 'MemberExpression':
        if (node.property.type !== 'PrivateIdentifier') return part(this.of(node.object), this.key(node));
        return node.object.type === 'ThisExpression' && !this.#use ? `[this.#${node.property.name}]` : ANY_HIDDEN;
      case 'ChainExpression':
        return this.of(node.expression);
      case 'AwaitExpression':
        // A promise is not the value that it gives, so only a call can be followed.
        return node.argument.type === 'CallExpression' && node.argument.callee.type === 'Identifier'
          ? this.of(node.argument)
          : ANY_HIDDEN;
      case 'ConditionalExpression':
        return union([this.of(node.consequent), this.of(node.alternate)]);
      case 'LogicalExpression':
        return union([this.of(node.left), this.of(node.right)]);
      case 'AssignmentExpression':
        return node.left.type === 'MemberExpression' ? this.of(node.left) : ANY_HIDDEN;
      case 'ArrayExpression':
        return node.elements.length === 0 ? NONE : ANY_HIDDEN;
      case 'ObjectExpression':
        return node.properties.length === 0 ? NONE : ANY_HIDDEN;
      case 'CallExpression':
        return this.#call(node);
      default:
        return ANY_HIDDEN;
    }
  }

  /** As `of`, with what a literal would have held. */
  within(node: AnyNode | null): string {
    if (!node || isFunction(node)) return NONE;
    if (node.type === 'ArrayExpression') return union(node.elements.map((element) => this.within(element)));
    if (node.type === 'ObjectExpression') return union(node.properties.map((property) => this.within(property)));
    if (node.type === 'Property') return this.within(node.value);
    if (node.type === 'SpreadElement') return part(this.of(node.argument), U);
    if (node.type === 'ConditionalExpression') return union([node.consequent, node.alternate].map(this.within, this));
    return node.type === 'LogicalExpression' ? union([node.left, node.right].map(this.within, this)) : this.of(node);
  }

  /** For one of the names that a pattern binds, given the candidates for the pattern's value. */
  bound(pattern: Pattern, name: Identifier, value: string): string {
    return keysTo(pattern, name)?.reduce(part, value) ?? ANY_HIDDEN;
  }

  key({ computed, property }: MemberExpression): string {
    if (property.type === 'PrivateIdentifier') return U;
    if (!computed) return `"${(property as Identifier).name}"`;
    if (property.type === 'Literal') return `(${property.raw})`;
    if (property.type === 'Identifier') return this.#read(property) ?? U;
    // A field may have changed since a constant was given its value, so it is read again only on the spot.
    const isField = property.type === 'MemberExpression' && property.object.type === 'Identifier' && !this.#use;
    const holder = isField && this.#read(property.object as Identifier);
    return holder ? `${A}.field(${holder},${this.key(property)})` : U;
  }

  #call({ callee }: CallExpression): string {
    if (callee.type === 'Identifier') return `${A}.result(${this.#read(callee) ?? U})`;
    if (callee.type !== 'MemberExpression' || callee.computed) return ANY_HIDDEN;
    const { name } = callee.property as Identifier;
    if (GIVES_ELEMENT.has(name)) return `${A}.element(${this.of(callee.object)})`;
    if (GIVES_SAME_ELEMENTS.has(name) && (callee.object as Identifier).name !== 'Object')
      return `[${part(this.of(callee.object), U)}]`;
    return GIVES_NEW_VALUE.has(name) ? NONE : ANY_HIDDEN;
  }

  /** Code that reads a variable again, unless it may have changed since, or another has taken its name. */
  #read(name: Identifier): string | undefined {
    const { scopes } = this.#context;
    const variable = scopes.local(name);
    if (!variable) {
      const assigned = this.#use && this.#context.assignedTopLevel.has(name.name);
      return assigned ? undefined : `${this.#context.box(name.name)}.value`;
    }
    if (variable.defs.length === 0) return undefined;
    if (!this.#use) return name.name;
    let scope = scopes.reference(this.#use)?.from ?? null;
    while (scope && !scope.set.has(name.name)) scope = scope.upper;
    return scope?.set.get(name.name) === variable && isConstant(variable) ? name.name : undefined;
  }

  #variable(name: Identifier): string {
    const value = this.#read(name);
    if (!value) return ANY_HIDDEN;
    const variable = this.#context.scopes.local(name);
    const otherwise = variable ? this.#given(variable, name) : `${this.#context.box(name.name)}.candidates??[${U}]`;
    return otherwise === ANY_HIDDEN ? `[${value}]` : `(${value}!==${U}?[${value}]:${otherwise})`;
  }

  /** For what a local constant was given, by its declaration or by a `for…of`. */
  #given(variable: Variable, use: Identifier): string {
    const [definition] = variable.defs;
    if (definition?.type !== 'Variable' || !isConstant(variable) || this.#depth === MAX_CONSTANTS) return ANY_HIDDEN;
    const { id, init } = definition.node as unknown as { id: Pattern; init: AnyNode | null };
    const holder = variable.scope.block as unknown as AnyNode;
    const finder = new Finder(this.#context, this.#use ?? use, this.#depth + 1);
    const looped = holder.type === 'ForOfStatement' && !holder.await && holder.left === (definition.parent as unknown);
    const value = init ? finder.of(init) : looped ? part(finder.of(holder.right), U) : ANY_HIDDEN;
    return this.bound(id, definition.name as unknown as Identifier, value);
  }
}

function isConstant({ references, identifiers }: Variable): boolean {
  return references.every((use) => !use.isWrite() || identifiers[0] === (identifierOf(use) as unknown));
}

export function candidatesOf(context: Context, node: AnyNode): string {
  return new Finder(context).of(node);
}

/** The key of a member expression, which is unknown unless it can be read again. */
export function candidateKey(context: Context, node: MemberExpression): string {
  return new Finder(context).key(node);
}

/** For a top-level constant that `pattern = value` declares. */
export function candidatesBound(context: Context, pattern: Pattern, name: Identifier, value: AnyNode): string {
  const finder = new Finder(context);
  return finder.bound(pattern, name, finder.of(value));
}

/** Code that gives unknown in place of an expression which is not evaluated, and hides what it might have given. */
export function hideUnevaluated(context: Context, node: AnyNode): string {
  const candidates = new Finder(context).within(node);
  return candidates === NONE || candidates === ANY_HIDDEN ? U : `${A}.hideAll(${candidates})`;
}
