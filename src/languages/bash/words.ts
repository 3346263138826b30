// A command's arguments are all text. A tool's schema says which of them are to be read as something else.
import type { ToolParameters, WordType } from '../../../sandbox/process/protocol.js';
import { toJsonSchema } from '../../common/validation.js';
import type { JsonSchema, Tool } from '../../types.js';
import { parametersOf } from '../parameters.js';
import { follow, isSchema, propertiesOf, typeNamesOf } from '../schemas.js';

/** The schemas that a value may have to fit, with references and choices opened up. */
function choicesOf(schema: unknown, root: JsonSchema, seen = new Set<unknown>()): JsonSchema[] {
  if (!isSchema(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const parts =
    typeof schema.$ref === 'string'
      ? follow(root, schema.$ref)?.target
      : (schema.anyOf ?? schema.oneOf ?? schema.allOf);
  return parts && !schema.type ? [parts].flat().flatMap((part) => choicesOf(part, root, seen)) : [schema];
}

function typesOf(schema: JsonSchema): unknown[] {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  return !schema.type && Array.isArray(values) ? values.map((value) => typeof value) : typeNamesOf(schema);
}

/** Where a string would do, the text is taken as it is. */
function wordTypeOf(schema: unknown, root: JsonSchema, isItem = false): WordType {
  const choices = choicesOf(schema, root);
  const types = new Set(choices.flatMap(typesOf).filter((type) => type !== 'null'));
  if (types.size === 0 || types.has('string') || types.has(undefined)) return 'string';
  if (types.size > 1 || isItem) return 'json';
  if (!types.has('array')) return types.has('boolean') ? 'boolean' : 'json';
  return wordTypeOf(choices.find(({ items }) => items)?.items, root, true) === 'string' ? 'string[]' : 'json[]';
}

export function wordsOf(tool: Tool): ToolParameters {
  const root = toJsonSchema(tool.inputSchema, 'input');
  if (!root) return {};
  const choices = choicesOf(root, root);
  const takesFlags = choices.length > 0 && choices.every((choice) => typeNamesOf(choice).includes('object'));
  if (!takesFlags) return choices.flatMap(typesOf).some(Boolean) ? { wordType: wordTypeOf(root, root) } : {};
  const properties = choices.flatMap(propertiesOf);
  return {
    parameters: choices.length === 1 ? properties.map(({ name }) => name) : [],
    ...(root.type === 'object' && parametersOf(tool)),
    wordTypes: Object.fromEntries(properties.map(({ name, schema }) => [name, wordTypeOf(schema, root)])),
    needsInput: properties.some(({ required }) => required),
  };
}
