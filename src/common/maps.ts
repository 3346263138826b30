export function lookUp<Key, Value>(map: ReadonlyMap<Key, Value>, kind: string, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new TypeError(`There is no ${kind} ${JSON.stringify(key)}`);
  return value;
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]));
}
