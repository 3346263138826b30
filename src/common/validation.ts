import type { JsonSchema, Schema, StandardSchema } from '../types.js';
import { checkExpansion } from './expansion.js';
import { createChecker, type Problem } from './schema/checker.js';

const MAX_PROBLEMS = 10;

/** Returns the input to execute with, or throws a `TypeError` that lists what is wrong with it. */
export type Validate = (input: unknown) => Promise<unknown>;

function isStandard(schema: Schema): schema is StandardSchema {
  return '~standard' in schema;
}

/** The JSON Schema form, where there is one. Not every Standard Schema can give it. */
export function toJsonSchema(schema: Schema | undefined, side: 'input' | 'output'): JsonSchema | undefined {
  if (!schema || !isStandard(schema)) return schema;
  try {
    return schema['~standard'].jsonSchema?.[side]({ target: 'draft-2020-12' });
  } catch {
    // The standard has converters throw for types that JSON cannot hold, such as Date.
    return undefined;
  }
}

/** Names each item that was refused, as in `rows.37: …`. */
function refusal(problems: readonly Problem[]): TypeError {
  const lines = new Set(
    problems.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message)),
  );
  const more = lines.size > MAX_PROBLEMS ? [`and ${lines.size - MAX_PROBLEMS} more`] : [];
  return new TypeError([...[...lines].slice(0, MAX_PROBLEMS), ...more].join('; '));
}

function standardValidator(schema: StandardSchema): Validate {
  return async (input) => {
    const result = await schema['~standard'].validate(input);
    if (!result.issues) return result.value;
    const problems = result.issues.map(({ message, path = [] }) => {
      return { path: path.map((step) => String(typeof step === 'object' ? step.key : step)), message };
    });
    throw refusal(problems);
  };
}

/**
 * A value as JSON Schema should see it. Programs write `{ limit: undefined }` for an absent option, a large integer
 * is a BigInt, and a Python dict or set may be a Map or a Set. Bytes are an object that is not looked into.
 */
function asJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(value)));
  if (typeof value !== 'object' || value === null) return value ?? null;
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, asJson);
  if (value instanceof Uint8Array) return {};
  const present = (value instanceof Map ? [...value] : Object.entries(value)).filter(
    ([, field]) => field !== undefined,
  );
  return Object.fromEntries(present.map(([key, field]) => [String(key).toWellFormed(), asJson(field)]));
}

/** As `Validate`, but it answers at once. */
export function jsonValidator(schema: JsonSchema): (input: unknown) => unknown {
  const check = createChecker(schema);
  return (given) => {
    const input = given === undefined && schema.type === 'object' ? {} : given;
    checkExpansion(input);
    const problems = check(asJson(input));
    if (problems.length > 0) throw refusal(problems);
    return input;
  };
}

export function createValidator(schema: Schema): Validate {
  if (isStandard(schema)) return standardValidator(schema);
  const validate = jsonValidator(schema);
  return async (input) => validate(input);
}
