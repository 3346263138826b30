// Reads what a prelude defines from its text, since it does not run again in a REPL that comes from a snapshot.
// Most hosts never need a parser of their own, so the two here are loaded on first use.
import type * as Acorn from 'acorn';
import type * as Sucrase from 'sucrase';
import { loadUnbundled } from '../../common/manifest.js';
import type { Definition } from '../supplied.js';

interface Reading {
  code: string;
  program: Acorn.Program;
  comments: Acorn.Comment[];
}

function parse(code: string): Reading {
  const comments: Acorn.Comment[] = [];
  const lenient = {
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    allowImportExportEverywhere: true,
  };
  const program = loadUnbundled<typeof Acorn>('acorn').parse(code, {
    ecmaVersion: 'latest',
    onComment: comments,
    ...lenient,
  });
  return { code, program, comments };
}

function stripTypes(source: string): string {
  const { transform } = loadUnbundled<typeof Sucrase>('sucrase');
  return transform(source, { transforms: ['typescript'], disableESTransforms: true }).code;
}

/** The comments that stand on lines of their own, right above `offset`. */
function commentAbove(offset: number, { code, comments }: Reading): string {
  const texts: string[] = [];
  for (const { start, end, value } of comments.toReversed().filter((comment) => comment.end <= offset)) {
    const startsLine = code.slice(code.lastIndexOf('\n', start) + 1, start).trim() === '';
    if (!startsLine || !/^[ \t]*(\r?\n[ \t]*)?$/.test(code.slice(end, offset))) break;
    texts.unshift(value.replace(/^[ \t]*\*+/gm, ''));
    offset = start;
  }
  return texts.join(' ').trim();
}

/** A default is left out, as every other value is. */
function parametersOf({ params }: Acorn.Function, code: string): string {
  const spell = (node: Acorn.Pattern): string =>
    node.type === 'AssignmentPattern' ? `${spell(node.left)}?` : code.slice(node.start, node.end);
  return params.map(spell).join(', ');
}

function define(name: string, value: Acorn.AnyNode | null | undefined, code: string): Definition {
  if (value && 'params' in value)
    return { name, signature: `${value.async ? 'async ' : ''}function ${name}(${parametersOf(value, code)})` };
  return value?.type.startsWith('Class') ? { name, signature: `class ${name}` } : { name };
}

function namesIn(pattern: Acorn.Pattern | null): string[] {
  if (pattern?.type === 'Identifier') return [pattern.name];
  if (pattern?.type === 'ArrayPattern') return pattern.elements.flatMap(namesIn);
  if (pattern?.type === 'ObjectPattern')
    return pattern.properties.flatMap((part) => namesIn(part.type === 'Property' ? part.value : part));
  if (pattern?.type === 'RestElement') return namesIn(pattern.argument);
  return pattern?.type === 'AssignmentPattern' ? namesIn(pattern.left) : [];
}

function definedBy(node: Acorn.AnyNode | null | undefined, code: string): Definition[] {
  if (node?.type === 'ExportNamedDeclaration') return definedBy(node.declaration, code);
  if (node?.type === 'FunctionDeclaration' || node?.type === 'ClassDeclaration')
    return [define(node.id!.name, node, code)];
  if (node?.type === 'VariableDeclaration')
    return node.declarations.flatMap(({ id, init }) => namesIn(id).map((name) => define(name, init, code)));
  if (node?.type !== 'ExpressionStatement' || node.expression.type !== 'AssignmentExpression') return [];
  const { left, right, operator } = node.expression;
  const name = /^(?:globalThis\.)?([\w$]+)$/.exec(code.slice(left.start, left.end))?.[1];
  return name && operator === '=' ? [define(name, right, code)] : [];
}

export function definitionsIn(prelude: string): Definition[] {
  for (const read of [() => parse(prelude), () => parse(stripTypes(prelude))]) {
    let reading: Reading;
    try {
      reading = read();
    } catch {
      continue;
    }
    return reading.program.body.flatMap((statement) =>
      definedBy(statement, reading.code).map((found) => ({
        ...found,
        comment: commentAbove(statement.start, reading),
      })),
    );
  }
  return [];
}
