// A generated piece of code is a function from its scope to text. fast-check chooses and shrinks the pieces with no
// knowledge of names, and each finds its variables as it is printed, so every program is well formed.
import fc from 'fast-check';
import type { Kind } from './kinds.js';

/** `record` is `{ name, size, items }`, `helper` is an async function on strings, `box` has `add(text)` and `text`. */
export type Type = 'string' | 'number' | 'list' | 'record' | 'map' | 'helper' | 'formatter' | 'box' | 'promise';

export interface Variable {
  name: string;
  type: Type;
  assignable?: boolean;
}

export interface Scope {
  variables: Variable[];
  freshName(): string;
  semicolons: boolean;
  canAwait: boolean;
  /** The code races other code, so it changes nothing and throws nothing: latency must not decide the outcome. */
  racing?: boolean;
  /** The labels of the enclosing loops, innermost last. */
  loops: string[];
  kinds: Kind[];
}

export type Code = (scope: Scope) => string;
export type Piece = fc.Arbitrary<Code>;

/** The scope without the variables that these would hide. */
export function outside(scope: Scope, declared: Variable[]): Scope {
  return { ...scope, variables: scope.variables.filter(({ name }) => !declared.some((own) => own.name === name)) };
}

export function inner(scope: Scope, changes: Partial<Scope>, declared: Variable[]): Scope {
  return { ...scope, ...changes, variables: [...outside(scope, declared).variables, ...declared] };
}

/** A template whose holes are pieces. */
export function code(texts: TemplateStringsArray, ...holes: Piece[]): Piece {
  return fc
    .tuple(...holes)
    .map((parts) => (scope) => texts.reduce((source, text, i) => source + parts[i - 1](scope) + text));
}

export function literal(...texts: string[]): Piece {
  return fc.constantFrom(...texts).map((text) => () => text);
}

/** `piece` where the scope allows it, and `otherwise` elsewhere. */
export function when(allowed: (scope: Scope) => unknown, piece: Piece, otherwise: Piece): Piece {
  return fc.tuple(piece, otherwise).map((parts) => (scope) => parts[allowed(scope) ? 0 : 1](scope));
}

/** `piece`, printed in a changed scope that holds these extra variables. */
export function within(changes: Partial<Scope>, declared: Variable[], piece: Piece): Piece {
  return piece.map((part) => (scope) => part(inner(scope, changes, declared)));
}

/** A variable of this type, most often a recent one. With none in scope, `fallback`. */
export function variable(type: Type, fallback: string, { assignable = false } = {}): Piece {
  return fc.nat(5).map((index) => (scope) => {
    const found = scope.variables.filter((other) => other.type === type && (other.assignable || !assignable));
    return found.reverse()[index % found.length]?.name ?? fallback;
  });
}

/** `print` gets a fresh name, which is in scope from the next statement on. */
export function declare(
  type: Type,
  value: Piece,
  print: (name: string, value: string) => string,
  assignable = false,
): Piece {
  return value.map((part) => (scope) => {
    const name = scope.freshName();
    const text = print(name, part(scope));
    scope.variables.push({ name, type, assignable });
    return text;
  });
}
