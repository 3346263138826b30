// Gives each closure a way to reach the variables that it captured, so that the copy can follow them.
//
// Most closures answer for themselves, which costs nothing when they are made. The rest are tagged as they are made.
//
//     () => ++count         () => $sptcAsk && $sptcAsk((i, write, v) => …count…) ? 0 : ++count
//     ({ n }) => n + k      $sptc.tag(({ n }) => n + k, (i, write, v) => …k…)
//
// A function that captures nothing but top-level variables needs no tag. Everything here is a marked insertion, which
// `unmark` takes out again.
import type { AnyNode, Class, Function as FunctionNode, ObjectExpression, Program, Statement } from 'acorn';
import { fullAncestor, simple } from 'acorn-walk';
import { ASK, CAPTURED, HOME, PLAIN_HEADER, RUNTIME, STRICT, mark } from '../common/marks.js';
import type { Edits } from '../syntax/edits.js';
import { holds } from '../syntax/nodes.js';
import { addReader, hasPrivateMembers, usesOuterPrivates } from '../syntax/privates.js';
import { computedFieldKeys } from '../syntax/stored.js';
import { identifierOf, type Scopes, type Variable } from '../syntax/scopes.js';

/** Captured names, and whether a closure assigns each. */
type Captures = Map<string, boolean>;

/** Said of a closure that depends on something which cannot be copied. */
const OPAQUE = 'null';

/** The name that JavaScript gives an anonymous function from its place. Wrapping it in a call would lose that. */
function inferredName(node: AnyNode, parent: AnyNode): string | undefined {
  if ('id' in node && node.id) return undefined;
  if (parent.type === 'VariableDeclarator' && parent.id.type === 'Identifier') return parent.id.name;
  if (/^Assignment/.test(parent.type) && 'left' in parent && parent.left.type === 'Identifier') return parent.left.name;
  if ('computed' in parent && 'key' in parent && !parent.computed) return staticKey(parent.key);
  return undefined;
}

function staticKey(key: AnyNode): string | undefined {
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' ? key.name : undefined;
}

/** `(index, write, value)` reads or writes one variable. With no index, it lists them, `*` before the assignable. */
function accessor(captures: Captures, spell: (name: string) => string): string {
  const [index, write, value] = ['I', 'W', 'V'].map((suffix) => RUNTIME + suffix);
  const cases = [...captures].map(([name, assigned], i) =>
    name === STRICT || name === HOME
      ? ''
      : `${index}===${i}?${assigned ? `${write}?${spell(name)}=${value}:` : ''}${spell(name)}:`,
  );
  const names = [...captures].map(([name, assigned]) => (assigned ? `*${name}` : name));
  return `(${index},${write},${value})=>${cases.join('')}"${names.join()}"`;
}

/** `outer` names variables that a restored function captured in an earlier life. */
export function tagClosures(program: Program, scopes: Scopes, edits: Edits, outer: readonly string[] = []): void {
  const assignedByClosure = new Map<Variable, boolean>();
  const isAssigned = (variable: Variable): boolean => {
    const home = variable.scope.variableScope;
    const constant = variable.defs.some(
      (def) => def.type === 'ClassName' || (def.type === 'Variable' && def.parent.kind === 'const'),
    );
    if (!assignedByClosure.has(variable)) {
      assignedByClosure.set(
        variable,
        !constant && variable.references.some((use) => use.isWrite() && use.from.variableScope !== home),
      );
    }
    return assignedByClosure.get(variable)!;
  };

  const environment = (...nodes: AnyNode[]): string | undefined => {
    const captures: Captures = new Map();
    const qualified = new Set<string>();
    let needsHome = false;
    for (const node of nodes) {
      for (const name of scopes.free(node).map(identifierOf)) {
        const variable = scopes.local(name);
        if (variable && variable.defs.length === 0) return OPAQUE; // `arguments`
        if (variable || outer.includes(name.name)) captures.set(name.name, !variable || isAssigned(variable));
        if (!variable && outer.includes(HOME)) qualified.add(name.name);
      }
      const isStrict = outer.includes(STRICT) || scopes.scopeOf(node, false)?.upper?.isStrict;
      if (isStrict && !node.type.startsWith('Class')) captures.set(STRICT, false);
      needsHome ||= usesOuterPrivates(node, edits.source);
      // The class is found through `this`, which only an arrow function shares with it.
      if (needsHome && node.type !== 'ArrowFunctionExpression') return OPAQUE;
      if (node.type !== 'ArrowFunctionExpression') continue;
      if (holds(node, ['Super', 'MetaProperty'], true)) return OPAQUE;
      if (needsHome || holds(node, ['ThisExpression'], true)) captures.set('this', false);
    }
    if (needsHome) captures.set(HOME, false);
    return captures.size > 0
      ? accessor(captures, (name) => (qualified.has(name) ? `${CAPTURED}.${name}` : name))
      : undefined;
  };

  // `new` would take a wrapping call for its own.
  const afterNew = new Set<number>();
  simple(program, { NewExpression: ({ callee }) => afterNew.add(callee.start) });

  const wrapExpression = (node: AnyNode, parent: AnyNode, method: string, rest: string): void => {
    const name = inferredName(node, parent);
    const key = name === undefined ? undefined : `[${JSON.stringify(name)}]`;
    const [open, close] = afterNew.has(node.start) ? ['(', ')'] : ['', ''];
    edits.wrap(
      node,
      mark(`${open}${RUNTIME}.${method}(${key ? `{${key}:` : ''}`),
      mark(`${key ? `}${key}` : ''},${rest})${close}`),
    );
  };

  const answer = (node: AnyNode & FunctionNode, access: string): boolean => {
    const header = PLAIN_HEADER.exec(edits.source.slice(node.start, node.body.start + 1))?.[0];
    const block = node.body.type === 'BlockStatement' ? node.body : undefined;
    const strict = block?.body.some((statement) => 'directive' in statement);
    if (!header || strict || access === OPAQUE || header.endsWith('{') !== Boolean(block)) return false;
    const asked = `${ASK}&&${ASK}(${access})`;
    edits.insert(node.start + header.length, mark(block ? `if(${asked})return;` : `${asked}?0:`), true);
    return true;
  };

  const tagDeclaration = (node: AnyNode & FunctionNode, parent: AnyNode): void => {
    const access = environment(node);
    if (!access || !node.id || answer(node, access)) return;
    const statement = mark(`;${RUNTIME}.tag(${node.id.name},${access});`);
    // A declaration is hoisted, so its tag goes at the top of the block.
    const first =
      parent.type === 'BlockStatement' && parent.body.find((sibling: Statement) => !('directive' in sibling));
    if (first) edits.insert(first.start, statement);
    else if (parent.type === 'SwitchCase' || parent.type === 'StaticBlock') edits.insert(node.end, statement);
  };

  const tagClass = (node: AnyNode & Class, parent: AnyNode): void => {
    const [access, hides, keys] = [environment(node), hasPrivateMembers(node), computedFieldKeys(node, edits.source)];
    if (!access && !hides && keys.length === 0) return;
    if (hides) addReader(node, edits);
    for (const key of keys) edits.wrap(key, mark(`${RUNTIME}.fieldKey((`), mark('))'));
    const rest = `${access ?? 'void 0'},${keys.length}`;
    if (node.type === 'ClassDeclaration' && node.id)
      edits.insert(node.end, mark(`;${RUNTIME}.tagClass(${node.id.name},${rest});`));
    else wrapExpression(node, parent, 'tagClass', rest);
  };

  const tagMethods = (node: ObjectExpression): void => {
    const methods = node.properties
      .filter((part) => part.type === 'Property')
      .filter((part) => part.method || part.kind !== 'init');
    const access = methods.some(({ value }) => holds((value as FunctionNode).body, ['Super'], true))
      ? OPAQUE
      : environment(...methods.map(({ value }) => value));
    if (!access) return;
    const keys = methods.some(({ computed }) => computed) ? undefined : methods.map(({ key }) => staticKey(key));
    const [open, close] = afterNew.has(node.start) ? ['(', ')'] : ['', ''];
    edits.wrap(
      node,
      mark(`${open}${RUNTIME}.tagMethods(`),
      mark(`,${access},${JSON.stringify(keys) ?? 'void 0'})${close}`),
    );
  };

  // Children come before their parents, as `Edits.wrap` needs.
  fullAncestor(program, (node, _, ancestors) => {
    const parent = ancestors.at(-2) as AnyNode;
    if (node.type === 'FunctionDeclaration') tagDeclaration(node, parent);
    else if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') tagClass(node, parent);
    else if (node.type === 'ObjectExpression') tagMethods(node);
    else if (node.type === 'FunctionExpression' || node.type === 'ArrowFunctionExpression') {
      const isMethod =
        parent.type === 'MethodDefinition' || (parent.type === 'Property' && (parent.method || parent.kind !== 'init'));
      const access = isMethod ? undefined : environment(node);
      if (access && !answer(node, access)) wrapExpression(node, parent, 'tag', access);
    }
  });
}
