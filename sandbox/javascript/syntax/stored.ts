import type { AnyNode, Class, ExpressionStatement, ObjectExpression, Program, Property } from 'acorn';
import { FIELD_KEYS, PARENT } from '../common/marks.js';
import { Edits } from './edits.js';
import { parseFragment } from './parse.js';

export interface Stored {
  /** One parenthesised expression. For a method, getter or setter, an object that holds it as `method`. */
  code: string;
  program: Program;
}

function expressionOf(program: Program): ExpressionStatement['expression'] {
  return (program.body[0] as ExpressionStatement).expression;
}

/** The keys of a class's instance fields that only its definition can work out. */
export function computedFieldKeys(node: Class, code: string): AnyNode[] {
  return node.body.body
    .flatMap((member) =>
      member.type === 'PropertyDefinition' && member.computed && !member.static ? [member.key] : [],
    )
    .filter((key) => key.type !== 'Literal' && !/^Symbol\.\w+$/.test(code.slice(key.start, key.end)));
}

function readMethod(source: string): string {
  const code = `({${source}})`;
  const { key, computed, value } = (expressionOf(parseFragment(code)) as ObjectExpression).properties[0] as Property;
  const start = computed ? code.lastIndexOf('[', key.start) : key.start;
  return `${code.slice(0, start)}method${code.slice(value.start)}`;
}

/**
 * Makes a copied function's source into an expression whose evaluation runs no model code: a class loses its static
 * initialisers and its methods with computed keys, which are in the copy as properties, and is handed its parent
 * and the keys of its fields.
 */
export function readStored(source: string): Stored {
  let code = `(${source})`;
  try {
    const node = expressionOf(parseFragment(code));
    if (node.type === 'ClassExpression') {
      const edits = new Edits(code);
      if (node.superClass) edits.replace(node.superClass.start, node.superClass.end, PARENT);
      computedFieldKeys(node, code).forEach((key, index) =>
        edits.replace(key.start, key.end, `${FIELD_KEYS}[${index}]`),
      );
      for (const member of node.body.body) {
        const runs = member.type === 'StaticBlock' || (member.type === 'PropertyDefinition' && member.static);
        const keyRuns =
          member.type === 'MethodDefinition' && member.computed && !code.startsWith('Symbol.', member.key.start);
        const kept = 'key' in member && member.key.type === 'PrivateIdentifier' ? `;static #${member.key.name};` : ';';
        if (runs || keyRuns) edits.replace(member.start, member.end, kept);
      }
      code = edits.toString();
    }
  } catch {
    code = readMethod(source);
  }
  return { code, program: parseFragment(code) };
}
