import { getLineInfo, parse, tokTypes, type Options, type Program, type Token } from 'acorn';
import { FailureError, limitFailure } from '../common/failure.js';
import type { SandboxLimits } from '../common/protocol.js';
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
}

function rejection(error: unknown, text: string): Rejection {
  if (error instanceof FailureError) throw error;
  const { message, pos = 0 } = error as { message: string; pos?: number };
  if (message.startsWith('Not enough stack space')) throw new RangeError(message);
  return { message: message.replace(/ \(\d+:\d+\)$/, ''), ...placeOf(text, pos) };
}

/**
 * Parses a whole cell, as JavaScript if it is valid JavaScript and otherwise as TypeScript. When it is neither, the
 * error is that of the reading which got further. Throws a `FailureError`.
 */
export function parseCell(source: string, limits: SandboxLimits): Parsed {
  let plain: Rejection;
  try {
    return { program: parseJavaScript(source, nestingGuard(limits, source)), code: source, typed: false };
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
    throw new FailureError({ name: 'SyntaxError', ...(further ? typed : plain) });
  }
}
