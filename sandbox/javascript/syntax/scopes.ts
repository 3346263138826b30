import type { AnyNode, Identifier, Node, Program } from 'acorn';
import { analyze, type Reference, type Scope, type Variable } from 'eslint-scope';

export type { Reference, Variable };

export function within(inner: Node, outer: Node): boolean {
  return inner.start >= outer.start && inner.end <= outer.end;
}

export function identifierOf(reference: Reference): Identifier {
  return reference.identifier as unknown as Identifier;
}

/** `const`, `let` or `var` for a declared variable, else how it was bound: `Parameter`, `ClassName` and so on. */
export function kindOf({ defs: [definition] }: Variable): string | undefined {
  return definition?.type === 'Variable' ? definition.parent.kind : definition?.type;
}

/** Which variable each name in a program means. A *local* is any variable that is not at the top level. */
export class Scopes {
  /** In source order. */
  readonly references: Reference[];
  /** What the program declares at its top level. */
  readonly declared: Variable[];
  readonly #scopes = new Map<unknown, Scope[]>();
  readonly #references = new Map<Identifier, Reference>();
  readonly #locals = new Map<Identifier, Variable>();

  constructor(program: Program) {
    const tree = program as unknown as Parameters<typeof analyze>[0];
    const manager = analyze(tree, { ecmaVersion: 2026, optimistic: true, ignoreEval: true });
    for (const scope of manager.scopes)
      this.#scopes.set(scope.block, [...(this.#scopes.get(scope.block) ?? []), scope]);
    this.declared = manager.globalScope!.variables;
    this.references = manager.scopes.flatMap((scope) => scope.references);
    this.references.sort((a, b) => identifierOf(a).start - identifierOf(b).start);
    for (const variable of manager.scopes.slice(1).flatMap((scope) => scope.variables)) {
      for (const name of variable.identifiers) this.#locals.set(name as unknown as Identifier, variable);
    }
    for (const reference of this.references) {
      this.#references.set(identifierOf(reference), reference);
      const { resolved } = reference;
      if (resolved && resolved.scope.type !== 'global') this.#locals.set(identifierOf(reference), resolved);
    }
  }

  local(name: Identifier): Variable | undefined {
    return this.#locals.get(name);
  }

  reference(name: Identifier): Reference | undefined {
    return this.#references.get(name);
  }

  /** The references inside a node. */
  inside(node: Node): Reference[] {
    return this.references.slice(this.#firstFrom(node.start), this.#firstFrom(node.end));
  }

  /** The references inside a function or class to variables outside it. */
  free(node: AnyNode): Reference[] {
    return this.scopeOf(node, false)?.through ?? [];
  }

  /** The outermost or the innermost scope that a node opens. */
  scopeOf(node: AnyNode, inner: boolean): Scope | undefined {
    return this.#scopes.get(node)?.at(inner ? -1 : 0);
  }

  #firstFrom(offset: number): number {
    let low = 0;
    for (let high = this.references.length; low < high;) {
      const middle = (low + high) >> 1;
      if (identifierOf(this.references[middle]!).start < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
