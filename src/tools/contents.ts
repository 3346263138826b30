// What `read`, `write` and `edit` do to one file.
import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { codedError } from './errors.js';
import { betweenRewrites, rewrites } from './rewrites.js';
import { entryAt } from './root.js';
import { create, update, type SavedFile } from './save.js';
import { joinSaved, plain, savedLike, splitSaved } from './text.js';

export interface TextFile {
  /** As the model gave it. */
  path: string;
  real: string;
  maxBytes: number;
}

export interface LineRange {
  startLine?: number;
  endLine?: number;
}

export interface Replacement {
  oldText: string;
  newText: string;
  all?: boolean;
}

function checkSize({ path, maxBytes }: TextFile, size: number, verb: string): void {
  if (size <= maxBytes) return;
  throw codedError('EFBIG', `${path} ${verb} larger than the limit of ${maxBytes} bytes (limits.fileBytes)`);
}

async function load(file: TextFile): Promise<SavedFile> {
  const stats = await stat(file.real);
  if (stats.isDirectory()) throw codedError('EISDIR', `${file.path} is a folder`);
  // Opening a pipe or a device could block for ever.
  if (!stats.isFile()) throw codedError('EINVAL', `${file.path} is not a regular file`);
  checkSize(file, stats.size, 'is');
  return { stats, bytes: await betweenRewrites(rewrites, () => readFile(file.real)) };
}

function textOf({ path }: TextFile, { bytes }: SavedFile): string {
  if (!isUtf8(bytes)) throw codedError('EILSEQ', `${path} is not UTF-8 text`);
  return bytes.toString();
}

export async function readText(file: TextFile, { startLine = 1, endLine = Infinity }: LineRange): Promise<string> {
  if (endLine < startLine) throw new RangeError(`endLine ${endLine} is before startLine ${startLine}`);
  const text = plain(textOf(file, await load(file)));
  const lineAfter = (position: number): number => text.indexOf('\n', position) + 1 || text.length;
  let [line, start] = [1, 0];
  for (; line < startLine && start < text.length; line++) start = lineAfter(start);
  if (startLine > 1 && start === text.length) {
    throw new RangeError(
      `${file.path} has ${line - 1} ${line === 2 ? 'line' : 'lines'}, and startLine is ${startLine}`,
    );
  }
  let end = start;
  for (; line <= endLine && end < text.length; line++) end = lineAfter(end);
  return text.slice(start, end);
}

export async function writeText(file: TextFile, content: string, signal: AbortSignal): Promise<void> {
  const { path, real } = file;
  if (path.endsWith('/')) {
    throw codedError('EISDIR', `${path} names a folder: write a file in it, and it will be created`);
  }
  const old = entryAt(real, path) && (await load(file));
  const bytes = Buffer.from(savedLike(old?.bytes.toString() ?? '', content));
  await (old ? update(real, bytes, old, signal) : create(real, bytes, signal));
}

/** Returns the number of replacements. */
export async function editText(file: TextFile, change: Replacement, signal: AbortSignal): Promise<number> {
  const { oldText, newText, all } = change;
  const old = await load(file);
  const saved = textOf(file, old);
  const pieces = splitSaved(saved, oldText);
  const count = pieces.length - 1;
  if (count === 0) throw new Error(`oldText does not occur in ${file.path}`);
  if (count > 1 && !all) {
    throw new Error(`oldText occurs ${count} times in ${file.path}: include more of the text around it, or set all`);
  }
  checkSize(file, old.bytes.length + count * (Buffer.byteLength(newText) - Buffer.byteLength(oldText)), 'would be');
  await update(file.real, Buffer.from(joinSaved(saved, pieces, newText)), old, signal);
  return count;
}
