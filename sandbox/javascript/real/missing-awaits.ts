// Finds the uses of a promise that look nothing up on it, and so cannot be noticed as they run (guest/real/unawaited.ts).
//
//     if (exists(path)) …        read(path) === ''        { ...load() }        paths.filter(async (path) => …)
//
// Only what is certainly a promise counts: a call of a tool or of an async function, or a constant that holds one.
import type { AnyNode, CallExpression, Identifier } from 'acorn';
import { fullAncestor } from 'acorn-walk';
import type { ToolShape } from '../../process/protocol.js';
import type { Parsed } from '../syntax/cell.js';
import { isFunction } from '../syntax/nodes.js';
import { placeOf } from '../syntax/parse.js';
import { kindOf, type Scopes, type Variable } from '../syntax/scopes.js';

const MAX_NOTES = 3;
/** These take a callback's promise for its answer. */
const IMPATIENT = /^(filter|some|every|find(Last)?(Index)?|sort|toSorted)$/;
const READS_OWN_KEYS = /^(keys|values|entries|assign|isArray)$/;

const USED_AS_RESULT = 'a promise was used as if it were its result. Put `await` before the call that made it.';

export interface MissingAwait {
  /** Where it is, such as "line 3". */
  place: string;
  problem?: string;
}

export function notesOnAwaits(found: readonly MissingAwait[]): string[] {
  const notes = found.map(({ place, problem = USED_AS_RESULT }) => `On ${place}, ${problem}`);
  return [...new Set(notes)].slice(0, MAX_NOTES);
}

function isAsyncFunction(node: AnyNode | null | undefined): boolean {
  return Boolean(node && isFunction(node) && node.async && !node.generator);
}

/** What a variable holds for good, if its declaration says. */
function fixedValue(variable: Variable): AnyNode | null | undefined {
  const node = variable.defs[0]?.node as unknown as AnyNode | undefined;
  if (kindOf(variable) === 'FunctionName') return variable.defs.length === 1 ? node : undefined;
  return kindOf(variable) === 'const' && node?.type === 'VariableDeclarator' && node.id.type === 'Identifier'
    ? node.init
    : undefined;
}

function methodOf({ callee }: CallExpression): string {
  const isNamed = callee.type === 'MemberExpression' && !callee.computed;
  return isNamed && callee.property.type === 'Identifier' ? callee.property.name : '';
}

/** The parts of a node whose own values it tests, compares or copies. */
function inspectedBy(node: AnyNode): (AnyNode | null | undefined)[] {
  if ('test' in node) return [node.test];
  if (node.type === 'UnaryExpression' && node.operator === '!') return [node.argument];
  if (node.type === 'LogicalExpression') return [node.left];
  if (node.type === 'ForInStatement') return [node.right];
  if (node.type === 'SwitchStatement') return [node.discriminant];
  if (node.type === 'ObjectExpression')
    return node.properties.map((part) => ('argument' in part ? part.argument : undefined));
  if (node.type === 'BinaryExpression')
    return [node.left, node.right].some(({ type }) => type === 'Literal') ? [node.left, node.right] : [];
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return [];
  const isBuiltIn = node.callee.object.type === 'Identifier' && /^(Object|Array)$/.test(node.callee.object.name);
  return isBuiltIn && READS_OWN_KEYS.test(methodOf(node)) ? node.arguments.slice(-1) : [];
}

function callbackProblem(
  call: CallExpression,
  ancestors: AnyNode[],
  isAsync: (node: AnyNode) => boolean,
): string | undefined {
  const method = methodOf(call);
  if (!call.arguments[0] || !isAsync(call.arguments[0])) return undefined;
  if (IMPATIENT.test(method))
    return `\`${method}\` took each promise of its async callback for the answer. Get the answers first, with \`await Promise.all\`.`;
  // The cell waits for the calls before it ends, so only the statements that follow are misled.
  const [block, statement] = ancestors.slice(-3, -1);
  const isFollowed = (block?.type === 'Program' || block?.type === 'BlockStatement') && block.body.at(-1) !== statement;
  if (method !== 'forEach' || !isFollowed) return undefined;
  return '`forEach` did not wait for its async callback, so the code after it ran first. Use `for … of` with `await`.';
}

/** Checks one REPL's cells, and remembers which of their top-level names are async functions. */
export class AwaitCheck {
  readonly #helpers = new Set<string>();

  /** `known` are the variables of earlier cells, which hide tools. */
  check(
    { program, code }: Pick<Parsed, 'program' | 'code'>,
    scopes: Scopes,
    tools: readonly ToolShape[],
    known: ReadonlySet<string>,
  ): MissingAwait[] {
    const declared = new Map(scopes.declared.map((variable) => [variable.name, variable]));
    for (const [name, variable] of declared)
      this.#helpers[isAsyncFunction(fixedValue(variable)) ? 'add' : 'delete'](name);
    for (const use of scopes.references) {
      const name = use.identifier as unknown as Identifier;
      if (use.isWrite() && !use.init && !scopes.local(name)) this.#helpers.delete(name.name);
    }

    const variableOf = (name: Identifier): Variable | undefined => scopes.local(name) ?? declared.get(name.name);
    const isGiven = (name: Identifier): boolean => !variableOf(name) && !known.has(name.name);
    const isAsyncTool = (name: string): boolean => tools.some((tool) => tool.name === name && !tool.blocking);
    const isAsync = (node: AnyNode): boolean => {
      if (node.type === 'MemberExpression') {
        const { object, property, computed } = node;
        const isOfTools = object.type === 'Identifier' && object.name === 'tools' && isGiven(object);
        return isOfTools && !computed && isAsyncTool((property as Identifier).name);
      }
      if (node.type !== 'Identifier') return isAsyncFunction(node);
      const local = scopes.local(node);
      if (local) return isAsyncFunction(fixedValue(local));
      return this.#helpers.has(node.name) || (isGiven(node) && isAsyncTool(node.name));
    };
    const isPromise = (node: AnyNode | null | undefined): boolean => {
      const variable = node?.type === 'Identifier' && variableOf(node);
      const value = variable ? fixedValue(variable) : node;
      return value?.type === 'CallExpression' && isAsync(value.callee);
    };

    const found: [offset: number, problem?: string][] = [];
    fullAncestor(program, (node, _, ancestors) => {
      for (const part of inspectedBy(node)) if (isPromise(part)) found.push([part!.start]);
      const problem = node.type === 'CallExpression' && callbackProblem(node, ancestors, isAsync);
      if (problem) found.push([node.start, problem]);
    });
    return found
      .slice(0, MAX_NOTES)
      .map(([offset, problem]) => ({ place: `line ${placeOf(code, offset).line}`, problem }));
  }
}
