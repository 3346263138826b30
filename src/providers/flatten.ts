// OpenAI and Anthropic refuse `anyOf`, `oneOf` and `allOf` at the top of a tool's schema. This makes them one object with
// all their properties, and says in words what the alternatives were. The call is still checked against the original.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../common/check.js';
import { targetOf } from '../common/schema/dialects.js';
import { without } from '../common/schema/subschemas.js';
import type { JsonSchema } from '../types.js';

interface Shape {
  properties: Map<string, unknown>;
  required: string[];
  notes: string[];
}

/** A property that several shapes have must match all of them, or any. */
function joinProperties(shapes: Shape[], keyword: 'allOf' | 'anyOf'): Shape['properties'] {
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of shapes.flatMap(({ properties }) => [...properties])) {
    const known = forms.get(name) ?? [];
    if (!known.some((other) => isDeepStrictEqual(other, form))) forms.set(name, [...known, form]);
  }
  return new Map([...forms].map(([name, list]) => [name, list.length > 1 ? { [keyword]: list } : list[0]]));
}

function mayBeObject(schema: unknown): boolean {
  return isRecord(schema) && [schema.type ?? 'object'].flat().includes('object');
}

function describeChoice({ properties, required }: Shape): string {
  const parts = required.map((name) => {
    const form = properties.get(name);
    return isRecord(form) && 'const' in form ? `${name} = ${JSON.stringify(form.const)}` : name;
  });
  return `{${parts.join(', ')}}`;
}

function either(shapes: Shape[]): Shape {
  const required = (shapes[0]?.required ?? []).filter((name) => shapes.every((shape) => shape.required.includes(name)));
  const choices = new Set(shapes.map(describeChoice));
  const notes = choices.size > 1 ? [`Give one of these sets of arguments: ${[...choices].join(' or ')}.`] : [];
  return { properties: joinProperties(shapes, 'anyOf'), required, notes };
}

function shapeOf(root: JsonSchema, schema: JsonSchema, known: Map<JsonSchema, Shape>): Shape {
  if (known.has(schema)) return known.get(schema)!;
  const properties = new Map(Object.entries(schema.properties ?? {}));
  const own: Shape = { properties, required: (schema.required as string[] | undefined) ?? [], notes: [] };
  // A part may lead back to this schema.
  known.set(schema, own);
  const shapesOf = (parts: unknown): Shape[] =>
    [parts]
      .flat()
      .filter(isRecord)
      .map((part) => shapeOf(root, part, known));
  const all = [
    own,
    ...shapesOf(targetOf(root, schema)),
    ...shapesOf(schema.allOf),
    ...[schema.anyOf, schema.oneOf].map((choices) => either(shapesOf([choices].flat().filter(mayBeObject)))),
  ];
  const shape = {
    properties: joinProperties(all, 'allOf'),
    required: [...new Set(all.flatMap(({ required }) => required))],
    notes: [...new Set(all.flatMap(({ notes }) => notes))],
  };
  known.set(schema, shape);
  return shape;
}

/** Takes a schema from `toDraft2020`. */
export function flatten(root: JsonSchema): JsonSchema {
  const { properties, required, notes } = shapeOf(root, root, new Map());
  return {
    ...without(root, '$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'enum', 'const'),
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    ...(notes.length > 0 && { description: [root.description, ...notes].filter(Boolean).join('\n') }),
  };
}
