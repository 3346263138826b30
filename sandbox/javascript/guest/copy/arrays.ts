// Reads an array in time that grows with what it holds, whatever its length.

/** So many missing elements in a row. */
export class Holes {
  readonly count: number;
  readonly #brand = true;

  constructor(count: number) {
    this.count = count;
  }

  /** `instanceof` would run a Proxy's trap. */
  static is(value: unknown): value is Holes {
    return typeof value === 'object' && value !== null && #brand in value && value.#brand;
  }
}

export type Integrity = 'frozen' | 'sealed' | 'closed';

/** An array counts as sparse once it has this many more holes than elements. */
const SPARSE_HOLES = 4096;

export function integrityOf(array: unknown[]): Integrity | undefined {
  if (Object.isExtensible(array)) return undefined;
  const fixedLength = !Object.getOwnPropertyDescriptor(array, 'length')!.writable;
  return fixedLength && Object.isFrozen(array) ? 'frozen' : Object.isSealed(array) ? 'sealed' : 'closed';
}

/**
 * Yields the elements, and runs of holes. Adds to `keys` what has to be written as a property: elements with unusual
 * attributes, and names. Listing an array's names makes a string of every index, so one with more than `maxListed`
 * elements is searched for symbols alone.
 */
export function* elements(array: unknown[], keys: PropertyKey[], maxListed: number): Iterable<unknown> {
  const integrity = integrityOf(array);
  const [frozen, sealed] = [integrity === 'frozen', integrity === 'frozen' || integrity === 'sealed'];
  let listed: PropertyKey[] | undefined;
  let position = 0;
  let present = 0;
  let written = 0;
  for (let i = 0; i < array.length; i++) {
    if (listed) {
      while (Number(listed[position]) < i) position++;
      if (listed[position] === 'length') break;
      i = Number(listed[position]);
    }
    const property = Object.getOwnPropertyDescriptor(array, i);
    if (!property) {
      if (i - present > present + SPARSE_HOLES) listed ??= Reflect.ownKeys(array);
    } else if (property.enumerable && property.writable === !frozen && property.configurable === !sealed) {
      if (i > written) yield new Holes(i - written);
      yield property.value;
      written = i + 1;
      present++;
    } else keys.push(String(i));
  }
  if (array.length > written) yield new Holes(array.length - written);
  if (present <= maxListed) listed ??= Reflect.ownKeys(array);
  const names = listed?.slice(listed.lastIndexOf('length') + 1) ?? Object.getOwnPropertySymbols(array);
  for (const key of names) keys.push(key);
}
