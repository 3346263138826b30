/**
 * The cache key of a call. It loses nothing that a tool could observe in its copy of the arguments: types, key order,
 * holes, `-0` and aliasing all count. Strings carry their length, so no text can pass for structure.
 *
 * `visit` sees each object first, and may throw. Throws for what cannot be cloned.
 */
export function callKey(tool: string, args: readonly unknown[], visit?: (value: object) => void): string {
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
    if (Array.isArray(value)) return `[${value.length}|${fields(value)}]`;
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (type === 'Object') return `{${fields(value)}}`;
    if (value instanceof Map) return `Map(${list(value.keys())}|${list(value.values())})`;
    if (value instanceof Set) return `Set(${list(value)})`;
    if (value instanceof RegExp) return `RegExp(${list([value.source, value.flags])})`;
    if (value instanceof Error) return `Error(${list([value.name, value.message, value.cause, value.stack])})`;
    if (value instanceof ArrayBuffer) return `Bytes(${new Uint8Array(value).join()})`;
    if (ArrayBuffer.isView(value))
      return `${type}(${new Uint8Array(value.buffer, value.byteOffset, value.byteLength)})`;
    if (['Date', 'Number', 'String', 'Boolean', 'BigInt'].includes(type)) return `${type}(${spell(value.valueOf())})`;
    throw new TypeError(`A ${type} cannot be copied`);
  };

  const spell = (value: unknown): string => {
    if (typeof value === 'string') return `${value.length}"${value}`;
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
