// Short ways to write JSON Schema.
import type { JsonSchema } from '../index.js';

export function text(description?: string): JsonSchema {
  return { type: 'string', ...(description && { description }) };
}

/** An object with no other keys, so that a misspelt option is an error and not ignored. */
export function object(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  return {
    type: 'object',
    properties: { ...required, ...optional },
    required: Object.keys(required),
    additionalProperties: false,
  };
}

export function arrayOf(items: JsonSchema): JsonSchema {
  return { type: 'array', items };
}
