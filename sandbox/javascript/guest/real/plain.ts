import { tagOf } from './tags.js';

const MAX_PARTS = 2000;
const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const { isArray } = Array;
const OBJECT = Object.prototype;
const ARRAY = Array.prototype;

/** Whether these are a modest amount of arrays, object literals and primitives, of which a copy prints the same. */
export function isPlainData(values: unknown[]): boolean {
  let budget = MAX_PARTS;
  const isPlain = (value: unknown): boolean => {
    if (typeof value !== 'object' || value === null) return typeof value !== 'function' && typeof value !== 'symbol';
    const list = isArray(value);
    if (tagOf(value) === null || getPrototypeOf(value) !== (list ? ARRAY : OBJECT) || (list && value.length > budget))
      return false;
    const keys = ownKeys(value);
    budget -= keys.length + 1;
    for (let i = 0; i < keys.length; i++) {
      if (list && keys[i] === 'length') continue;
      const property = getOwnPropertyDescriptor(value, keys[i]!)!;
      if (
        budget < 0 ||
        typeof keys[i] !== 'string' ||
        !property.enumerable ||
        property.get ||
        property.set ||
        !isPlain(property.value)
      )
        return false;
    }
    return true;
  };
  return isPlain(values);
}
