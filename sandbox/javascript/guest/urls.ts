import { replaceDeeply } from '../../process/replace.js';
import type { Globals } from './environment.js';

/** A clone of a URL would be an empty object, so one that leaves the sandbox goes as its text. */
export function urlsAsText(value: unknown, web: Globals | undefined): unknown {
  if (!web) return value;
  const isUrl = (part: object): boolean =>
    part instanceof (web.URL as typeof URL) || part instanceof (web.URLSearchParams as typeof URL);
  return replaceDeeply(value, (part) => (isUrl(part) ? String(part) : undefined));
}
