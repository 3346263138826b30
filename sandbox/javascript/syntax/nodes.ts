// Questions about syntax that both transforms ask.
import type { AnyNode, Function as FunctionNode, Identifier, Pattern, Program } from 'acorn';
import { recursive, type RecursiveVisitors } from 'acorn-walk';

export type TopLevel = Program['body'][number];

export function isFunction(node: AnyNode): node is AnyNode & FunctionNode {
  return /^(Function(Declaration|Expression)|ArrowFunctionExpression)$/.test(node.type);
}

/** The statement without any `export` before it. An export list leaves nothing. */
export function unexported(statement: TopLevel): AnyNode | undefined {
  if (statement.type === 'ExportNamedDeclaration') return statement.declaration ?? undefined;
  return statement.type === 'ExportDefaultDeclaration' ? (statement.declaration as AnyNode) : statement;
}

/**
 * The function in this statement that the model means to be called: a default export, or a function that is the
 * whole cell and reads as a program rather than as a value.
 */
export function entryFunction(statement: TopLevel, alone: boolean): (AnyNode & FunctionNode) | undefined {
  const node = statement.type === 'ExpressionStatement' && alone ? statement.expression : undefined;
  if (statement.type === 'ExportDefaultDeclaration') {
    const exported = statement.declaration as AnyNode;
    return isFunction(exported) ? exported : undefined;
  }
  if (!node || !isFunction(node) || node.generator) return undefined;
  const takesTools = (param: Pattern): boolean =>
    node.async && (param.type === 'ObjectPattern' || (param as Identifier).name === 'tools');
  if (!node.params.every(takesTools)) return undefined;
  return node.async || (node.body.type === 'BlockStatement' && node.body.body.length > 0) ? node : undefined;
}

/** The variables that a pattern binds or assigns. */
export function boundNames(pattern: Pattern | null): Identifier[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern];
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => boundNames(part.type === 'Property' ? part.value : part));
    case 'ArrayPattern':
      return pattern.elements.flatMap(boundNames);
    case 'RestElement':
      return boundNames(pattern.argument);
    case 'AssignmentPattern':
      return boundNames(pattern.left);
    default:
      return [];
  }
}

const FOUND = Symbol('found');

/** Whether `root` holds a node of one of these types, looking into no function but, if asked, arrow functions. */
export function holds(root: AnyNode, types: readonly AnyNode['type'][], throughArrows = false): boolean {
  const visitors: RecursiveVisitors<null> = {
    Function(node, state, visit) {
      if (!throughArrows || node.type !== 'ArrowFunctionExpression') return;
      for (const part of [...node.params, node.body]) visit(part, state);
    },
  };
  const found = (): never => {
    throw FOUND;
  };
  try {
    recursive(root, null, { ...visitors, ...Object.fromEntries(types.map((type) => [type, found])) });
    return false;
  } catch (error) {
    if (error !== FOUND) throw error;
    return true;
  }
}
