// Loops. Every kind becomes a `for` with its test inside. An unknown test, or an undecided exit, puts the rest of the
// loop under a doubt, and `doubtfulRound` then decides how many more rounds are worth running.
//
//     while (test) work();
//
//     for (;;) {
//       if (D.depth > depth && (rounds = R.doubtfulRound(rounds, depth)).done) break;
//       const c = test;
//       if (c === U) D.open(1); else if (!c) break;
//       work();
//     }
import type { DoWhileStatement, ForInStatement, ForOfStatement, ForStatement, Pattern, WhileStatement } from 'acorn';
import { compileDeclaration, compilePattern, declareLocals } from './assignments.js';
import { compileTest, framed } from './branches.js';
import { D, R, U, type Context, type JumpTarget } from './context.js';
import { compileAwait, compileExpression } from './expressions.js';
import { expectsExit, unfinishedBody } from './open.js';
import { compileStatement } from './statements.js';

export type Loop = ForStatement | ForInStatement | ForOfStatement | WhileStatement | DoWhileStatement;

interface Header {
  /** The first and third clauses of the `for`. */
  start: string;
  update: string;
  test: string;
  /** Runs at the start of each round. */
  binding: string;
}

function compileIteration(context: Context, node: ForInStatement | ForOfStatement): Header {
  const cursor = context.name('i');
  const { left } = node;
  const source = compileExpression(context, node.right);
  const pattern: Pattern = left.type === 'VariableDeclaration' ? left.declarations[0]!.id : left;
  const locals =
    left.type === 'VariableDeclaration' ? declareLocals(context, left.kind === 'var' ? 'var' : 'let', [pattern]) : '';
  const awaited = node.type === 'ForOfStatement' && node.await;
  const element = awaited ? compileAwait(context, `${cursor}.value`) : `${cursor}.value`;
  return {
    start: `const ${cursor}=${R}.iterate(${node.type === 'ForInStatement' ? `${R}.keysIn(${source})` : source})`,
    update: '',
    test: awaited ? `${cursor}.accept(${compileAwait(context, `${cursor}.step()`)})` : `${cursor}.next()`,
    binding: `${locals}${compilePattern(context, pattern, element)};`,
  };
}

function compileHeader(context: Context, node: Loop): Header {
  if (node.type === 'ForInStatement' || node.type === 'ForOfStatement') return compileIteration(context, node);
  const header = { start: '', update: '', test: node.test ? compileTest(context, node.test) : 'true', binding: '' };
  if (node.type === 'DoWhileStatement') {
    const again = context.name('a');
    return { ...header, start: `let ${again}=false`, update: `${again}=true`, test: `(!${again}||${header.test})` };
  }
  if (node.type === 'WhileStatement') return header;
  header.update = node.update ? compileExpression(context, node.update) : '';
  if (node.init?.type !== 'VariableDeclaration')
    return { ...header, start: node.init ? `(${compileExpression(context, node.init)})` : '' };
  const { locals, initialize } = compileDeclaration(context, node.init);
  return { ...header, start: locals ? `${locals.slice(0, -1)},${context.name('s')}=${initialize}` : initialize };
}

export function compileLoop(context: Context, node: Loop, labels: string[]): string {
  // If the header is still open, the parser has supplied the whole body.
  const open = context.isOpen(node.body);
  return context.inFrame((loop) => {
    const { start, update, test, binding } = compileHeader(context, node);
    const round = context.inFrame((frame) => {
      const target: JumpTarget = { labels, breakable: true, onBreak: loop, onContinue: frame };
      context.body.targets.push(target);
      const body = compileStatement(context, node.body);
      context.body.targets.pop();
      if (target.continued) return framed(frame, body, context.blur(node.body, node.body));
      return context.body.yields ? `let ${frame.entry};${body}` : body;
    });

    const [rounds, decision] = [context.name('k'), context.name('c')];
    const blurInside = context.blur(
      node.body,
      node.body,
      'update' in node ? node.update : undefined,
      'test' in node ? node.test : undefined,
    );
    const guess = `if(${D}.depth>${loop.entry}&&(${rounds}=${R}.doubtfulRound(${rounds},${loop.entry})).blurred){if(${rounds}.done)break;${blurInside}}`;
    const check = `const ${decision}=${test};if(${decision}===${U})${D}.open(${loop.level});else if(!${decision})break;`;
    const parts = node.type === 'WhileStatement' ? [node.test, node.body] : [node.body];
    const end = !open
      ? ''
      : expectsExit(context, node) || node.body.start > context.cut
        ? `${R}.unfinished();break;`
        : `${node.body.type === 'BlockStatement' ? `${R}.pass.openLoop=true;` : ''}${unfinishedBody(context, node, ...parts)}`;
    return framed(
      loop,
      `let ${rounds};for(${start};;${update}){${R}.tick();${guess}${check}{${binding}{${round}}${end}}}`,
      context.blur(node, node),
    );
  });
}
