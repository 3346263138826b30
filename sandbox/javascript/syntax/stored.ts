import type { ExpressionStatement, ObjectExpression, Program, Property } from 'acorn';
import { PARENT } from '../common/marks.js';
import { Edits } from './edits.js';
import { parseJavaScript } from './parse.js';

export interface Stored {
  /** One parenthesised expression. For a method, getter or setter, an object that holds it as `method`. */
  code: string;
  program: Program;
}

function expressionOf(program: Program): ExpressionStatement['expression'] {
  return (program.body[0] as ExpressionStatement).expression;
}

function readMethod(source: string): string {
  const code = `({${source}})`;
  const { key, computed, value } = (expressionOf(parseJavaScript(code)) as ObjectExpression).properties[0] as Property;
  const start = computed ? code.lastIndexOf('[', key.start) : key.start;
  return `${code.slice(0, start)}method${code.slice(value.start)}`;
}

/**
 * Makes a copied function's source into an expression whose evaluation runs no model code: a class loses its static
 * initialisers and its methods with computed keys, which are in the copy as properties, and is handed its parent.
 */
export function readStored(source: string): Stored {
  let code = `(${source})`;
  try {
    const node = expressionOf(parseJavaScript(code));
    if (node.type === 'ClassExpression') {
      const edits = new Edits(code);
      if (node.superClass) edits.replace(node.superClass.start, node.superClass.end, PARENT);
      for (const member of node.body.body) {
        const runs = member.type === 'StaticBlock' || (member.type === 'PropertyDefinition' && member.static);
        const keyRuns =
          member.type === 'MethodDefinition' && member.computed && !code.startsWith('Symbol.', member.key.start);
        if (runs || keyRuns) edits.replace(member.start, member.end, ';');
      }
      code = edits.toString();
    }
  } catch {
    code = readMethod(source);
  }
  return { code, program: parseJavaScript(code) };
}
