import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { arrayOf, object, text } from '../common/json-schemas.js';
import { createLimiter, tool, type Call, type Tool } from '../index.js';
import { editText, readText, writeText, type LineRange, type Replacement, type TextFile } from './contents.js';
import { forPath } from './errors.js';
import type { ResolvedLimits } from './limits.js';
import type { Root } from './root.js';
import { isDraft } from './save.js';
import { FOLDER, PATH, rootNote } from './schemas.js';
import { stampOf } from './stamps.js';

interface AtPath {
  path: string;
}

const OPEN_FILES = 32;
const LINE = { type: 'integer', minimum: 1 };

/** The last change that was asked of each file. Tools that were made apart have no limiter in common. */
const changes = new Map<string, Promise<unknown>>();

/** Without turns, two edits of one file would each start from the old text. */
async function inTurn<Result>(real: string, change: () => Promise<Result>): Promise<Result> {
  const turn = changes.get(real)?.then(change, change) ?? change();
  changes.set(real, turn);
  try {
    return await turn;
  } finally {
    if (changes.get(real) === turn) changes.delete(real);
  }
}

function typeOf(entry: Dirent): string {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'directory';
  return entry.isSymbolicLink() ? 'symlink' : 'other';
}

async function list(root: Root, path: string): Promise<{ name: string; type: string }[]> {
  const entries = await readdir(root.findFolder(path), { withFileTypes: true });
  return entries
    .filter(({ name }) => !isDraft(name))
    .map((entry) => ({ name: entry.name, type: typeOf(entry) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function fileTools(root: Root, { fileBytes }: ResolvedLimits): Record<string, Tool> {
  const resources = ({ path = '.' }: Partial<AtPath>): string[] => root.resources(path);
  const stamp = ({ path = '.' }: Partial<AtPath>): Promise<string> => stampOf(root.find(path));
  const reading = { effect: 'read', resources, stamp, concurrency: OPEN_FILES } as const;
  // A program's changes are made in its order, whatever names it has for a file.
  const writing = { effect: 'write', resources, limiter: createLimiter({ concurrency: 1 }) } as const;

  const withFile = <Result>(path: string, work: (file: TextFile) => Promise<Result>): Promise<Result> =>
    work({ path, real: root.locate(path), maxBytes: fileBytes }).catch((error) => Promise.reject(forPath(path, error)));
  const change: typeof withFile = (path, work) => withFile(path, (file) => inTurn(file.real, () => work(file)));

  return {
    read: tool({
      ...reading,
      description: `Reads a text file: all of it, or from startLine through endLine, counted from 1. ${rootNote(root)}`,
      inputSchema: object({ path: PATH }, { startLine: LINE, endLine: LINE }),
      outputSchema: text(),
      execute: async (input: AtPath & LineRange) => withFile(input.path, (file) => readText(file, input)),
    }),
    list: tool({
      ...reading,
      description: `Lists a folder's entries, sorted by name. ${rootNote(root)}`,
      inputSchema: object({}, { path: FOLDER }),
      outputSchema: arrayOf(object({ name: text(), type: { enum: ['file', 'directory', 'symlink', 'other'] } })),
      execute: async ({ path = '.' }: Partial<AtPath>) => withFile(path, () => list(root, path)),
    }),
    write: tool({
      ...writing,
      description: `Creates or replaces a text file, and creates any missing folders above it. ${rootNote(root)}`,
      inputSchema: object({ path: PATH, content: text() }),
      execute: async ({ path, content }: AtPath & { content: string }, { signal }: Call) =>
        change(path, (file) => writeText(file, content, signal)),
    }),
    edit: tool({
      ...writing,
      description: `Replaces exact text in a file. Fails unless oldText occurs exactly once, or all is set. ${rootNote(root)}`,
      inputSchema: object(
        { path: PATH, oldText: { ...text(), minLength: 1 }, newText: text() },
        { all: { type: 'boolean', description: 'Replace every occurrence.' } },
      ),
      outputSchema: object({ replaced: { type: 'integer' } }),
      execute: async (input: AtPath & Replacement, { signal }: Call) => ({
        replaced: await change(input.path, (file) => editText(file, input, signal)),
      }),
    }),
  };
}
