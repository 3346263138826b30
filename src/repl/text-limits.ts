import type { CellResult, TextLimits } from '../types.js';

export const DEFAULT_TEXT_LIMITS: TextLimits = {
  outputChars: 100_000,
  valueDepth: 6,
  valueItems: 1000,
  writeListChars: 4000,
};

/** What a result has to carry, so that `formatResult` keeps to its REPL's limits. */
export function carriedLimits(limits: TextLimits): Pick<CellResult, 'limits'> {
  const names = Object.keys(DEFAULT_TEXT_LIMITS) as (keyof TextLimits)[];
  const changed = names.filter((name) => limits[name] !== DEFAULT_TEXT_LIMITS[name]);
  return changed.length > 0 ? { limits: Object.fromEntries(changed.map((name) => [name, limits[name]])) } : {};
}
