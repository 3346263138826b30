/** V8 hashes a longer string by its length alone. */
export const LONG_TEXT = 16_383;

/** From this length on, an array of numbers is spelled by its bytes, which is much quicker than by its digits. */
const MANY_NUMBERS = 16;
const CHARACTERS_AT_ONCE = 8192;

/** Two bytes to a character, after their count. */
function spellBytes(bytes: Uint8Array): string {
  const pairs = new Uint16Array(Math.ceil(bytes.length / 2));
  new Uint8Array(pairs.buffer).set(bytes);
  let text = `${bytes.length}"`;
  for (let at = 0; at < pairs.length; at += CHARACTERS_AT_ONCE)
    text += Reflect.apply(String.fromCharCode, undefined, pairs.subarray(at, at + CHARACTERS_AT_ONCE));
  return text;
}

/** The elements of an array that has no holes and no other properties. */
function plainElements(array: unknown[]): unknown[] | undefined {
  const values = Object.values(array);
  if (values.length !== array.length) return undefined;
  for (let index = 0; index < values.length; index++)
    if (array[index] === undefined && !(index in array)) return undefined;
  return values;
}

function spellNumbers(values: unknown[]): string | undefined {
  if (values.length < MANY_NUMBERS || typeof values[0] !== 'number') return undefined;
  const numbers = new Float64Array(values.length);
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    // NaN has many patterns of bits.
    if (typeof value !== 'number' || value !== value) return undefined;
    numbers[index] = value;
  }
  return `Numbers(${spellBytes(new Uint8Array(numbers.buffer))})`;
}

/**
 * The cache key of a call. It loses nothing that a tool could observe in its copy of the arguments: types, key order,
 * holes, `-0` and aliasing all count. Strings carry their length, so no text can pass for structure.
 *
 * `visit` sees each object first, and may throw. Throws for what cannot be cloned. Given `longTexts`, long strings
 * are added to that list in place of being copied into the key, which then stands for the call only together with it.
 */
export function callKey(
  tool: string,
  args: readonly unknown[],
  visit?: (value: object) => void,
  longTexts?: string[],
): string {
  const seen = new Map<object, number>();

  const list = (values: Iterable<unknown>): string => {
    let text = '';
    for (const value of values) text += `${spell(value)},`;
    return text;
  };

  const fields = (value: object): string => {
    let text = '';
    for (const [key, field] of Object.entries(value)) text += `${key.length}"${key}${spell(field)},`;
    return text;
  };

  const spellObject = (value: object): string => {
    if (Array.isArray(value)) {
      const elements = plainElements(value);
      return elements ? (spellNumbers(elements) ?? `(${list(elements)})`) : `[${value.length}|${fields(value)}]`;
    }
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (type === 'Object') return `{${fields(value)}}`;
    if (value instanceof Map) return `Map(${list(value.keys())}|${list(value.values())})`;
    if (value instanceof Set) return `Set(${list(value)})`;
    if (value instanceof RegExp) return `RegExp(${list([value.source, value.flags])})`;
    if (value instanceof Error) return `Error(${list([value.name, value.message, value.cause, value.stack])})`;
    if (value instanceof ArrayBuffer) return `Bytes(${spellBytes(new Uint8Array(value))})`;
    if (ArrayBuffer.isView(value))
      return `${type}(${spellBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))})`;
    if (['Date', 'Number', 'String', 'Boolean', 'BigInt'].includes(type)) return `${type}(${spell(value.valueOf())})`;
    throw new TypeError(`A ${type} cannot be copied`);
  };

  const spell = (value: unknown): string => {
    if (typeof value === 'string')
      return longTexts && value.length > LONG_TEXT ? `$${longTexts.push(value)}` : `${value.length}"${value}`;
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value === 'function' || typeof value === 'symbol')
      throw new TypeError(`A ${typeof value} cannot be copied`);
    if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
    if (seen.has(value)) return `@${seen.get(value)}`;
    seen.set(value, seen.size);
    visit?.(value);
    return spellObject(value);
  };

  return list([tool, ...args]);
}
