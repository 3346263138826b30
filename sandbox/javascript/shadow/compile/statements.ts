// Statements. A jump first tells the doubts where it is going, since under a doubt it only might be taken.
//
//     return x;          { D.leave(m, 0); return x }
//     continue;          { D.leave(m1, 2); break L2 }
import type { AnyNode, BreakStatement, ContinueStatement, LabeledStatement } from 'acorn';
import { compileDeclaration } from './assignments.js';
import { compileIf, compileSwitch, compileTry, framed } from './branches.js';
import { A, D, R, type Context } from './context.js';
import { compileExpression } from './expressions.js';
import { FUNCTION_ENTRY, compileClass, compileFunction } from './functions.js';
import { compileLoop } from './loops.js';

/** A function that returns under a doubt of its own gives unknown, which may stand for the value in this temp. */
function hideIfDoubtful(value: string): string {
  return `if(${D}.depth>${FUNCTION_ENTRY})${A}.hide(${value});`;
}

/** With `isBody`, these are all of a function, so that a final `return` passes no frame. */
export function compileStatements(context: Context, nodes: readonly AnyNode[], isBody = false): string {
  const last = nodes.at(-1);
  const plainReturn = isBody && last?.type === 'ReturnStatement';
  const code = (plainReturn ? nodes.slice(0, -1) : nodes).map((node) => compileStatement(context, node)).join('');
  if (!plainReturn) return code;
  const value = last.argument ? compileExpression(context, last.argument) : 'void 0';
  if (!context.body.returnsEarly) return `${code}return ${value};`;
  const temp = context.temp();
  return `${code}${temp}=${value};${hideIfDoubtful(temp)}return ${temp};`;
}

export function compileStatement(context: Context, node: AnyNode, labels: string[] = []): string {
  const { temps } = context.body;
  const code = compileNode(context, node, labels);
  context.body.temps = temps;
  return code;
}

function compileNode(context: Context, node: AnyNode, labels: string[]): string {
  switch (node.type) {
    case 'ExpressionStatement':
      return `(${compileExpression(context, node.expression)});`;
    case 'BlockStatement':
      return `{${compileStatements(context, node.body)}}`;
    case 'EmptyStatement':
    case 'DebuggerStatement':
      return ';';
    case 'VariableDeclaration': {
      const { locals, initialize } = compileDeclaration(context, node);
      return `${locals}${initialize};`;
    }
    case 'FunctionDeclaration':
    case 'ClassDeclaration': {
      const code = node.type === 'ClassDeclaration' ? compileClass(context, node) : compileFunction(context, node);
      return node.id && !isLocalDeclaration(context, node)
        ? `${R}.put(${context.box(node.id.name, false)},${code});`
        : code;
    }
    case 'IfStatement':
      return compileIf(context, node);
    case 'SwitchStatement':
      return compileSwitch(context, node, labels);
    case 'TryStatement':
      return compileTry(context, node);
    case 'ForStatement':
    case 'ForInStatement':
    case 'ForOfStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
      return compileLoop(context, node, labels);
    case 'LabeledStatement':
      return compileLabeled(context, node, labels);
    case 'BreakStatement':
    case 'ContinueStatement':
      return compileJump(context, node);
    case 'ReturnStatement': {
      context.body.returnsEarly = true;
      const temp = context.temp();
      const value = node.argument ? compileExpression(context, node.argument) : 'void 0';
      return `{${temp}=${value};${hideIfDoubtful(temp)}${D}.leave(${FUNCTION_ENTRY},0);return ${context.body.kind === 'cell' ? 'true' : temp}}`;
    }
    case 'ThrowStatement':
      return `throw ${D}.throwing(${compileExpression(context, node.argument)});`;
    default:
      throw new SyntaxError(`The shadow does not run ${node.type}`);
  }
}

/** A class's name also names a variable inside the class, so the question goes to the top-level scope. */
function isLocalDeclaration(context: Context, node: AnyNode): boolean {
  return !context.scopes.declared.some(({ defs }) => defs.some((definition) => (definition.node as unknown) === node));
}

function compileLabeled(context: Context, { label, body }: LabeledStatement, outer: string[]): string {
  const labels = [...outer, label.name];
  if (/^(For|While|DoWhile|Switch|Labeled)/.test(body.type)) return compileStatement(context, body, labels);
  return context.inFrame((frame) => {
    context.body.targets.push({ labels, breakable: false, onBreak: frame });
    const code = compileStatement(context, body);
    context.body.targets.pop();
    return framed(frame, code, context.blur(body, body));
  });
}

function compileJump(context: Context, { type, label }: BreakStatement | ContinueStatement): string {
  const continues = type === 'ContinueStatement';
  const target = context.body.targets.findLast(({ labels, breakable, onContinue }) =>
    label ? labels.includes(label.name) : continues ? onContinue : breakable,
  )!;
  target.continued ||= continues;
  const frame = continues ? target.onContinue! : target.onBreak;
  return `{${D}.leave(${frame.entry},${frame.level});break ${frame.label}}`;
}
