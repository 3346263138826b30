const NEWLINE = 0x0a;

/**
 * Splits bytes at `\n` alone: `readline` also splits at U+2028, which JSON allows in a string, and has no limit.
 * A line longer than `maxBytes` gives `undefined` as soon as it passes the limit, and the rest of it is dropped.
 */
export async function* readLines(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<string | undefined> {
  const decoder = new TextDecoder();
  let parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline + 1;
      const fitted = size <= maxBytes;
      size += end - start;
      if (size <= maxBytes) parts.push(chunk.subarray(start, end));
      else if (fitted) yield undefined;
      start = end;
      if (newline === -1) break;
      if (size <= maxBytes) yield decoder.decode(Buffer.concat(parts));
      parts = [];
      size = 0;
    }
  }
  if (size > 0 && size <= maxBytes) yield decoder.decode(Buffer.concat(parts));
}
