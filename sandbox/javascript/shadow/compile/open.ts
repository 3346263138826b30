// A loop or callback that is still being written may yet change what it has read. Its first round is run as it
// stands. Before the next, whatever the rest of it is likely to change becomes unknown.
//
//     for (const x of xs) { f(x + last);       for (const x of xs) { f(x + last); R.mayChange(g_last) }
import type { AnyNode, Identifier, Node } from 'acorn';
import { simple } from 'acorn-walk';
import { holds } from '../../syntax/nodes.js';
import { identifierOf, kindOf, within } from '../../syntax/scopes.js';
import { R, type Context } from './context.js';

const GROWING_METHODS = new Set(['push', 'unshift', 'add', 'set']);

function grownNames(body: Node): Set<string> {
  const names = new Set<string>();
  simple(body, {
    MemberExpression({ object, property }) {
      // In `groups[key].push(x)` it is not `groups` that grows, and the change itself shows what does.
      if (object.type === 'MemberExpression' && object.computed) return;
      if (GROWING_METHODS.has((property as Identifier).name)) names.add(pathOf(object)?.split('.')[0] ?? '');
    },
  });
  return names;
}

/** Code for the end of the open `holder`, concerning the outer variables that `parts` of it read. */
export function unfinishedBody(context: Context, holder: AnyNode, ...parts: Node[]): string {
  const { scopes } = context;
  // A variable that the open code already assigns is taken to change in that way only.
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
      statements.add(`${name.name}=${R}.unfinished(${name.name});`);
    } else statements.add(`${R}.mayGrow(()=>${name.name},${grows});`);
  }
  return [...statements].join('');
}

/** `a.b.c` for a chain of plain property reads. */
function pathOf(node: AnyNode): string | undefined {
  if (node.type === 'Identifier') return node.name;
  const object = node.type === 'MemberExpression' && pathOf(node.object);
  if (!object) return undefined;
  return node.computed ? object : `${object}.${(node.property as Identifier).name}`;
}

/** Whether anything in a loop could change the outcome of its test. A call to a helper is not looked into. */
function affectsTest(loop: AnyNode, test: AnyNode): boolean {
  if (holds(test, ['CallExpression', 'AwaitExpression'])) return true;
  const changed: (string | undefined)[] = [];
  const tested: string[] = [];
  const parts = ['body', 'update', 'test'].flatMap(
    (part) => (loop as unknown as Record<string, AnyNode | null>)[part] ?? [],
  );
  for (const part of parts) {
    simple(part, {
      AssignmentExpression: ({ left }) => changed.push(pathOf(left)),
      UpdateExpression: ({ argument }) => changed.push(pathOf(argument)),
      CallExpression: ({ callee }) => callee.type === 'MemberExpression' && changed.push(pathOf(callee.object)),
    });
  }
  simple(test, { Expression: (node) => tested.push(`${pathOf(node)}.`) });
  return changed.some((path) => path && tested.some((read) => read.startsWith(`${path}.`)));
}

/**
 * Whether an open loop must have its way out still to come: nothing in it affects its test, or it counts attempts at
 * something in a `try` without using the count.
 */
export function expectsExit(context: Context, loop: AnyNode): boolean {
  if (loop.type === 'DoWhileStatement') return true;
  if (loop.type !== 'ForStatement' && loop.type !== 'WhileStatement') return false;
  if (!loop.test || !affectsTest(loop, loop.test)) return true;
  const last = loop.body.type === 'BlockStatement' ? loop.body.body.at(-1) : undefined;
  if (last?.type !== 'TryStatement') return false;
  const tested = new Set(context.scopes.inside(loop.test).map((use) => identifierOf(use).name));
  return !context.scopes.inside(last.block).some((use) => tested.has(identifierOf(use).name));
}
