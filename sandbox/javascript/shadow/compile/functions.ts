// Functions and classes. An async function becomes a generator that the shadow's own scheduler drives, so that a whole
// pass is one synchronous call, and a doubtful path can run to its end without another task cutting in.
//
//     async (x) => await f(x)
//
//     (x) => R.async(function* () { return yield R.awaiting(f(x)) }.call(this))
import type { AnyNode, Class, Expression, Function as FunctionNode, Pattern, YieldExpression } from 'acorn';
import { compilePattern, declareLocals } from './assignments.js';
import { A, Body, D, R, U, type Context } from './context.js';
import { compileExpression, compileKey } from './expressions.js';
import { unfinishedBody } from './open.js';
import { compileStatements } from './statements.js';

/** The depth of doubt at a function's entry. */
export const FUNCTION_ENTRY = '$$m';

function compileParameters(context: Context, params: Pattern[]): { list: string; binding: string } {
  const names = params.map((param) => (param.type === 'Identifier' ? param.name : context.name('p')));
  const complex = params.flatMap((param, index) =>
    param.type === 'Identifier'
      ? []
      : [{ pattern: param.type === 'RestElement' ? param.argument : param, name: names[index]! }],
  );
  const assignments = complex.map(({ pattern, name }) => `${compilePattern(context, pattern, name)};`).join('');
  const list = names.map((name, index) => (params[index]!.type === 'RestElement' ? `...${name}` : name)).join();
  return {
    list,
    binding:
      declareLocals(
        context,
        'var',
        complex.map(({ pattern }) => pattern),
      ) + assignments,
  };
}

/** Everything from the opening parenthesis on. */
function compileSignatureAndBody(context: Context, node: FunctionNode): string {
  const isArrow = node.type === 'ArrowFunctionExpression';
  const body = new Body(isArrow ? 'arrow' : 'function', context.body);
  return context.inBody(body, () => {
    const { list, binding } = compileParameters(context, node.params);
    let code =
      node.body.type === 'BlockStatement'
        ? compileStatements(context, node.body.body, true)
        : `return ${compileExpression(context, node.body)};`;
    // If the parser supplied the closing brace, a `return` may still come, so the result is unknown.
    if (context.isOpen(node)) code += `${unfinishedBody(context, node as AnyNode, node.body)}return ${U};`;
    if (body.yields) code = `let $$lost=false;${code};if($$lost)return ${U};`;
    if (body.returnsEarly)
      code = `try{${code}}finally{if(${D}.depth>${FUNCTION_ENTRY}&&${D}.rejoin(${FUNCTION_ENTRY},0))return ${U}}`;
    code = `${body.declareTemps()}if(${R}.enter())return ${U};let ${FUNCTION_ENTRY}=${D}.depth;${binding}${code}`;
    if (node.async)
      code = `return ${R}.${node.generator ? 'asyncGenerator' : 'async'}(function*(){${code}}.call(this))`;
    return `(${list})${isArrow ? '=>' : ''}{${[...body.preamble].join('')}${code}}`;
  });
}

function star({ generator, async }: FunctionNode): string {
  return generator && !async ? '*' : '';
}

export function compileFunction(context: Context, node: FunctionNode): string {
  const head = node.type === 'ArrowFunctionExpression' ? '' : `function${star(node)} ${node.id?.name ?? ''}`;
  return head + compileSignatureAndBody(context, node);
}

export function compileMethod(context: Context, key: string, kind: string, value: Expression): string {
  const node = value as FunctionNode;
  return `${kind === 'get' || kind === 'set' ? `${kind} ` : star(node)}${key}${compileSignatureAndBody(context, node)}`;
}

/** An arrow function around a field's initialiser or a static block, which gives it temps of its own. */
function compileInitializer(context: Context, compile: () => string): string {
  const body = new Body('function', context.body);
  const code = context.inBody(body, compile);
  return `(()=>{${[...body.preamble].join('')}${body.declareTemps()}let ${FUNCTION_ENTRY}=${D}.depth;${code}})()`;
}

export function compileClass(context: Context, node: Class): string {
  const parent = node.superClass ? `extends(${compileExpression(context, node.superClass)})` : '';
  for (const member of node.body.body) {
    if (member.type === 'MethodDefinition' && member.kind === 'set' && member.key.type === 'PrivateIdentifier')
      context.privateSetters.add(member.key.name);
  }
  const members = node.body.body.map((member) => {
    if (member.type === 'StaticBlock')
      return `static{${compileInitializer(context, () => compileStatements(context, member.body))}}`;
    const name =
      member.key.type === 'PrivateIdentifier'
        ? `#${member.key.name}`
        : compileKey(context, member.key, member.computed);
    const key = member.computed ? `[${name}]` : name;
    const prefix = member.static ? 'static ' : '';
    if (member.type === 'MethodDefinition') return prefix + compileMethod(context, key, member.kind, member.value);
    const { value } = member;
    return `${prefix}${key}${value ? `=${compileInitializer(context, () => `return ${compileExpression(context, value)}`)}` : ''};`;
  });
  return `class ${node.id?.name ?? ''} ${parent}{${members.join('')}}`;
}

/**
 * A doubtful `yield` loses the generator's place: it yields nothing more, and returns unknown, which its consumer
 * reads as an unknown rest. After a certain one, the consumer's doubts may have changed, so the frames look again.
 */
function yieldValue(context: Context, value: string): string {
  const temp = context.temp();
  const refresh = [FUNCTION_ENTRY, ...context.body.frames.map(({ entry }) => entry)]
    .map((entry) => `${entry}=`)
    .join('');
  const doubtful = `${D}.depth>${FUNCTION_ENTRY}?($$lost=true,${A}.hide(${temp}))`;
  return `(${temp}=${value},${doubtful}:$$lost?(${A}.hide(${temp}),yield ${R}.REST):(${temp}=yield ${temp},${refresh}${D}.depth,${temp}))`;
}

export function compileYield(context: Context, { argument, delegate }: YieldExpression): string {
  context.body.yields = true;
  const value = argument ? compileExpression(context, argument) : 'void 0';
  if (!delegate) return yieldValue(context, value);
  const temp = context.temp();
  const delegation = `(yield*${R}.delegate(${temp}))`;
  return `(${temp}=${value},${D}.depth>${FUNCTION_ENTRY}||$$lost?($$lost=true,${A}.hideParts(${temp})):${delegation})`;
}
