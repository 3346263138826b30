// What a loop that is still being written is expected to do to the objects that it has read.
import { isObject } from './unknown.js';

const MAX_GROUPS = 64;

/** How many parts an array, a collection or a plain object has. For anything else it is -1. */
function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.length;
  if (value instanceof Map || value instanceof Set) return value.size;
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype ? Object.keys(value).length : -1;
}

/** The parts of a table such as `{ bug: [], idea: [] }`, all of which are empty containers. */
function emptyGroups(table: object, size: number): object[] {
  if (size > MAX_GROUPS) return [];
  const parts: unknown[] = table instanceof Map ? [...table.values()] : Object.values(table);
  return parts.every((part) => sizeOf(part) === 0) ? (parts as object[]) : [];
}

/** Whether its state is in fields, as opposed to elements. */
export function hasFields(value: object): boolean {
  return !Array.isArray(value) && !(value instanceof Map) && !(value instanceof Set);
}

/** The containers that are there to be filled: the value if it is empty or already `grows`, or else its empty groups. */
export function likelyToGrow(value: object, grows: boolean): object[] {
  const size = sizeOf(value);
  if (size < 0) return [];
  return size === 0 || grows ? [value] : emptyGroups(value, size);
}
