import type { Globals } from './environment.js';

const MAX_DEPTH = 4;

/** A clone of a URL would be an empty object, so one that leaves the sandbox goes as its text. */
export function urlsAsText(value: unknown, web: Globals | undefined, depth = MAX_DEPTH): unknown {
  if (!web || typeof value !== 'object' || value === null || depth === 0) return value;
  if (value instanceof (web.URL as typeof URL) || value instanceof (web.URLSearchParams as typeof URL))
    return String(value);
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  let result = value as Globals;
  for (const key of Object.keys(value)) {
    const part: unknown = Object.getOwnPropertyDescriptor(value, key)?.value;
    const converted = urlsAsText(part, web, depth - 1);
    if (Object.is(converted, part)) continue;
    if (result === value) result = (Array.isArray(value) ? value.slice() : { ...value }) as Globals;
    result[key] = converted;
  }
  return result;
}
