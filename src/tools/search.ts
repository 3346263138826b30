// A model's glob or regular expression can backtrack for ever, and may run before its cell is even finished. Each
// search therefore gets a worker thread, which the host can end.
import { once } from 'node:events';
import { isAbsolute } from 'node:path';
import { Worker } from 'node:worker_threads';
import { arrayOf, object, text } from '../common/json-schemas.js';
import { builtFile } from '../common/manifest.js';
import { createLimiter, tool, type Call, type Tool } from '../index.js';
import type { Root } from './root.js';
import { FOLDER } from './schemas.js';
import type { Search } from './search-worker.js';
import { stampOfTree } from './stamps.js';

interface GlobInput {
  pattern: string;
  path?: string;
}

interface GrepInput extends GlobInput {
  glob?: string;
  ignoreCase?: boolean;
}

const TIMEOUT_MS = 30_000;
const THREADS = 4;
const SKIPPED = 'Skips symbolic links, and the .git and node_modules folders below path.';

async function runSearch(search: Search, signal: AbortSignal): Promise<unknown> {
  if (isAbsolute(search.glob) || search.glob.split('/').includes('..')) {
    throw new Error(`The glob ${search.glob} must be relative, with no "..": give the folder to search as path`);
  }
  const worker = new Worker(builtFile('src/tools/search-worker.js'), { workerData: search, execArgv: [] });
  const late = new Error(`The search took more than ${TIMEOUT_MS / 1000} s: narrow its path or simplify its pattern`);
  const timer = setTimeout(() => worker.emit('error', late), TIMEOUT_MS);
  try {
    const [found] = await once(worker, 'message', { signal });
    return found;
  } finally {
    clearTimeout(timer);
    // The worker may fail in the moment before it ends, when nobody waits for it.
    void worker.on('error', () => {}).terminate();
  }
}

export function searchTools(root: Root): Record<string, Tool> {
  const searching = {
    effect: 'read',
    resources: ({ path = '.' }: GlobInput) => root.resources(path),
    limiter: createLimiter({ concurrency: THREADS }),
  } as const;
  return {
    glob: tool({
      ...searching,
      description: `Finds files by name. Returns sorted paths, relative to the root folder. ${SKIPPED}`,
      inputSchema: object({ pattern: text('A glob, relative to path. ** matches any folders.') }, { path: FOLDER }),
      outputSchema: arrayOf(text()),
      stamp: ({ path = '.' }: GlobInput) => stampOfTree(root.findFolder(path), false),
      execute: ({ pattern, path = '.' }: GlobInput, { signal }: Call) =>
        runSearch({ root: root.path, start: root.findFolder(path), glob: pattern }, signal),
    }),
    grep: tool({
      ...searching,
      description: `Finds the lines that match, in a text file or in all those under a folder. ${SKIPPED}`,
      inputSchema: object(
        { pattern: text('The source of a JavaScript regular expression.') },
        { path: FOLDER, glob: text('Only files that match, such as *.ts.'), ignoreCase: { type: 'boolean' } },
      ),
      outputSchema: arrayOf(object({ path: text(), line: { type: 'integer' }, text: text() })),
      stamp: ({ path = '.' }: GrepInput) => stampOfTree(root.find(path), true),
      execute({ pattern, path = '.', glob = '*', ignoreCase }: GrepInput, { signal }: Call) {
        const lines = new RegExp(pattern, ignoreCase ? 'i' : '');
        const anywhere = glob.includes('/') ? glob : `**/${glob}`;
        return runSearch({ root: root.path, start: root.find(path), glob: anywhere, lines }, signal);
      },
    }),
  };
}
