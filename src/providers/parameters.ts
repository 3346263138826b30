// Providers take only an object as a call's arguments. A tool whose input is anything else, such as a prompt, is
// declared with that input under one key, and gets it back out.
import { toJsonSchema } from '../common/validation.js';
import type { JsonSchema, Tool } from '../types.js';
import type { ObjectSchema } from './wire-types.js';

function isObjectSchema({ type, properties }: JsonSchema): boolean {
  return type === 'object' || (type === undefined && properties !== undefined);
}

/** False too for a schema that JSON cannot express, such as one with a Date in it. */
export function hasParameters(tool: Tool): boolean {
  return toJsonSchema(tool.inputSchema, 'input') !== undefined;
}

export function parametersOf(tool: Tool): ObjectSchema {
  const schema = { ...(toJsonSchema(tool.inputSchema, 'input') ?? { properties: {} }) } as JsonSchema;
  delete schema.$schema;
  if (isObjectSchema(schema)) return { ...schema, type: 'object' };
  // References point from the root, so what they name stays there.
  const { $defs, definitions, ...input } = schema;
  const named = { ...($defs ? { $defs } : {}), ...(definitions ? { definitions } : {}) };
  return { type: 'object', properties: { input }, required: ['input'], ...named };
}

/** The tool's input, from the arguments of a call to it. */
export function inputOf(tool: Tool, given: unknown): unknown {
  const schema = toJsonSchema(tool.inputSchema, 'input');
  return schema && !isObjectSchema(schema) && typeof given === 'object' ? (given as { input?: unknown }).input : given;
}
