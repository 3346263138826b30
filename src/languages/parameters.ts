// For the languages in which arguments that are given by position fill the properties of a tool's input.
import type { ToolParameters } from '../../sandbox/process/protocol.js';
import { isRecord, strings } from '../common/check.js';
import { toJsonSchema } from '../common/validation.js';
import type { Tool } from '../types.js';

/** A schema may say itself which properties go by position, as that of a Python function does. */
export function parametersOf({ inputSchema }: Tool): ToolParameters {
  const schema = toJsonSchema(inputSchema, 'input');
  if (schema?.type !== 'object') return {};
  const { properties, 'x-positional': named, 'x-rest': rest } = schema;
  if (!strings.test(named)) return { parameters: isRecord(properties) ? Object.keys(properties) : [] };
  return { parameters: named as string[], positional: true, ...(typeof rest === 'string' && { rest }) };
}
