import { getLineInfo, parse, tokTypes, type Options, type Program, type Token } from 'acorn';
import { full } from 'acorn-walk';
import { FailureError, limitFailure } from '../../process/failure.js';
import type { SandboxLimits } from '../../process/protocol.js';
import { adviceFor } from './advice.js';
import { boundNames } from './nodes.js';
import { stripTypes, typedColumn } from './typescript.js';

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

export interface Parsed {
  program: Program;
  /** The JavaScript that `program` describes. It has the lines of the source. */
  code: string;
  /** The source was TypeScript. */
  typed: boolean;
}

/** An offset as the model would count it: line and column from 1. */
export function placeOf(text: string, offset: number): { line: number; column: number } {
  const { line, column } = getLineInfo(text, offset);
  return { line, column: column + 1 };
}

export function parseJavaScript(code: string, onToken?: (token: Token) => void): Program {
  return parse(code, { ...ACORN_OPTIONS, onToken });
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

function nestingGuard(limits: SandboxLimits, code: string): (token: Token) => void {
  let depth = 0;
  return ({ type, start }) => {
    if (CLOSERS.has(type)) depth--;
    if (OPENERS.has(type) && ++depth > limits.nestingDepth) {
      throw new FailureError({ ...limitFailure('nestingDepth', limits), ...placeOf(code, start) });
    }
  };
}

interface Rejection {
  message: string;
  line: number;
  column: number;
  advice?: () => string | undefined;
}

function rejection(error: unknown, text: string): Rejection {
  if (error instanceof FailureError) throw error;
  const { message, pos = 0 } = error as { message: string; pos?: number };
  if (message.startsWith('Not enough stack space')) throw new RangeError(message);
  return {
    message: message.replace(/ \(\d+:\d+\)$/, ''),
    ...placeOf(text, pos),
    advice: () => adviceFor(message, text, pos),
  };
}

/**
 * Parses a whole cell, as JavaScript if it is valid JavaScript and otherwise as TypeScript. When it is neither, the
 * error is that of the reading which got further. Throws a `FailureError`.
 */
export function parseCell(source: string, limits: SandboxLimits, known: ReadonlySet<string>): Parsed {
  let plain: Rejection = { message: '', line: 0, column: 0 };
  try {
    const program = parseJavaScript(source, nestingGuard(limits, source));
    if (!hasTypeArguments(program, source, known)) return { program, code: source, typed: false };
  } catch (error) {
    plain = rejection(error, source);
  }
  let code: string | undefined;
  try {
    code = stripTypes(source);
    return { program: parseJavaScript(code, nestingGuard(limits, code)), code, typed: true };
  } catch (error) {
    const typed = rejection(error, code ?? source);
    if (code !== undefined) typed.column = typedColumn(source, typed.line, typed.column - 1) + 1;
    const further = (typed.line - plain.line || typed.column - plain.column) > 0;
    const { message, line, column, advice } = further ? typed : plain;
    const remedy = advice?.();
    throw new FailureError({
      name: 'SyntaxError',
      message: remedy ? `${message.replace(/\.?$/, '.')} ${remedy}` : message,
      line,
      column,
    });
  }
}
