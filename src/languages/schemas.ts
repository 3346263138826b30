// What every language needs in order to declare a tool's JSON Schema to a model.
import { pointerSteps, valueAt } from '../common/schema/references.js';
import type { JsonSchema, Tool } from '../types.js';

const CONSTRAINTS = [
  ...['default', 'format', 'pattern', 'minimum', 'exclusiveMinimum', 'maximum', 'exclusiveMaximum'],
  ...['minLength', 'maxLength', 'minItems', 'maxItems'],
];

/** Zod bounds every integer by these, which tells a model nothing. */
const SAFE_RANGE: unknown[] = [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

export function isSchema(value: unknown): value is JsonSchema {
  return typeof value === 'object' && value !== null;
}

/** The keywords of a schema that a type cannot express, such as bounds, formats and defaults. */
export function constraintsOf(schema: JsonSchema): string[] {
  return CONSTRAINTS.filter((key) => key in schema && !SAFE_RANGE.includes(schema[key]));
}

/** The names of the types that a schema allows. It has one even if it gives only `properties` or `items`. */
export function typeNamesOf(schema: JsonSchema): unknown[] {
  return [schema.type ?? (schema.properties ? 'object' : schema.items ? 'array' : undefined)].flat();
}

export interface Property {
  name: string;
  schema: unknown;
  required: boolean;
}

export function propertiesOf({ properties, required }: JsonSchema): Property[] {
  const needed = new Set(Array.isArray(required) ? required : []);
  return Object.entries(isSchema(properties) ? properties : {}).map(([name, schema]) => {
    return { name, schema, required: needed.has(name) };
  });
}

/** What a reference such as `#/$defs/Node` points at, and its last step. Nothing, if it leaves the document. */
export function follow(root: JsonSchema, reference: string): { target: unknown; label: string } | undefined {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const steps = pointerSteps(reference);
  return { target: valueAt(root, steps), label: steps.at(-1) ?? '' };
}

/** Returns a function that makes a type's name from the words of a hint, and never gives the same name twice. */
export function createTypeNamer(): (hint: string) => string {
  const taken = new Set<string>();
  return (hint) => {
    const words = hint.match(/[A-Za-z][A-Za-z\d]*/g) ?? [];
    const base = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}${count}`;
    taken.add(name);
    return name;
  };
}

/** Sorted, so that a description does not depend on the order in which the tools were given. */
export function byName(tools: Readonly<Record<string, Tool>>): [name: string, tool: Tool][] {
  return Object.entries(tools).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A Markdown block. A tool's description may hold a fenced example, which must not close it. */
export function fenced(tag: string, code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${tag}\n${code}\n${fence}`;
}
