// Branches. When the test is unknown, each arm runs in turn under a doubt (see guest/shadow/doubts.ts): its calls are
// only guesses, and whatever it changed is unknown afterwards. The arms are written once, for both uses.
//
//     if (test) work();
//
//     let c = test, depth = D.depth;
//     if (c) try { if (c === U) D.open(1); work() } finally { if (D.depth > depth) D.rejoin(depth, 1) }
import type {
  AnyNode,
  ConditionalExpression,
  IfStatement,
  LogicalExpression,
  Statement,
  SwitchStatement,
  TryStatement,
} from 'acorn';
import { holds } from '../../syntax/nodes.js';
import { compilePattern, declareLocals } from './assignments.js';
import { hideUnevaluated } from './candidates.js';
import { A, D, R, U, type Context, type Frame } from './context.js';
import { compileExpression, compileMember, isLength } from './expressions.js';
import { compileStatement, compileStatements } from './statements.js';

const EFFECTS = [
  'CallExpression',
  'NewExpression',
  'TaggedTemplateExpression',
  'AssignmentExpression',
  'UpdateExpression',
  'YieldExpression',
] as const;
const JUMPS = ['ReturnStatement', 'BreakStatement', 'ContinueStatement'] as const;

/**
 * Wraps code in a frame, where paths that parted inside it rejoin. The `break` in `finally` overrides a jump or a
 * throw that was made on only some of those paths.
 */
export function framed({ entry, label, level }: Frame, code: string, blur: string): string {
  return `{let ${entry}=${D}.depth;${label}:try{${code}}finally{if(${D}.depth>${entry}&&${D}.rejoin(${entry},${level})){${blur};break ${label}}}}`;
}

/** An expression of which only the truth matters, which is sometimes known when the value is not. */
export function compileTest(context: Context, node: AnyNode): string {
  const [a, b] = [context.temp(), context.temp()];
  if (isLength(context, node))
    return `((${a}=${compileMember(context, node, b)})===${U}?${R}.compareLength(${b},0,(n)=>n>0):${a})`;
  if (
    node.type !== 'LogicalExpression' ||
    node.operator === '??' ||
    node.end >= context.cut ||
    holds(node.right, EFFECTS)
  ) {
    return compileExpression(context, node);
  }
  const [left, right] = [compileTest(context, node.left), compileTest(context, node.right)];
  // The unknown value is truthy, so the right side is evaluated after an unknown left, even one that was its guard.
  if (node.operator === '&&') return `((${a}=${left})&&(${b}=${right},${a}===${U}&&${b}?${U}:${b}))`;
  return `((${a}=${left})&&${a}!==${U}?${a}:(${b}=${right},${a}===${U}&&!${b}?${U}:${b}))`;
}

/**
 * Evaluates `arm`, which is the code for `node`, when the temp `test` satisfies `condition`, or under a doubt when the
 * test is unknown. An arm without effects is not worth a doubt, and `skipped` then gives the unknown in its place.
 */
export function maybe(
  context: Context,
  test: string,
  condition: string,
  arm: string,
  node: AnyNode,
  otherwise: string,
  skipped = (): string => hideUnevaluated(context, node),
): string {
  if (!holds(node, EFFECTS)) return `(${test}===${U}?${skipped()}:${condition}?${arm}:${otherwise})`;
  const [depth, value] = [context.temp(), context.temp()];
  const after = `${test}===${U}?(${D}.leaveExpression(${depth}),${A}.hide(${value}),${context.blur(node, node)}):${value}`;
  return `((${test}===${U}?(${depth}=${D}.enterExpression(),true):${condition})?(${value}=${arm},${after}):${otherwise})`;
}

/** Whether a logical operator goes on to its right side. */
export function goesOn(operator: string, value: string): string {
  if (operator.startsWith('??')) return `${value}==null`;
  return operator.startsWith('&&') ? value : `!${value}`;
}

export function compileLogical(context: Context, { operator, left, right }: LogicalExpression): string {
  const value = context.temp();
  const first = compileExpression(context, left);
  return `(${value}=${first},${maybe(context, value, goesOn(operator, value), compileExpression(context, right), right, value)})`;
}

export function compileConditional(context: Context, { test, consequent, alternate }: ConditionalExpression): string {
  const [decision, value] = [context.temp(), context.temp()];
  const first = compileTest(context, test);
  const yes = maybe(context, decision, decision, compileExpression(context, consequent), consequent, 'void 0');
  const no = maybe(context, decision, `!${decision}`, compileExpression(context, alternate), alternate, value);
  return `(${decision}=${first},${value}=${yes},${no})`;
}

function onlyThrows(context: Context, arm: Statement | null | undefined): boolean {
  const last = arm?.type === 'BlockStatement' ? arm.body.at(-1) : arm;
  return last?.type === 'ThrowStatement' && last.start < context.cut && !holds(arm!, JUMPS);
}

export function compileIf(context: Context, { test, consequent, alternate }: IfStatement): string {
  const decision = context.name('c');
  const start = `{let ${decision}=${compileTest(context, test)};`;
  const throwing = [consequent, alternate].findIndex((arm) => onlyThrows(context, arm));
  if (throwing >= 0) {
    const otherwise = alternate ? `else{${compileStatement(context, alternate)}}` : '';
    return `${start}if(${decision}===${U}){${R}.pass.dependsOnResults=true;${D}.mayThrow();${decision}=${throwing === 1}}if(${decision}){${compileStatement(context, consequent)}}${otherwise}}`;
  }
  const arm = (node: Statement): string =>
    context.inFrame((frame) =>
      framed(
        frame,
        `if(${decision}===${U})${D}.open(${frame.level});${compileStatement(context, node)}`,
        context.blur(node, node),
      ),
    );
  return `${start}if(${decision})${arm(consequent)}${alternate ? `if(!${decision}||${decision}===${U})${arm(alternate)}` : ''}}`;
}

/** With an unknown value, enters the switch at each case in turn. */
export function compileSwitch(context: Context, node: SwitchStatement, labels: string[]): string {
  const [value, chosen, index] = [context.name('v'), context.name('c'), context.name('i')];
  const other = context.temp();
  const discriminant = compileExpression(context, node.discriminant);
  const choices = node.cases.map(({ test }, i) =>
    test ? `(${other}=${compileExpression(context, test)})===${U}?${U}:${other}===${value}?${i}:` : '',
  );
  const choice = `${value}===${U}?${U}:${choices.join('')}${node.cases.findIndex(({ test }) => !test)}`;
  const attempt = context.inFrame((frame) => {
    context.body.targets.push({ labels, breakable: true, onBreak: frame });
    const cases = node.cases.map(({ consequent }, i) => `case ${i}:${compileStatements(context, consequent)}`).join('');
    context.body.targets.pop();
    return framed(
      frame,
      `if(${chosen}===${U})${D}.open(${frame.level});switch(${index}){${cases}}`,
      context.blur(node, node),
    );
  });
  return `{const ${value}=${discriminant},${chosen}=${choice};let ${index}=${chosen}===${U}?0:${chosen};do${attempt}while(${chosen}===${U}&&++${index}<${node.cases.length})}`;
}

export function compileTry(context: Context, node: TryStatement): string {
  const { block, handler, finalizer } = node;
  const guarded = context.inFrame((frame) => {
    const body = compileStatement(context, block);
    if (!handler) return body;
    const error = context.name('e');
    const binding = handler.param
      ? `${declareLocals(context, 'let', [handler.param])}${compilePattern(context, handler.param, error)};`
      : '';
    // If the block only might have thrown, the handler runs under that doubt.
    const attempt = `${R}.pass.dependsOnResults=true;try${body}finally{if(${D}.depth>${frame.entry}&&${D}.land(${frame.entry},${frame.level}))throw ${U}}`;
    return framed(
      frame,
      `try{${attempt}}catch(${error}){${R}.checkHalt();${binding}${compileStatement(context, handler.body)}}`,
      context.blur(node, block, handler),
    );
  });
  return finalizer ? `try{${guarded}}finally${compileStatement(context, finalizer)}` : guarded;
}
