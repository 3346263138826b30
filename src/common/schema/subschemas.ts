// Where a JSON Schema holds other schemas. A walk must go by this, since a property may have a keyword's name, and an
// example or a default may look like a schema.
import type { JsonSchema } from '../../types.js';
import { isRecord } from '../check.js';
import { mapValues } from '../maps.js';

export type Subschema = JsonSchema | boolean;

const SINGLE = [
  ...['items', 'contains', 'unevaluatedItems', 'additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['not', 'if', 'then', 'else'],
];
const LISTS = ['prefixItems', 'allOf', 'anyOf', 'oneOf'];
const MAPS = ['properties', 'patternProperties', 'dependentSchemas', '$defs'];

export function without(schema: JsonSchema, ...keywords: string[]): JsonSchema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}

export function only(schema: JsonSchema, ...keywords: string[]): JsonSchema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}

/** The keywords of `schema` that hold schemas, each of those changed. A keyword of the wrong shape is left out. */
export function mapSubschemas(schema: JsonSchema, change: (subschema: JsonSchema) => Subschema): JsonSchema {
  const each = (value: unknown): Subschema =>
    isRecord(value) ? change(value) : typeof value === 'boolean' ? value : {};
  const changed: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(schema)) {
    if (SINGLE.includes(keyword) && (isRecord(value) || typeof value === 'boolean')) changed[keyword] = each(value);
    if (LISTS.includes(keyword) && Array.isArray(value) && value.length > 0) changed[keyword] = value.map(each);
    if (MAPS.includes(keyword) && isRecord(value)) changed[keyword] = mapValues(value, each);
  }
  return changed;
}

export function subschemasOf(schema: JsonSchema): JsonSchema[] {
  const found: JsonSchema[] = [];
  mapSubschemas(schema, (subschema) => found.push(subschema) > 0);
  return found;
}

/** Changes every schema within `schema`, the innermost first, and then `schema` itself. */
export function rewrite(schema: JsonSchema, change: (schema: JsonSchema) => JsonSchema): JsonSchema {
  return change({ ...schema, ...mapSubschemas(schema, (subschema) => rewrite(subschema, change)) });
}
