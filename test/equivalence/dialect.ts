// What the generator needs to know of a language. Streams, tools, mishaps and checks are the same for all.
import type { LanguageName } from '../../src/index.js';
import type { PlainResult } from '../support/plain-repl.js';
import type { Kind } from './kinds.js';
import type { Code, Piece, Scope, Variable } from './scope.js';

export interface PlainTool {
  call(...args): unknown;
  /** Missing where the tool leaves it to the language. */
  blocking?: boolean;
}

export interface Oracle {
  run(source: string, options: { signal?: AbortSignal }): Promise<Omit<PlainResult, 'computeMs'>>;
  has(name: string): boolean | Promise<boolean>;
  close?(): Promise<void>;
}

export interface Dialect {
  language: LanguageName;
  /** What its cases are compared with. */
  oracleName: string;
  kinds: Kind[];
  declaration: Piece;
  statement: Piece;
  /** A statement that puts the case's kinds to use. */
  featuredStatement: Piece;
  /** A cell's last statement, which gives its value. */
  ending: Piece;
  /** `redeclared` is a string variable that the cell starts by declaring again. */
  printCell(statements: Code[], scope: Scope, redeclared?: string): string;
  /** A cell whose value has the `shown` variables. It then gives the `cleared` ones their first values, or none. */
  printState(shown: Variable[], cleared: Variable[]): string;
  openOracle(tools: Record<string, PlainTool>): Oracle | Promise<Oracle>;
}
