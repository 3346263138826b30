// Turns a cell into the body of an async function whose top-level declarations outlive it.
//
//     const n = await count();          void (n = await count());
//     function twice() { … }            function $sptc_twice() { … }     // and first: twice = $sptc_twice
//     twice(n)                          return (twice(n));
//
// The names themselves are declared once, by a script of their own (`declarations`). So a later cell can declare them
// again, functions from earlier cells see the new value, and access is as fast as in any top-level script.
import type { AnyNode, Program, VariableDeclaration } from 'acorn';
import { ancestor, full } from 'acorn-walk';
import { FailureError } from '../../process/failure.js';
import { CAPTURED, FIELD_KEYS, HOISTED, HOME, PARENT, RUNTIME, STRICT, mark } from '../common/marks.js';
import type { SandboxLimits, ToolShape } from '../../process/protocol.js';
import type { VariableKind } from '../../process/state.js';
import { parseCell } from '../syntax/cell.js';
import { Edits } from '../syntax/edits.js';
import { boundNames, entryFunction, isFunction, unexported, type TopLevel } from '../syntax/nodes.js';
import { normalize } from '../syntax/normalize.js';
import { placeOf } from '../syntax/parse.js';
import { Scopes, identifierOf, kindOf, within } from '../syntax/scopes.js';
import { readStored } from '../syntax/stored.js';
import { watchCatches } from './catches.js';
import { AwaitCheck, type MissingAwait } from './missing-awaits.js';
import { mayPatch } from './patches.js';
import { tagClosures } from './tag.js';

export interface CompiledCell {
  /** Evaluates to the cell's function. Its lines are the model's. */
  code: string;
  declared: [name: string, kind: VariableKind][];
  /** Top-level names that the cell could leave a reference to in the state: all but those it only calls directly. */
  retained: Set<string>;
  /** The cell might change a built-in or a tool, which is then worth looking for. */
  patches: boolean;
  /** The cell as the model wrote it, without any fence. */
  source: string;
  missingAwaits: MissingAwait[];
  /** The model's column for a place in `code`. Both count from 1. */
  column(line: number, column: number): number;
}

const KINDS: Record<string, VariableKind> = { let: 'let', const: 'const', ClassName: 'const', var: 'var' };

function refuseImports(program: Program, code: string): void {
  const refuse = (node: AnyNode): never => {
    throw new FailureError({
      name: 'ImportError',
      message: 'Modules cannot be imported.',
      ...placeOf(code, node.start),
    });
  };
  ancestor(program, {
    ImportDeclaration: refuse,
    ImportExpression: refuse,
    ExportAllDeclaration: refuse,
    ExportNamedDeclaration: (node) => node.source && refuse(node),
  });
}

/** Makes a declaration of top-level variables into assignments to them. */
function assignInstead(node: VariableDeclaration, parent: AnyNode, edits: Edits, code: string): void {
  const { kind, start, declarations } = node;
  const first = declarations[0]!;
  if (parent.type === 'ForInStatement' || parent.type === 'ForOfStatement') {
    if (parent.left === node) return edits.replace(start, first.start, '');
  }
  for (const declarator of declarations) if (!declarator.init && kind !== 'var') edits.wrap(declarator, '', '=void 0');
  const isHeader = parent.type === 'ForStatement' && parent.init === node;
  edits.replace(start, first.start, 'void(');
  edits.wrap({ start, end: declarations.at(-1)!.end }, '', isHeader || code[node.end - 1] === ';' ? ')' : ');');
}

/** Returns the value of the last expression, looking into a final block, `if` or `try` as a REPL does. */
function returnLast(node: AnyNode | null | undefined, edits: Edits, code: string): void {
  if (node?.type === 'ExpressionStatement') {
    edits.wrap({ start: node.start, end: node.end - (code[node.end - 1] === ';' ? 1 : 0) }, 'return(', ')');
  } else if (node?.type === 'BlockStatement') returnLast(node.body.at(-1), edits, code);
  else if (node?.type === 'IfStatement')
    for (const arm of [node.consequent, node.alternate]) returnLast(arm, edits, code);
  else if (node?.type === 'TryStatement')
    for (const arm of [node.block, node.handler?.body]) returnLast(arm, edits, code);
}

/** Rewrites the top-level statements. Returns the code that must run before them. */
function rewriteTopLevel(program: Program, scopes: Scopes, edits: Edits, code: string): string {
  const statements = program.body.filter(({ type }) => type !== 'EmptyStatement');
  const last = statements.findLast((statement) => unexported(statement)?.type !== 'FunctionDeclaration');
  let hoisted = '';
  let entry: string | undefined;
  for (const statement of statements) {
    const node = unexported(statement);
    const isDefault = statement.type === 'ExportDefaultDeclaration';
    const name = (node?.type === 'FunctionDeclaration' || node?.type === 'ClassDeclaration') && node.id?.name;
    const called = entryFunction(statement, statements.length === 1);
    const used =
      called &&
      scopes.references.some((use) => identifierOf(use).name === name && !within(identifierOf(use), statement));
    if (called && !used)
      entry = `${name || `${RUNTIME}EntryResult`}(${called.params.length > 0 ? 'globalThis.tools' : ''})`;

    if (name && node.type === 'FunctionDeclaration') {
      edits.wrap(node.id!, HOISTED, '');
      hoisted += `${name}=${RUNTIME}.name(${HOISTED}${name},"${name}");`;
    } else if (name) edits.wrap(node, `;${name}=`, ';');
    else if (called || isDefault) edits.wrap(statement, `;const ${RUNTIME}EntryResult=`, ';');
    else if (statement === last && !entry) returnLast(statement, edits, code);

    if (!node) edits.replace(statement.start, statement.end, ';');
    else if (isDefault) edits.replace(statement.start, code.indexOf('default', statement.start) + 'default'.length, '');
    else if (node !== statement) edits.replace(statement.start, node.start, '');
  }
  if (entry) edits.insert(code.length, `\n;return ${entry}`);
  return hoisted;
}

/** Restores the errors that `const` and `let` give within one cell. `known` names exist from earlier cells. */
function guardDeclarations(program: Program, scopes: Scopes, edits: Edits, known: ReadonlySet<string>): void {
  const guarded = new Set<AnyNode>();
  const early = new Set<AnyNode>();
  for (const variable of scopes.declared) {
    const kind = kindOf(variable);
    const declaredAt = (variable.defs[0]!.node as unknown as AnyNode).end;
    for (const use of variable.references.filter(({ init }) => !init)) {
      const name = identifierOf(use);
      const beforeDeclaration = name.start < declaredAt && use.from.variableScope.type === 'global';
      if (!beforeDeclaration && kind === 'const' && use.isWrite()) guarded.add(name);
      const inside = name.start > (variable.defs[0]!.node as unknown as AnyNode).start;
      if (
        beforeDeclaration &&
        !inside &&
        use.isReadOnly() &&
        KINDS[kind!] !== 'var' &&
        KINDS[kind!] &&
        !known.has(name.name)
      )
        early.add(name);
    }
  }
  if (guarded.size + early.size === 0) return;
  ancestor(program, {
    AssignmentExpression(node) {
      if (boundNames(node.left).some((name) => guarded.has(name)))
        edits.wrap(node.right, mark(`${RUNTIME}.constant(`), mark(')'));
    },
    UpdateExpression(node) {
      if (guarded.has(node.argument)) edits.wrap(node, mark(`${RUNTIME}.constant()[`), mark(']'));
    },
    Identifier(node, _, ancestors) {
      const parent = ancestors.at(-2) as AnyNode;
      if (!early.has(node)) return;
      const key = parent.type === 'Property' && parent.shorthand ? `${node.name}:` : '';
      edits.wrap(node, `${key}${RUNTIME}.early\`${node.name}\`.`, '');
    },
  });
}

function retainedNames(program: Program, scopes: Scopes): Set<string> {
  const names = new Set<string>();
  ancestor(program, {
    Identifier(node, _, ancestors) {
      const [grandparent, parent] = ancestors.slice(-3, -1) as AnyNode[];
      const callee = parent?.type === 'MemberExpression' ? parent : node;
      const call = callee === node ? parent : grandparent;
      const onlyCalled =
        call?.type === 'CallExpression' && call.callee === callee && (callee === node || node.name === 'tools');
      if (
        !scopes.local(node) &&
        (!onlyCalled || (ancestors as AnyNode[]).some((outer) => isFunction(outer) || outer.type === 'ClassBody'))
      )
        names.add(node.name);
    },
  });
  return names;
}

/** Throws a `FailureError` for a cell that cannot run. */
export function compileCell(
  written: string,
  limits: SandboxLimits,
  known: ReadonlySet<string>,
  tools: readonly ToolShape[] = [],
  awaits = new AwaitCheck(),
): CompiledCell {
  const source = normalize(written);
  const { program, code, column: writtenColumn } = parseCell(source, limits, known);
  refuseImports(program, code);
  const scopes = new Scopes(program);
  const edits = new Edits(code);

  tagClosures(program, scopes, edits);
  watchCatches(program, edits);
  guardDeclarations(program, scopes, edits, known);
  ancestor(program, {
    VariableDeclaration(node, _, ancestors) {
      const [grandparent, parent] = [ancestors.at(-3), ancestors.at(-2)] as [AnyNode | undefined, AnyNode];
      const topLevel = (parent.type === 'ExportNamedDeclaration' ? grandparent : parent) === program;
      const enclosed = (ancestors as AnyNode[]).some((outer) => isFunction(outer) || outer.type === 'StaticBlock');
      if (node.kind === 'var' ? !enclosed : topLevel && !node.kind.endsWith('using'))
        assignInstead(node, parent, edits, code);
    },
  });
  const hoisted = rewriteTopLevel(program, scopes, edits, code);
  const strict = program.body.some((node: TopLevel) => 'directive' in node && node.directive === 'use strict');
  const head = `(async()=>{${strict ? '"use strict";' : ''}${hoisted}`;
  const body = edits.toString();

  return {
    code: `${head}${body}\n})`,
    declared: scopes.declared.map((variable) => [variable.name, KINDS[kindOf(variable)!] ?? 'global']),
    retained: retainedNames(program, scopes),
    patches: mayPatch(program, scopes, code, known),
    source,
    missingAwaits: awaits.check({ program, code }, scopes, tools, known),
    column(line, column) {
      const lineStart = (head + body).split('\n', line - 1).reduce((offset, text) => offset + text.length + 1, 0);
      const plain = placeOf(code, edits.original(Math.max(0, lineStart + column - 1 - head.length))).column;
      return writtenColumn(line, plain);
    },
  };
}

/** A script that declares names in the global lexical scope, each starting as the global that it hides. */
export function declarations(names: readonly string[]): string {
  const declare = (name: string): string =>
    `let ${name}=${RUNTIME}.declare("${name}",(${RUNTIME}W,${RUNTIME}V)=>${RUNTIME}W?${name}=${RUNTIME}V:${name});`;
  return names.map(declare).join('');
}

/** Makes each use of a captured variable a property of `CAPTURED`. */
function qualifyCaptured(program: Program, scopes: Scopes, edits: Edits, captured: readonly string[]): void {
  const shorthands = new Set<number>();
  full(program, (node) => {
    const properties = node.type === 'ObjectExpression' || node.type === 'ObjectPattern' ? node.properties : [];
    for (const part of properties) if (part.type === 'Property' && part.shorthand) shorthands.add(part.start);
  });
  for (const use of new Set(scopes.references.map(identifierOf))) {
    if (scopes.local(use) || !captured.includes(use.name)) continue;
    edits.wrap(use, mark(`${shorthands.has(use.start) ? `${use.name}:` : ''}${CAPTURED}.`), '');
  }
}

/** Evaluates to `function (captured, parent, fieldKeys)`, which makes a copied function again. */
export function compileStored(source: string, captured: readonly string[]): string {
  const { code, program } = readStored(source);
  const edits = new Edits(code);
  const scopes = new Scopes(program);
  // A function that uses private names is evaluated inside its class, where `with` is not allowed.
  const inClass = captured.includes(HOME);
  if (inClass) qualifyCaptured(program, scopes, edits, captured);
  tagClosures(program, scopes, edits, captured);
  watchCatches(program, edits);
  const made = captured.includes(STRICT) ? `(()=>{"use strict";return${edits.toString()}})()` : edits.toString();
  const scope = !inClass && captured.some((name) => name !== STRICT) ? `with(${CAPTURED})` : '';
  return `(function(${CAPTURED},${PARENT},${FIELD_KEYS}){${scope}return${made}})`;
}
