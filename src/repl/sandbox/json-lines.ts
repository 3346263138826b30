// Gzipped lines of JSON. Together they can be longer than a string may be. Gzip's checksum and length are what reveal
// bytes that are truncated or damaged.
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGzip, gunzip } from 'node:zlib';

const CHARS_PER_WRITE = 65_536;

function* batches(values: Iterable<unknown>): Iterable<string> {
  let lines = '';
  for (const value of values) {
    lines += `${JSON.stringify(value)}\n`;
    if (lines.length < CHARS_PER_WRITE) continue;
    yield lines;
    lines = '';
  }
  yield lines;
}

export async function gzipLines(values: Iterable<unknown>): Promise<Buffer> {
  const gzip = createGzip({ level: 1 });
  const [body] = await Promise.all([buffer(gzip), pipeline(batches(values), gzip)]);
  return body;
}

/** Gives a function that returns one value after another. The last need not end with a newline. */
export async function readerOfLines(bytes: Uint8Array): Promise<() => unknown> {
  const body = await promisify(gunzip)(bytes);
  let start = 0;
  return () => {
    const newline = body.indexOf('\n', start);
    const end = newline < 0 ? body.length : newline;
    const line = body.toString('utf8', start, end);
    start = end + 1;
    return JSON.parse(line);
  };
}
