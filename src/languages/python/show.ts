import { inspect } from 'node:util';

const MAX_ITEMS = 50;
const MAX_DEPTH = 4;
const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' };

function quoted(text: string, special: RegExp): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(
    special,
    (unit) => ESCAPES[unit] ?? `\\x${unit.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
  return `${quote}${escaped.replaceAll(quote, `\\${quote}`)}${quote}`;
}

/** A value that crossed to or from a cell, much as `repr` prints it. Work stops soon after `chars` characters. */
export function show(value: unknown, chars: number): string {
  let left = chars;

  function list<Item>(items: Iterable<Item>, depth: number, showItem: (item: Item) => string): string {
    const shown: string[] = [];
    for (const item of items) {
      if (depth > MAX_DEPTH || shown.length === MAX_ITEMS || left <= 0) return [...shown, '...'].join(', ');
      shown.push(showItem(item));
    }
    return shown.join(', ');
  }

  function scalar(item: unknown): string {
    if (item === undefined || item === null) return 'None';
    if (typeof item === 'boolean') return item ? 'True' : 'False';
    if (typeof item === 'string') return quoted(item.slice(0, chars), /[\\\p{Cc}]/gu);
    if (item instanceof Uint8Array)
      return `b${quoted(Buffer.from(item.subarray(0, chars)).toString('latin1'), /[^ -[\]-~]/g)}`;
    if (typeof item === 'bigint' || typeof item === 'number' || item instanceof Number) {
      return String(item).replace('Infinity', 'inf').replace('NaN', 'nan');
    }
    return inspect(item, { depth: 0, customInspect: false });
  }

  function visit(item: unknown, depth: number): string {
    const inner = (part: unknown): string => visit(part, depth + 1);
    if (Array.isArray(item)) return `[${list(item, depth, inner)}]`;
    if (item instanceof Set) return item.size > 0 ? `{${list(item, depth, inner)}}` : 'set()';
    if (item instanceof Map || Object.prototype.toString.call(item) === '[object Object]') {
      const entries: Iterable<[unknown, unknown]> = item instanceof Map ? item : Object.entries(item as object);
      return `{${list(entries, depth, ([key, field]) => `${inner(key)}: ${inner(field)}`)}}`;
    }
    const text = scalar(item);
    left -= text.length;
    return text;
  }

  return visit(value, 0);
}
