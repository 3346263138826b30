import { isUtf8 } from 'node:buffer';
import { existsSync, type Dirent } from 'node:fs';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { arrayOf, object, text } from '../common/json-schemas.js';
import { createLimiter, tool, type Tool } from '../index.js';
import type { Root } from './root.js';
import { FOLDER, PATH } from './schemas.js';
import { stampOf } from './stamps.js';
import { joinSaved, MAX_FILE_BYTES, plain, savedLike, splitSaved } from './text.js';

interface Edit {
  path: string;
  oldText: string;
  newText: string;
  all?: boolean;
}

const OPEN_FILES = 32;

async function load(root: Root, path: string): Promise<Buffer> {
  const file = root.find(path);
  const stats = await stat(file);
  // Opening a pipe or a device could block for ever.
  if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is larger than the limit of ${MAX_FILE_BYTES} bytes`);
  return readFile(file);
}

async function loadText(root: Root, path: string): Promise<string> {
  const bytes = await load(root, path);
  if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text`);
  return bytes.toString();
}

async function write(root: Root, path: string, content: string): Promise<void> {
  if (path.endsWith('/')) throw new Error(`${path} names a folder: write a file in it, and it will be created`);
  const file = root.locate(path);
  const saved = existsSync(file) ? (await load(root, path)).toString() : '';
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, savedLike(saved, content));
}

async function edit(root: Root, { path, oldText, newText, all }: Edit): Promise<{ replaced: number }> {
  const saved = await loadText(root, path);
  const pieces = splitSaved(saved, oldText);
  const replaced = pieces.length - 1;
  if (replaced === 0) throw new Error(`oldText does not occur in ${path}`);
  if (replaced > 1 && !all) {
    throw new Error(`oldText occurs ${replaced} times in ${path}: include more of the text around it, or set all`);
  }
  await writeFile(root.locate(path), joinSaved(saved, pieces, newText));
  return { replaced };
}

function typeOf(entry: Dirent): string {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'directory';
  return entry.isSymbolicLink() ? 'symlink' : 'other';
}

async function list(root: Root, path: string): Promise<{ name: string; type: string }[]> {
  const entries = await readdir(root.findFolder(path), { withFileTypes: true });
  return entries.map((entry) => ({ name: entry.name, type: typeOf(entry) })).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function fileTools(root: Root): Record<string, Tool> {
  const resources = ({ path = '.' }: { path?: string }): string[] => root.resources(path);
  const stamp = ({ path = '.' }: { path?: string }): Promise<string> => stampOf(root.find(path));
  const reading = { effect: 'read', resources, stamp, concurrency: OPEN_FILES } as const;
  // One change at a time, or two edits of one file would each start from the old text.
  const writing = { effect: 'write', resources, limiter: createLimiter({ concurrency: 1 }) } as const;
  return {
    read: tool({
      ...reading,
      description: 'Reads a whole text file.',
      inputSchema: object({ path: PATH }),
      outputSchema: text(),
      execute: async ({ path }: { path: string }) => plain(await loadText(root, path)),
    }),
    list: tool({
      ...reading,
      description: "Lists a folder's entries, sorted by name.",
      inputSchema: object({}, { path: FOLDER }),
      outputSchema: arrayOf(object({ name: text(), type: { enum: ['file', 'directory', 'symlink', 'other'] } })),
      execute: ({ path = '.' }: { path?: string }) => list(root, path),
    }),
    write: tool({
      ...writing,
      description: 'Creates or replaces a text file, and creates any missing folders above it.',
      inputSchema: object({ path: PATH, content: text() }),
      execute: ({ path, content }: { path: string; content: string }) => write(root, path, content),
    }),
    edit: tool({
      ...writing,
      description: 'Replaces exact text in a file. Fails unless oldText occurs exactly once, or all is set.',
      inputSchema: object(
        { path: PATH, oldText: { ...text(), minLength: 1 }, newText: text() },
        { all: { type: 'boolean', description: 'Replace every occurrence.' } },
      ),
      outputSchema: object({ replaced: { type: 'integer' } }),
      execute: (input: Edit) => edit(root, input),
    }),
  };
}
