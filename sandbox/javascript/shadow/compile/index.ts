// The shadow transform: makes a statement into code that runs on, past values that it does not know. The examples in
// this folder leave out the `$$` that starts each generated name, and the checks that are not their point.
//
//     const n = size;
//
//     (function (R, D, U, link) {
//       const g_n = link("n"), g_size = link("size");
//       return function* () { R.put(g_n, g_size.value) };
//     })
import type { AnyNode, ExpressionStatement, Program } from 'acorn';
import type { UnitCode } from '../../guest/shadow/units.js';
import { entryFunction, isFunction, unexported } from '../../syntax/nodes.js';
import { Scopes, identifierOf } from '../../syntax/scopes.js';
import { readStored } from '../../syntax/stored.js';
import type { Statement } from '../../syntax/stream.js';
import { lineCounter } from '../line-counter.js';
import { Context, D, L, R, U } from './context.js';
import { compileExpression } from './expressions.js';
import { FUNCTION_ENTRY, compileFunction } from './functions.js';
import { compileStatement } from './statements.js';

/** `function (runtime, doubts, unknown, link)`, where `link` gives the box of a top-level or captured variable. */
function factory(context: Context, result: string): string {
  const links = [...context.linked].map((name) => `const ${context.box(name, false)}=$$link("${name}");`).join('');
  const sites = context.fieldSites.map((site) => `const ${site}={target:void 0,epoch:0};`).join('');
  return `(function(${R},${D},${U},$$link){const ${L}=${R}.log;${links}${sites}${result}})`;
}

/** The function in a statement that is surely about to be called: an open `(async () => {`, as in `await (async …`. */
function presumedFunction(node: AnyNode, code: string): AnyNode | undefined {
  const parts: Partial<Record<string, AnyNode | null>> = node as never;
  const inner =
    node.type === 'VariableDeclaration' ? node.declarations.at(-1)!.init : (parts.expression ?? parts.argument);
  if (isFunction(node))
    return node.params.length === 0 && /\(\s*$/.test(code.slice(Math.max(0, node.start - 80), node.start))
      ? node
      : undefined;
  return inner &&
    /^(ExpressionStatement|AwaitExpression|UnaryExpression|ReturnStatement|VariableDeclaration)$/.test(node.type)
    ? presumedFunction(inner, code)
    : undefined;
}

/** A top-level function without parameters that the statement defines. */
function definedFunction(node: AnyNode): string | undefined {
  const declarator = node.type === 'VariableDeclaration' ? node.declarations.at(-1) : undefined;
  const [id, value] = declarator ? [declarator.id, declarator.init] : ['id' in node ? node.id : undefined, node];
  return id?.type === 'Identifier' && value && isFunction(value) && value.params.length === 0 ? id.name : undefined;
}

function compileBody(context: Context, statement: Statement, node: AnyNode, alone: boolean): string {
  const called =
    entryFunction(statement.node, alone) ??
    (statement.cut < Infinity ? presumedFunction(node, statement.code) : undefined);
  if (called && isFunction(called)) {
    const definition = node.type === 'FunctionDeclaration' && node.id ? compileStatement(context, node) : '';
    return `${definition}yield ${R}.awaiting((${compileFunction(context, called)})(${called.params.length > 0 ? `${context.box('tools')}.value` : ''}));`;
  }
  return /Declaration$|Statement$/.test(node.type)
    ? compileStatement(context, node)
    : `${compileExpression(context, node)};`;
}

/**
 * `alone` says that the statement is the whole cell so far. One that cannot be compiled ends the pass over its cell.
 */
export function compileUnit(statement: Statement, alone: boolean): UnitCode {
  const { code, line, cut } = statement;
  const unit: UnitCode = { code: '', line, reads: [], evaluates: [], hoisted: false, defines: undefined };
  try {
    const scopes = new Scopes({
      ...statement.node,
      type: 'Program',
      body: [statement.node],
      sourceType: 'script',
    } as Program);
    const context = new Context(scopes, cut, lineCounter(statement));
    const node = unexported(statement.node);
    const body = node ? compileBody(context, statement, node, alone) : '';
    const declared = new Set(scopes.declared.map(({ name }) => name));
    const immediate = scopes.references
      .filter((use) => use.isReadOnly() && use.from.variableScope.type === 'global' && !scopes.local(identifierOf(use)))
      .map(identifierOf);
    return {
      // In parentheses, V8 compiles the function at once, and does not read it twice.
      code: factory(context, `return(function*(){${context.body.declareTemps()}const ${FUNCTION_ENTRY}=0;${body}})`),
      line,
      reads: [...context.read],
      evaluates: immediate
        .filter(
          ({ name, start }) =>
            context.read.has(name) &&
            !declared.has(name) &&
            !/typeof\s*$/.test(code.slice(Math.max(0, start - 10), start)),
        )
        .map(({ name }) => name),
      hoisted: node?.type === 'FunctionDeclaration' && statement.node.type !== 'ExportDefaultDeclaration',
      defines: node && definedFunction(node),
    };
  } catch {
    return unit;
  }
}

/** The factory of a function from an earlier cell. */
export function compileStored(source: string): string {
  const { program } = readStored(source);
  const context = new Context(new Scopes(program), Infinity);
  const value = compileExpression(context, (program.body[0] as ExpressionStatement).expression);
  return factory(context, `${context.body.declareTemps()}return ${value}`);
}
