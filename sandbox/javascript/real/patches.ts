// A copy does not hold changes to built-ins and tools, so a restore has to name them. Looking over every built-in takes
// longer than a small cell does, and is left until some cell could have changed one.
import type { AnyNode, Program } from 'acorn';
import { ancestor } from 'acorn-walk';
import type { Scopes } from '../syntax/scopes.js';

const CONSTANTS = /^(undefined|NaN|Infinity)$/;

/** Whether a cell reaches for a prototype, or does more with a built-in or a tool than call it and read from it. */
export function mayPatch(program: Program, scopes: Scopes, code: string, known: ReadonlySet<string>): boolean {
  let found = /\bprototype\b(?!\.\w+\.call\b)|__proto__|PrototypeOf\b/.test(code);
  const declared = new Set(scopes.declared.map(({ name }) => name));
  ancestor(program, {
    Identifier(node, _, ancestors) {
      if (found || declared.has(node.name) || known.has(node.name) || scopes.local(node)) return;
      let depth = ancestors.length - 1;
      const at = (index: number): AnyNode => ancestors[index] as AnyNode;
      while ((at(depth - 1) as { object?: unknown }).object === at(depth)) depth--;
      const [used, parent] = [at(depth), at(depth - 1)];
      if (parent.type === 'UnaryExpression') found = parent.operator === 'delete';
      else if (parent.type === 'AssignmentExpression' && parent.left === used) found = true;
      else if (CONSTANTS.test(node.name) || (used !== node && node.name !== 'tools')) return;
      else if (parent.type === 'CallExpression') {
        // What is given to a method such as `map` or `filter` is only called.
        const { callee } = parent;
        const reflects = /^(Object|Reflect)\./.test(code.slice(callee.start, callee.start + 'Reflect.'.length));
        found = callee !== used && (callee.type === 'Identifier' || reflects);
      } else found = /^(VariableDeclarator|AssignmentExpression|ArrayExpression|Property)$/.test(parent.type);
    },
  });
  return found;
}
