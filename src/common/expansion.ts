// A clone holds a shared part once, but whatever treats it as a tree meets that part once for each path to it. After
// `a = [a, a]` forty times, a value of a few hundred bytes is a tree that no memory holds. This measures the tree
// without building it.

/** In units of what a number takes. */
const MAX_REPEATED = 32_000_000;
const OBJECT_WEIGHT = 8;
const CHARS_PER_UNIT = 8;

function partsOf(value: object): unknown[] {
  if (value instanceof Map) return [...value.keys(), ...value.values()];
  if (value instanceof Set) return [...value];
  return ArrayBuffer.isView(value) ? [] : Object.values(value);
}

/** Throws for a value that holds itself, or whose shared parts and holes would make it far larger as a tree. */
export function checkExpansion(root: unknown): void {
  /** Each object that has been met, with its weight as a tree once that is known. */
  const weights = new Map<object, number | undefined>();
  let repeated = 0;

  function repeat(weight: number): number {
    repeated += weight;
    if (repeated > MAX_REPEATED) throw new RangeError('The value repeats its parts too many times to be written out.');
    return weight;
  }

  function weigh(value: unknown): number {
    if (typeof value === 'string') return 1 + value.length / CHARS_PER_UNIT;
    if (typeof value !== 'object' || value === null) return 1;
    if (weights.has(value)) {
      const known = weights.get(value);
      if (known === undefined) throw new TypeError('The value is circular: it holds itself.');
      return repeat(known);
    }
    weights.set(value, undefined);
    const parts = partsOf(value);
    let weight = OBJECT_WEIGHT + (ArrayBuffer.isView(value) ? value.byteLength : 0);
    if (Array.isArray(value)) weight += repeat(Math.max(0, value.length - parts.length));
    for (const part of parts) weight += weigh(part);
    weights.set(value, weight);
    return weight;
  }

  weigh(root);
}
