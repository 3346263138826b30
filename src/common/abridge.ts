// A short form of a call's arguments that still tells which call it was. Paths and commands stay whole, and contents do not.

const MAX_LINE_CHARS = 300;
const HEAD_CHARS = 40;
const TAIL_CHARS = 20;
const MAX_ITEMS = 20;
const MAX_DEPTH = 4;

export const ELLIPSIS = '…';

function abridgeText(text: string): string {
  if (text.length <= (text.includes('\n') ? HEAD_CHARS + TAIL_CHARS : MAX_LINE_CHARS)) return text;
  return `${text.slice(0, HEAD_CHARS)}${ELLIPSIS}${text.slice(-TAIL_CHARS)}`.toWellFormed();
}

/** A small copy of a value, with an ellipsis wherever something is left out. */
export function abridge(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return abridgeText(value);
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return `${ELLIPSIS}${value.byteLength} bytes`;
  if (depth === MAX_DEPTH) return ELLIPSIS;
  if (value instanceof Map || value instanceof Set) return abridge([...value], depth);
  if (Array.isArray(value)) {
    const items = value.slice(0, MAX_ITEMS).map((item) => abridge(item, depth + 1));
    return value.length > MAX_ITEMS ? [...items, ELLIPSIS] : items;
  }
  const entries = Object.entries(value);
  const kept = entries.slice(0, MAX_ITEMS).map(([key, field]) => [abridgeText(key), abridge(field, depth + 1)]);
  return Object.fromEntries(entries.length > MAX_ITEMS ? [...kept, [ELLIPSIS, ELLIPSIS]] : kept);
}
