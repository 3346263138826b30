import { getLineInfo, parse, tokenizer, tokTypes, type Options, type Program, type Token } from 'acorn';
import { full } from 'acorn-walk';
import { boundNames } from './nodes.js';

export const ACORN_OPTIONS: Options = {
  ecmaVersion: 'latest',
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
  ranges: true,
};

export const OPENERS = new Set([tokTypes.parenL, tokTypes.bracketL, tokTypes.braceL, tokTypes.dollarBraceL]);
export const CLOSERS = new Set([tokTypes.parenR, tokTypes.bracketR, tokTypes.braceR]);

const TYPE_NAMES = /^(string|number|boolean|any|unknown|object|bigint|never|Record)$/;

/** An offset as the model would count it: line and column from 1. */
export function placeOf(text: string, offset: number): { line: number; column: number } {
  const { line, column } = getLineInfo(text, offset);
  return { line, column: column + 1 };
}

export function parseJavaScript(code: string, onToken?: (token: Token) => void): Program {
  return parse(code, { ...ACORN_OPTIONS, onToken });
}

/** The tokens of a text, as far as it has any. */
export function readTokens(text: string): Token[] {
  const tokens: Token[] = [];
  try {
    for (const token of tokenizer(text, ACORN_OPTIONS)) tokens.push(token);
  } catch {
    // An open string, comment or template.
  }
  return tokens;
}

/** Parses code that was cut from its place, where a class around it may have declared private names. */
export function parseFragment(code: string, onToken?: (token: Token) => void): Program {
  return parse(code, { ...ACORN_OPTIONS, checkPrivateFields: false, onToken });
}

/**
 * Whether valid JavaScript can only have been meant as TypeScript: it compares a bare `new Set` with something, or
 * something with an undeclared `string`, as `new Set<T>(xs)` and `f<string>(x)` do.
 */
export function hasTypeArguments(program: Program, code: string, known?: ReadonlySet<string>): boolean {
  if (!/[\w$]</.test(code) || !code.includes('>(')) return false;
  const declared = new Set<string>();
  const suspects: string[] = [];
  full(program, (node) => {
    if ('id' in node && node.id) for (const { name } of boundNames(node.id)) declared.add(name);
    if ('params' in node) for (const { name } of node.params.flatMap(boundNames)) declared.add(name);
    if (node.type !== 'BinaryExpression' || node.operator !== '<') return;
    if (node.left.type === 'NewExpression' && node.left.end === node.left.callee.end) suspects.push('new');
    if (node.right.type === 'Identifier' && TYPE_NAMES.test(node.right.name)) suspects.push(node.right.name);
  });
  return suspects.some((name) => !declared.has(name) && !known?.has(name));
}
