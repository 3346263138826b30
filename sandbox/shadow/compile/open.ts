// A loop or callback that is still being written may yet change what it has read. Its first round is run as it
// stands. Before the next, whatever the rest of it is likely to change becomes unknown.
import type { AnyNode, Identifier, Node } from 'acorn';
import { simple } from 'acorn-walk';
import { identifierOf, kindOf, within } from '../../syntax/scopes.js';
import { R, type Context } from './context.js';

const GROWING_METHODS = new Set(['push', 'unshift', 'add', 'set']);

function grownNames(body: Node): Set<string> {
  const names = new Set<string>();
  simple(body, {
    MemberExpression({ object, property }) {
      if (object.type === 'Identifier' && GROWING_METHODS.has((property as Identifier).name)) names.add(object.name);
    },
  });
  return names;
}

/** Code for the end of the open `holder`, concerning the outer variables that `parts` of it read. */
export function unfinishedBody(context: Context, holder: AnyNode, ...parts: Node[]): string {
  const { scopes } = context;
  // What is assigned already has shown how it changes.
  const assigned = new Set(
    scopes
      .inside(holder)
      .filter((use) => use.isWrite())
      .map((use) => identifierOf(use).name),
  );
  const grown = new Set(parts.flatMap((part) => [...grownNames(part)]));
  const statements = new Set<string>();
  for (const name of parts.flatMap((part) => scopes.inside(part)).map(identifierOf)) {
    const variable = scopes.local(name);
    if (
      assigned.has(name.name) ||
      (variable && (variable.defs.length === 0 || within(variable.scope.block as unknown as Node, holder)))
    )
      continue;
    const grows = grown.has(name.name);
    if (!variable) statements.add(`${R}.mayChange(${context.box(name.name)},${grows});`);
    else if (/^(let|var)$/.test(kindOf(variable)!) && !/^For/.test((variable.scope.block as unknown as Node).type)) {
      statements.add(`${name.name}=${R}.unfinished();`);
    } else statements.add(`${R}.mayGrow(()=>${name.name},${grows});`);
  }
  return [...statements].join('');
}

/**
 * Whether an open loop must have an exit still to come: it has no test, or it counts attempts at something in a `try`
 * without using the count.
 */
export function expectsExit(context: Context, loop: AnyNode): boolean {
  if (loop.type === 'DoWhileStatement') return true;
  if (loop.type !== 'ForStatement' && loop.type !== 'WhileStatement') return false;
  if (!loop.test || loop.test.type === 'Literal') return true;
  const last = loop.body.type === 'BlockStatement' ? loop.body.body.at(-1) : undefined;
  if (last?.type !== 'TryStatement') return false;
  const tested = new Set(context.scopes.inside(loop.test).map((use) => identifierOf(use).name));
  return !context.scopes.inside(last.block).some((use) => tested.has(identifierOf(use).name));
}
