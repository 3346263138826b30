// Which variables some code may read, by its text. The host asks before it suspends a cell whose state is not all saved.
import type { AnyNode, Node, Program } from 'acorn';
import { fullAncestor, simple } from 'acorn-walk';
import type { ReadsRequest, SandboxLimits } from '../../process/protocol.js';
import type { Encoded, StateRecord } from '../../process/state.js';
import { normalize } from '../syntax/normalize.js';
import { parseCell } from '../syntax/cell.js';
import { Scopes, identifierOf, kindOf } from '../syntax/scopes.js';
import { readStored } from '../syntax/stored.js';

/** The program may go past `node` without running it. */
function isOptional(node: AnyNode, parent: AnyNode | undefined): boolean {
  if (parent?.type === 'IfStatement' || parent?.type === 'ConditionalExpression') return node !== parent.test;
  if (parent?.type === 'LogicalExpression') return node === parent.right;
  return /Function|^For|^While|^SwitchCase|^CatchClause/.test(node.type);
}

/** For each name in the program, where the code ends that is sure to come after it. */
function reachesOf(program: Program): Map<Node, number> {
  const reaches = new Map<Node, number>();
  fullAncestor(program, (node, _, path) => {
    if (node.type !== 'Identifier') return;
    reaches.set(node, path.findLast((each, depth) => isOptional(each, path[depth - 1]))?.end ?? Infinity);
  });
  return reaches;
}

/** A variable that the program declares anew, or is sure to have assigned, is not read as it was before. */
function readsOf(program: Program): string[] {
  const scopes = new Scopes(program);
  const reaches = reachesOf(program);
  const fresh = scopes.declared.filter((variable) => kindOf(variable) !== 'var');
  const replacedUntil = new Map(fresh.map(({ name }) => [name, Infinity]));
  const reads: string[] = [];
  for (const reference of scopes.references) {
    const identifier = identifierOf(reference);
    if (scopes.local(identifier) || identifier.start < (replacedUntil.get(identifier.name) ?? 0)) continue;
    const value = reference.isWriteOnly() && (reference.writeExpr as Program | null);
    if (value && !scopes.inside(value).some((use) => identifierOf(use).name === identifier.name))
      replacedUntil.set(identifier.name, reaches.get(identifier) ?? 0);
    else reads.push(identifier.name);
  }
  simple(program, {
    MemberExpression({ object, property }) {
      const name = property.type === 'Identifier' ? property.name : property.type === 'Literal' && property.value;
      if (typeof name !== 'string') return;
      reads.push(object.type === 'Identifier' && object.name === 'globalThis' ? name : `.${name}`);
    },
  });
  return reads;
}

function functionsIn({ segments, texts }: ReadsRequest): Set<string> {
  const records = segments.flatMap(({ chunks }) => chunks.flatMap((chunk) => JSON.parse(chunk) as StateRecord[]));
  const strings = new Map(records.filter(([, kind]) => kind === 'string').map(([id, , head]) => [id, head[0]]));
  const long = new Map(texts);
  const textOf = (source: Encoded | undefined): unknown =>
    !Array.isArray(source) ? source : source[0] === 'text' ? long.get(source[1]) : strings.get(source[0] as number);
  const sources = records.filter(([, kind]) => kind === 'function').map(([, , head]) => textOf(head[0]));
  return new Set(sources.filter((source) => typeof source === 'string'));
}

export function namesRead(request: ReadsRequest, limits: SandboxLimits, known: ReadonlySet<string>): string[] {
  const cells = request.sources.map((source) => parseCell(normalize(source), limits, known).program);
  const functions = Array.from(functionsIn(request), (source) => readStored(source).program);
  return [...new Set([...cells, ...functions].flatMap(readsOf))];
}
