import { inspect } from 'node:util';

function widen(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint' || value instanceof RegExp) return String(value);
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof Error) return { name: value.name, message: value.message };
  return value;
}

/** A value as JSON. A Map or Set becomes an array and a BigInt a string. Throws on a cycle. */
export function toJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, widen) ?? 'null');
}

/** The same, but what JSON cannot hold becomes its printed form. */
export function toJsonOrText(value: unknown): unknown {
  try {
    return toJson(value);
  } catch {
    return inspect(value, { depth: 6 });
  }
}
