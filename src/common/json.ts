import { inspect } from 'node:util';
import { checkExpansion } from './expansion.js';

function widen(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint' || value instanceof RegExp) return String(value);
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof Error) return { name: value.name, message: value.message };
  return value;
}

/** A value as JSON. A Map or Set becomes an array and a BigInt a string. Throws on a cycle, or a vast tree. */
export function toJson(value: unknown): unknown {
  checkExpansion(value);
  return JSON.parse(JSON.stringify(value, widen) ?? 'null');
}

/** The same, or by another encoding, but what it cannot hold becomes its printed form. */
export function toJsonOrText(value: unknown, encode = toJson, printed?: string): unknown {
  try {
    return encode(value);
  } catch {
    return printed ?? inspect(value, { depth: 6 });
  }
}
