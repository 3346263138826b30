// Reads a whole cell. There is more than one way to read some, and this picks the one that the model meant.
import type { Program, Token } from 'acorn';
import { FailureError, limitFailure } from '../../process/failure.js';
import type { Failure, SandboxLimits } from '../../process/protocol.js';
import { adviceFor } from './advice.js';
import { asLiteral, endsWithLiteral, findFinalBraces, lastStatement, LITERAL_PREFIX } from './literal.js';
import { CLOSERS, hasTypeArguments, OPENERS, parseJavaScript, placeOf, readTokens } from './parse.js';
import { stripTypes, typedColumn } from './typescript.js';

export interface Parsed {
  program: Program;
  /** The JavaScript that `program` describes. It has the lines of the source. */
  code: string;
  /** The model's column for a place in `code`. Both count from 1. */
  column(line: number, column: number): number;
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
 * Parses a text as JavaScript if it is valid JavaScript and otherwise as TypeScript. When it is neither, the
 * error is that of the reading which got further. Throws a `FailureError`.
 */
function parseEither(source: string, limits: SandboxLimits, known: ReadonlySet<string>): Parsed {
  let plain: Rejection = { message: '', line: 0, column: 0 };
  try {
    const program = parseJavaScript(source, nestingGuard(limits, source));
    if (!hasTypeArguments(program, source, known)) return { program, code: source, column: (_, column) => column };
  } catch (error) {
    plain = rejection(error, source);
  }
  let code: string | undefined;
  try {
    code = stripTypes(source);
    const program = parseJavaScript(code, nestingGuard(limits, code));
    return { program, code, column: (line, column) => typedColumn(source, line, column - 1) + 1 };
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

function attempt(source: string, limits: SandboxLimits, known: ReadonlySet<string>): Parsed | Failure {
  try {
    return parseEither(source, limits, known);
  } catch (error) {
    if (error instanceof FailureError && error.failure.name === 'SyntaxError') return error.failure;
    throw error;
  }
}

/** Reads the braces at `offset` as an object literal. Columns stay those of the source. */
function attemptLiteral(
  source: string,
  offset: number,
  limits: SandboxLimits,
  known: ReadonlySet<string>,
): Parsed | Failure {
  const start = placeOf(source, offset);
  const unshift = (line: number, column: number): number =>
    line === start.line && column > start.column ? Math.max(start.column, column - LITERAL_PREFIX.length) : column;
  const reading = attempt(asLiteral(source, offset), limits, known);
  if (!('program' in reading)) return { ...reading, column: unshift(reading.line!, reading.column!) };
  return { ...reading, column: (line, column) => unshift(line, reading.column(line, column)) };
}

/** Parses a whole cell, whose last statement may be an object literal (see literal.ts). Throws a `FailureError`. */
export function parseCell(source: string, limits: SandboxLimits, known: ReadonlySet<string>): Parsed {
  const written = attempt(source, limits, known);
  if ('program' in written && lastStatement(written.program)?.type !== 'BlockStatement') return written;
  const offset = findFinalBraces(source, readTokens(source));
  const literal = offset === undefined ? undefined : attemptLiteral(source, offset, limits, known);
  if (literal && 'program' in literal && endsWithLiteral(literal.program)) return literal;
  if ('program' in written) return written;
  const further =
    literal && 'message' in literal && (literal.line! - written.line! || literal.column! - written.column!) > 0;
  throw new FailureError(further ? literal : written);
}
