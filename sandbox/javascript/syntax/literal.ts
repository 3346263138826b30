// A model that ends a cell with `{ passed, failed }` means an object, and JavaScript reads a block, whose value is only
// `failed`. So where the last statement can be read as an object literal, it is, as in Node's REPL.
//
//     { passed, failed }          0,{ passed, failed }
//
// Parentheses would do too, but they would make a call of a line before them that has no semicolon.
import { tokTypes, type Program, type Token } from 'acorn';

export const LITERAL_PREFIX = '0,';

/** Where the braces open with which `text` ends, if a statement could start there. */
export function findFinalBraces(text: string, tokens: readonly Token[]): number | undefined {
  let index = tokens.findLastIndex(({ type }) => type !== tokTypes.semi);
  if (tokens[index]?.type !== tokTypes.braceR) return undefined;
  for (let depth = 1; depth > 0;) {
    const type = tokens[--index]?.type;
    if (!type) return undefined;
    if (type === tokTypes.braceR) depth++;
    else if (type === tokTypes.braceL || type === tokTypes.dollarBraceL) depth--;
  }
  const [before, { start }] = [tokens[index - 1], tokens[index]!];
  const follows = !before || before.type === tokTypes.semi || before.type === tokTypes.braceR;
  return follows || text.slice(before.end, start).includes('\n') ? start : undefined;
}

export function asLiteral(text: string, offset: number): string {
  return text.slice(0, offset) + LITERAL_PREFIX + text.slice(offset);
}

export function lastStatement(program: Program): Program['body'][number] | undefined {
  return program.body.findLast(({ type }) => type !== 'EmptyStatement');
}

/** Whether the braces that `asLiteral` was given were a statement of their own, and not the body of an `if` or the like. */
export function endsWithLiteral(program: Program): boolean {
  const last = lastStatement(program);
  if (last?.type !== 'ExpressionStatement' || last.expression.type !== 'SequenceExpression') return false;
  const [zero, object] = last.expression.expressions;
  return (
    zero?.type === 'Literal' &&
    object?.type === 'ObjectExpression' &&
    object.start === zero.start + LITERAL_PREFIX.length
  );
}
