// Checks a value against a JSON Schema. A rule that cannot be checked here lets the value pass, and so does `format`,
// which the standard makes an annotation and which no two validators read alike. The tool itself may still refuse it.
import { type OutputUnit, type Schema, validate } from '@cfworker/json-schema';
import type { JsonSchema } from '../../types.js';
import { isRecord } from '../check.js';
import { mapValues } from '../maps.js';
import { DEFS, targetOf, toDraft2020 } from './dialects.js';
import { pointerSteps } from './references.js';
import { only, rewrite, type Subschema, subschemasOf, without } from './subschemas.js';

export interface Problem {
  path: readonly string[];
  message: string;
}

/** Errors that only say that a part is wrong. The part's own error follows. */
const WRAPPER = /^(\$ref|allOf|if|(prefix|unevaluated)?items|(pattern|additional|unevaluated)?properties)$/i;
const CHOICE = ['anyOf', 'oneOf', 'type'];

/** The keywords whose schemas apply to the value itself, and not to a part of it. */
const IN_PLACE = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'dependentSchemas'];

/** The schemas that `start` applies to the value itself, however indirectly. */
function appliedBy(root: JsonSchema, start: JsonSchema): Set<JsonSchema> {
  const nextTo = (schema: JsonSchema): JsonSchema[] =>
    [...subschemasOf(only(schema, ...IN_PLACE)), targetOf(root, schema)].filter(isRecord);
  const reached = new Set(nextTo(start));
  for (const schema of reached) for (const next of nextTo(schema)) reached.add(next);
  return reached;
}

/** A schema that applies itself would never end. OpenAPI has them: a Pet is a Cat or a Dog, and a Cat is a Pet. */
function withoutLoops(root: JsonSchema): JsonSchema {
  const $defs = mapValues((root.$defs ?? {}) as Record<string, Subschema>, (schema) =>
    isRecord(schema) && appliedBy(root, schema).has(schema)
      ? { ...without(schema, ...IN_PLACE), $comment: 'Refers to itself.' }
      : schema,
  );
  return { ...root, $defs };
}

/** Whether a rule that goes unchecked can be reached from `start`. */
function isPartial(root: JsonSchema, start: unknown): boolean {
  const reached = new Set([start].flat().filter(isRecord));
  for (const schema of reached) {
    if ('$comment' in schema || 'format' in schema) return true;
    for (const next of [...subschemasOf(schema), targetOf(root, schema)].filter(isRecord)) reached.add(next);
  }
  return false;
}

/** Where a match counts against a value, a schema that matches too much would refuse too much. */
function loosened(root: JsonSchema, given: JsonSchema): JsonSchema {
  let schema = given;
  if (isPartial(root, given.not)) schema = without(schema, 'not');
  if (isPartial(root, given.contains)) schema = without(schema, 'maxContains');
  const hasUnevaluated = 'unevaluatedProperties' in given || 'unevaluatedItems' in given;
  if (hasUnevaluated && [given, ...appliedBy(root, given)].some((part) => '$comment' in part)) {
    schema = without(schema, 'unevaluatedProperties', 'unevaluatedItems');
  }
  const alternatives: unknown[] = [];
  if (isPartial(root, given.oneOf)) {
    alternatives.push({ anyOf: given.oneOf });
    schema = without(schema, 'oneOf');
  }
  if (isPartial(root, given.if)) {
    alternatives.push({ anyOf: [{ allOf: [given.if, given.then ?? true] }, given.else ?? true] });
    schema = without(schema, 'if', 'then', 'else');
  }
  const allOf = [...((given.allOf as unknown[] | undefined) ?? []), ...alternatives];
  return schema === given ? given : { ...schema, allOf, $comment: 'Loosened.' };
}

function problemsOf(errors: OutputUnit[]): Problem[] {
  const parents = new Set(errors.map(({ instanceLocation }) => instanceLocation.replace(/\/?[^/]*$/, '')));
  return errors.flatMap(({ keyword, error, instanceLocation }, index) => {
    // When one alternative got as far as a part of the value, the others are beside the point.
    if (WRAPPER.test(keyword) || (CHOICE.includes(keyword) && parents.has(instanceLocation))) return [];
    const isKey = /properties$/i.test(errors[index - 1]?.keyword ?? '');
    const message = keyword === 'false' ? `This ${isKey ? 'property' : 'value'} is not allowed.` : error;
    return { path: pointerSteps(instanceLocation), message: message.replace(/\.$/, '') };
  });
}

/** Returns a function that lists what is wrong with a JSON value. */
export function createChecker(given: JsonSchema): (value: unknown) => Problem[] {
  const converted = withoutLoops(toDraft2020(given));
  const safe = rewrite(converted, (schema) => loosened(converted, schema));
  const root = rewrite(safe, (schema) => without(schema, 'format'));
  const named = Object.entries(root.$defs as Record<string, Schema>);
  const lookup = Object.fromEntries(named.map(([name, schema]) => [DEFS + name, schema]));
  return (value) => {
    const { valid, errors } = validate(value, root as Schema, '2020-12', lookup);
    return valid ? [] : problemsOf(errors);
  };
}
