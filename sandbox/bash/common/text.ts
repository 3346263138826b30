// A shell has only text. This is how the host's values become text, and how a tool's outcome becomes a command's.
import { toFailure } from '../../process/failure.js';
import { unpack } from '../../process/pack.js';
import type { Outcome } from '../../process/protocol.js';
import type { Printed } from './messages.js';

function toJson(this: Record<string, unknown>, key: string, item: unknown): unknown {
  const original = this[key];
  if (original instanceof Uint8Array) return Buffer.from(original).toString('base64');
  if (item instanceof Map) return Object.fromEntries(item);
  if (item instanceof Set) return [...item];
  return typeof item === 'bigint' ? String(item) : item;
}

/** A string is itself, and anything else is JSON. Throws for a value that contains itself. */
export function toText(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'bigint') return String(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return JSON.stringify(value, toJson) ?? '';
}

/** A list is an array, with the text of each item. */
export function toVariable(value: unknown): string | string[] {
  return Array.isArray(value) ? Array.from(value, toText) : toText(value);
}

export function toPrinted({ error, ...outcome }: Outcome): Printed {
  if (error) return { error: error.message };
  try {
    const value = unpack((outcome as Extract<Outcome, { value: unknown }>).value);
    return { text: value === undefined ? '' : `${toText(value)}\n` };
  } catch (cause) {
    return { error: `The result cannot be written as JSON: ${toFailure(cause).message.split('\n')[0]}` };
  }
}
