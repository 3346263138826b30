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

/** Gives the columns of a text for those of its `asLiteral`. */
function unshifter(text: string, offset: number): Parsed['column'] {
  const start = placeOf(text, offset);
  return (line, column) =>
    line === start.line && column > start.column ? Math.max(start.column, column - LITERAL_PREFIX.length) : column;
}

/** A final block is read again, but not as TypeScript, which would take the call in `{ save(x) }` for a signature. */
function preferLiteral(written: Parsed): Parsed {
  const last = lastStatement(written.program);
  if (last?.type !== 'BlockStatement') return written;
  const code = asLiteral(written.code, last.start);
  const unshift = unshifter(written.code, last.start);
  try {
    const program = parseJavaScript(code);
    if (endsWithLiteral(program))
      return { program, code, column: (line, column) => written.column(line, unshift(line, column)) };
  } catch {
    // It is only a block.
  }
  return written;
}

/** Parses a whole cell, whose last statement may be an object literal (see literal.ts). Throws a `FailureError`. */
export function parseCell(source: string, limits: SandboxLimits, known: ReadonlySet<string>): Parsed {
  const written = attempt(source, limits, known);
  if ('program' in written) return preferLiteral(written);
  const offset = findFinalBraces(source, readTokens(source));
  if (offset === undefined) throw new FailureError(written);

  const unshift = unshifter(source, offset);
  const literal = attempt(asLiteral(source, offset), limits, known);
  if ('program' in literal) {
    if (!endsWithLiteral(literal.program)) throw new FailureError(written);
    return { ...literal, column: (line, column) => unshift(line, literal.column(line, column)) };
  }
  const column = unshift(literal.line!, literal.column!);
  const further = (literal.line! - written.line! || column - written.column!) > 0;
  throw new FailureError(further ? { ...literal, column } : written);
}
