import { Validator, type Schema as ValidatorSchema } from '@cfworker/json-schema';
import type { JsonSchema, Schema, StandardSchema } from '../types.js';
import { checkExpansion } from './expansion.js';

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

function standardValidator(schema: StandardSchema): Validate {
  return async (input) => {
    const result = await schema['~standard'].validate(input);
    if (!result.issues) return result.value;
    const issues = result.issues.map(({ message, path = [] }) => {
      const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
      return keys.length > 0 ? `${keys.join('.')}: ${message}` : message;
    });
    throw new TypeError(issues.join('; '));
  };
}

/**
 * A value as JSON Schema should see it. Programs write `{ limit: undefined }` for an absent option, a large integer
 * is a BigInt, and a Python dict or set may be a Map or a Set. Bytes are an object that is not looked into.
 */
function asJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(value)));
  if (Array.isArray(value)) return value.map(asJson);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Set) return Array.from(value, asJson);
  if (value instanceof Uint8Array) return {};
  const present = (value instanceof Map ? [...value] : Object.entries(value)).filter(
    ([, field]) => field !== undefined,
  );
  return Object.fromEntries(present.map(([key, field]) => [key, asJson(field)]));
}

function jsonValidator(schema: JsonSchema): Validate {
  const draft = /draft-0?([47])/.exec(String(schema.$schema))?.[1] as '4' | '7' | undefined;
  // The validator annotates the schema that it is given, and the user's may be frozen.
  const validator = new Validator(JSON.parse(JSON.stringify(schema)) as ValidatorSchema, draft ?? '2020-12');
  return async (given) => {
    const input = given === undefined && schema.type === 'object' ? {} : given;
    checkExpansion(input);
    const { valid, errors } = validator.validate(asJson(input) ?? null);
    if (valid) return input;
    throw new TypeError(errors.flatMap(({ keyword, error }) => (keyword === 'false' ? [] : [error])).join(' '));
  };
}

export function createValidator(schema: Schema): Validate {
  return isStandard(schema) ? standardValidator(schema) : jsonValidator(schema);
}
