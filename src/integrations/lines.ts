const NEWLINE = 0x0a;

/**
 * Splits bytes at `\n` alone: `readline` also splits at U+2028, which JSON allows in a string, and has no limit.
 * A line longer than `maxBytes` gives `undefined` as soon as it passes the limit, and is not kept: `skim` is
 * given all of it in parts, and is told which is the last.
 */
export async function* readLines(
  input: AsyncIterable<Buffer>,
  maxBytes: number,
  skim?: (part: Buffer, isLast: boolean) => void,
): AsyncGenerator<string | undefined> {
  const decoder = new TextDecoder();
  let parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline + 1;
      const fitted = size <= maxBytes;
      size += end - start;
      parts.push(chunk.subarray(start, end));
      if (size > maxBytes) {
        if (fitted) yield undefined;
        parts.forEach((part, index) => skim?.(part, newline !== -1 && index === parts.length - 1));
        parts = [];
      }
      start = end;
      if (newline === -1) break;
      if (size <= maxBytes) yield decoder.decode(Buffer.concat(parts));
      parts = [];
      size = 0;
    }
  }
  if (size > 0 && size <= maxBytes) yield decoder.decode(Buffer.concat(parts));
}
