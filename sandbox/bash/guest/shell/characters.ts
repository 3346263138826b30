const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

/**
 * Stands in for `[...text]` where just-bash works out `${#text}` and `${text:i:n}`. A loop that cuts a long text into
 * chunks would otherwise make a list of all its characters in every round.
 */
export function charactersOf(text: string): { length: number; slice(start: number, end?: number): string[] } {
  const widePlaces = Array.from(text.matchAll(SURROGATE_PAIR), ({ index }, earlier) => index - earlier);
  const offsetOf = (place: number): number => place + widePlaces.filter((wide) => wide < place).length;
  return {
    length: text.length - widePlaces.length,
    slice: (start, end = text.length) => [text.slice(offsetOf(start), offsetOf(end))],
  };
}
