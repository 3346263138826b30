/** The names that a call reads or changes. `undefined` is everything. */
export type Resources = readonly string[] | undefined;

function covers(outer: string, inner: string): boolean {
  return outer === inner || (outer.endsWith('/') && `${inner}/`.startsWith(outer));
}

export function overlaps(first: Resources, second: Resources): boolean {
  if (first?.length === 0 || second?.length === 0) return false;
  if (!first || !second) return true;
  return first.some((a) => second.some((b) => covers(a, b) || covers(b, a)));
}
