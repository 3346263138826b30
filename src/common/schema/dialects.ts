// Tools come with schemas in every draft, in OpenAPI's dialect, and with plain mistakes. This turns any of them into
// valid JSON Schema 2020-12 that allows no less, so that the validator and the providers have only one dialect to read.
//
//   { type: 'number', nullable: true, minimum: 0, exclusiveMinimum: true, maximum: null }
//   { type: ['number', 'null'], exclusiveMinimum: 0 }
//
// Every reference in the result is `#/$defs/NAME`. A rule that could not be kept leaves a `$comment` in its place.
import type { JsonSchema } from '../../types.js';
import { isRecord, strings } from '../check.js';
import { mapValues } from '../maps.js';
import { strictPattern } from './patterns.js';
import { pointerSteps, References } from './references.js';
import { mapSubschemas, only, type Subschema, without } from './subschemas.js';

export const DEFS = '#/$defs/';
export const ANNOTATIONS = ['title', 'description', 'default', 'examples', 'deprecated'];

const TYPES: unknown[] = ['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'];
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;

/** The keywords that hold no schema, by the test that their value must pass. */
const PLAIN: [test: (value: unknown) => boolean, keywords: string[]][] = [
  [() => true, ['const', 'default']],
  [(value) => typeof value === 'string', ['title', 'description', 'format', 'contentEncoding', 'contentMediaType']],
  [(value) => typeof value === 'boolean', ['uniqueItems', 'deprecated', 'readOnly', 'writeOnly']],
  [(value) => typeof value === 'number', ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']],
  [(value) => typeof value === 'number' && value > 0, ['multipleOf']],
  [(value) => Array.isArray(value) && value.length > 0, ['enum', 'examples']],
  [strings.test, ['propertyOrdering']],
  [isCount, ['Length', 'Items', 'Properties', 'Contains'].flatMap((what) => [`min${what}`, `max${what}`])],
];
const TESTS = new Map(PLAIN.flatMap(([test, keywords]) => keywords.map((keyword) => [keyword, test] as const)));

function names(list: unknown): string[] {
  return Array.isArray(list) ? [...new Set(list.filter((name) => typeof name === 'string'))] : [];
}

/** Gives the keywords of older drafts their present names. */
function renamed(old: JsonSchema): JsonSchema {
  const schema: Record<string, unknown> = { ...old, $defs: undefined };
  if (Array.isArray(old.items)) Object.assign(schema, { prefixItems: old.items, items: old.additionalItems });
  if (old.exclusiveMinimum === true) Object.assign(schema, { exclusiveMinimum: old.minimum, minimum: undefined });
  if (old.exclusiveMaximum === true) Object.assign(schema, { exclusiveMaximum: old.maximum, maximum: undefined });
  if ('example' in old) schema.examples ??= [old.example];
  for (const [name, needs] of Object.entries(isRecord(old.dependencies) ? old.dependencies : {})) {
    const keyword = Array.isArray(needs) ? 'dependentRequired' : 'dependentSchemas';
    schema[keyword] = { ...(schema[keyword] as object), [name]: needs };
  }
  return schema;
}

function plainKeywords(schema: JsonSchema): JsonSchema {
  const types = [schema.type].flat().map((type) => (typeof type === 'string' ? type.toLowerCase() : (type ?? 'any')));
  const isKnown = types.length > 0 && types.every((type) => TYPES.includes(type));
  return {
    ...(isKnown && { type: Array.isArray(schema.type) ? [...new Set(types)] : types[0] }),
    ...(!isKnown && Boolean(schema.type) && { $comment: `Of type ${JSON.stringify(schema.type)}.` }),
    ...Object.fromEntries(Object.entries(schema).filter(([keyword, value]) => TESTS.get(keyword)?.(value))),
    ...(Array.isArray(schema.required) && { required: names(schema.required) }),
    ...(isRecord(schema.dependentRequired) && { dependentRequired: mapValues(schema.dependentRequired, names) }),
  };
}

function withPatterns(schema: JsonSchema, pattern: unknown): JsonSchema {
  if (typeof pattern === 'string') {
    const strict = strictPattern(pattern);
    return withPatterns(
      { ...schema, ...(strict === undefined ? { $comment: `Matches ${pattern}` } : { pattern: strict }) },
      null,
    );
  }
  if (!schema.patternProperties) return schema;
  const byKey = Object.entries(schema.patternProperties).map(([key, value]) => [strictPattern(key), value]);
  if (byKey.every(([key]) => key !== undefined)) return { ...schema, patternProperties: Object.fromEntries(byKey) };
  const $comment = `Keys may match ${Object.keys(schema.patternProperties).join(' or ')}`;
  return { ...without(schema, 'patternProperties', 'additionalProperties', 'unevaluatedProperties'), $comment };
}

function orNull(schema: JsonSchema): JsonSchema {
  if (['$ref', 'const', 'allOf', 'anyOf', 'oneOf', 'not', 'if'].some((keyword) => keyword in schema)) {
    return { ...only(schema, ...ANNOTATIONS), anyOf: [without(schema, ...ANNOTATIONS), { type: 'null' }] };
  }
  return {
    ...schema,
    ...('type' in schema && { type: [...new Set([schema.type, 'null'].flat())] }),
    ...(Array.isArray(schema.enum) && { enum: [...new Set([...schema.enum, null])] }),
  };
}

/** Throws if `given` is not JSON. */
export function toDraft2020(given: JsonSchema): JsonSchema {
  const root = JSON.parse(JSON.stringify(given)) as JsonSchema;
  const references = new References(root);
  const refHidesSiblings = /draft-0?[3-7]\b/.test(String(root.$schema));
  /** Each schema that is referred to, with its name in `$defs`. */
  const targets = new Map<Subschema, string>();
  const taken = new Set<string>();

  function refer(reference: string, from: JsonSchema): JsonSchema {
    const target = references.target(reference, from);
    if (!isRecord(target) && typeof target !== 'boolean') return { $comment: `See ${reference}` };
    if (!targets.has(target)) {
      const label = (pointerSteps(reference).at(-1) || 'input').replace(/[^\w.-]/g, '_');
      let name = label;
      for (let count = 2; taken.has(name); count++) name = `${label}${count}`;
      taken.add(name);
      targets.set(target, name);
    }
    return { $ref: DEFS + targets.get(target) };
  }

  function convert(old: JsonSchema): JsonSchema {
    const reference = old.$ref ?? old.$dynamicRef ?? old.$recursiveRef;
    const refers = typeof reference === 'string';
    const own = refers && refHidesSiblings ? only(old, ...ANNOTATIONS) : renamed(old);
    const schema = { ...plainKeywords(own), ...mapSubschemas(own, convert), ...(refers && refer(reference, old)) };
    const whole = withPatterns(schema, own.pattern);
    return old.nullable === true || old['x-nullable'] === true ? orNull(whole) : whole;
  }

  const converted = convert(root);
  const $defs: [string, Subschema][] = [];
  // Converting one target may add others, which this loop then reaches.
  for (const [target, name] of targets) $defs.push([name, isRecord(target) ? convert(target) : target]);
  return $defs.length > 0 ? { ...converted, $defs: Object.fromEntries($defs) } : converted;
}

/** What the reference of a converted schema points at. */
export function targetOf(root: JsonSchema, { $ref }: JsonSchema): Subschema | undefined {
  return typeof $ref === 'string' ? (root.$defs as Record<string, Subschema>)[$ref.slice(DEFS.length)] : undefined;
}
