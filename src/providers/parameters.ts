// A tool's input as the arguments of a call, and back. Providers take only an object, so a tool whose input is anything
// else, such as a prompt, is declared with that input under one key. Each also refuses some valid JSON Schema, and with
// it the whole request. So what is declared may allow more than the tool's own schema, which every call must still pass.
import { isRecord } from '../common/check.js';
import { mapValues } from '../common/maps.js';
import { toDraft2020 } from '../common/schema/dialects.js';
import { rewrite, type Subschema, without } from '../common/schema/subschemas.js';
import { toJsonSchema } from '../common/validation.js';
import type { JsonSchema, Tool } from '../types.js';
import { flatten } from './flatten.js';
import { aliasesOf, namesByAlias } from './names.js';
import type { ObjectSchema } from './wire-types.js';

/** OpenAI compiles patterns as Python does, which has none of these. */
const JAVASCRIPT_ONLY = /\\[pPu]\{|\\[ck]|\(\?<[^=!]|\[\^?\]/;

function isObjectSchema({ type, properties }: JsonSchema): boolean {
  return type === 'object' || (type === undefined && properties !== undefined);
}

/** A rule that a provider would refuse, or could not be kept, is told in words. */
function withRulesInWords(schema: JsonSchema): JsonSchema {
  const isForeign = typeof schema.pattern === 'string' && JAVASCRIPT_ONLY.test(schema.pattern);
  const words = [schema.description, schema.$comment, isForeign && `Matches ${String(schema.pattern)}`].filter(Boolean);
  const kept = without(schema, '$comment', ...(isForeign ? ['pattern'] : []));
  return words.length > 0 ? { ...kept, description: words.join('\n').toWellFormed() } : kept;
}

/** OpenAI and Gemini want every array to say what it holds. */
function withItems(schema: JsonSchema): JsonSchema {
  if (![schema.type].flat().includes('array') || isRecord(schema.items)) return schema;
  const maxItems = (schema.prefixItems as unknown[] | undefined)?.length ?? 0;
  return { ...(schema.items === false && { maxItems }), ...schema, items: {} };
}

/** Gemini wants each property to be an object, and each required one to be there. */
function withProperties(schema: JsonSchema): JsonSchema {
  if (!schema.properties) return schema;
  const listed = Object.entries(schema.properties as Record<string, Subschema>).filter(([, form]) => form !== false);
  const properties = new Map<string, unknown>(listed);
  for (const name of (schema.required as string[] | undefined) ?? []) {
    if (!properties.has(name)) properties.set(name, schema.additionalProperties);
  }
  return { ...schema, properties: mapValues(Object.fromEntries(properties), (form) => (isRecord(form) ? form : {})) };
}

function asObject(given: JsonSchema): JsonSchema {
  const schema = toDraft2020(given);
  if (isObjectSchema(given)) return flatten(schema);
  // References point from the root, so what they name stays there.
  const { $defs, ...input } = schema;
  return { type: 'object', properties: { input }, required: ['input'], ...($defs ? { $defs } : {}) };
}

/** False too for a schema that JSON cannot express, such as one with a Date in it. */
export function hasParameters(tool: Tool): boolean {
  return toJsonSchema(tool.inputSchema, 'input') !== undefined;
}

export function parametersOf(tool: Tool): ObjectSchema {
  const schema = asObject(toJsonSchema(tool.inputSchema, 'input') ?? { properties: {} });
  return rewrite(schema, (part) => withProperties(withItems(withRulesInWords(part)))) as ObjectSchema;
}

/** Gives an alias to each argument whose name is not `accepted`. */
export function withAliases(schema: ObjectSchema, accepted: RegExp): ObjectSchema {
  const aliases = aliasesOf(Object.keys(schema.properties as object));
  const rename = (name: string): string => (accepted.test(name) ? name : aliases.get(name)!);
  const properties = Object.entries(schema.properties as object).map(([name, form]) => [rename(name), form]);
  const required = (schema.required as string[] | undefined)?.map(rename);
  return { ...schema, properties: Object.fromEntries(properties), ...(required && { required }) };
}

/** The tool's input, from the arguments of a call to it. */
export function inputOf(tool: Tool, given: unknown): unknown {
  const schema = toJsonSchema(tool.inputSchema, 'input');
  if (!schema || !isRecord(given)) return given;
  if (!isObjectSchema(schema)) return given.input;
  const names = namesByAlias(Object.keys(parametersOf(tool).properties as object));
  if (names.size === 0) return given;
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [names.get(key) ?? key, value]));
}
