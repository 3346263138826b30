// A model's glob or regular expression can backtrack for ever, and may run before its cell is even finished. Each
// search therefore gets a worker thread, which the host can end.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { arrayOf, object, text } from '../common/json-schemas.js';
import { builtFile } from '../common/manifest.js';
import { timerMs } from '../common/timers.js';
import { createLimiter, tool, type Call, type Tool } from '../index.js';
import { codedError } from './errors.js';
import type { ResolvedLimits } from './limits.js';
import { rewrites } from './rewrites.js';
import type { Root } from './root.js';
import { FOLDER, rootNote } from './schemas.js';
import type { Search } from './search-worker.js';
import { SKIPPED_FOLDERS, stampOfIgnoreFiles, stampOfTree } from './stamps.js';

interface GlobInput {
  pattern: string;
  path?: string;
}

interface GrepInput extends GlobInput {
  glob?: string;
  ignoreCase?: boolean;
}

const THREADS = 4;

async function runSearch(search: Search, signal: AbortSignal): Promise<unknown> {
  if (search.glob?.split('/').includes('..')) {
    throw new Error(`The glob ${search.glob} must be relative, with no "..": give the folder to search as path`);
  }
  const worker = new Worker(builtFile('src/tools/search-worker.js'), { workerData: search, execArgv: [] });
  const { searchMs } = search.limits;
  const late = `The search took more than ${searchMs} ms (limits.searchMs): narrow its path or simplify its pattern`;
  const timer = setTimeout(() => worker.emit('error', codedError('ETIMEDOUT', late)), timerMs(searchMs));
  try {
    const [found] = await once(worker, 'message', { signal });
    return found;
  } finally {
    clearTimeout(timer);
    // The worker may fail in the moment before it ends, when nobody waits for it.
    void worker.on('error', () => {}).terminate();
  }
}

export function searchTools(root: Root, gitignore: boolean, limits: ResolvedLimits): Record<string, Tool> {
  const common = { root: root.path, gitignore, limits, rewrites };
  const searching = {
    effect: 'read',
    resources: ({ path = '.' }: GlobInput) => root.resources(path),
    limiter: createLimiter({ concurrency: THREADS }),
  } as const;
  const skipped = `.git, node_modules${gitignore ? ', what .gitignore lists' : ''} and symbolic links`;
  const notes = `Skips ${skipped}, unless asked for by name. ${rootNote(root)}`;

  async function stamp(start: string, glob: string, contents: boolean): Promise<string> {
    const skipping = SKIPPED_FOLDERS.filter((name) => !glob.includes(name));
    const above = gitignore ? await stampOfIgnoreFiles(start, root.path) : '';
    return above + (await stampOfTree(start, skipping, (name) => contents || (gitignore && name === '.gitignore')));
  }

  return {
    glob: tool({
      ...searching,
      description: `Finds files by name, and returns their paths, sorted. ${notes}`,
      inputSchema: object(
        { pattern: text('A glob, relative to path. *.ts looks in path alone, and ** matches any folders.') },
        { path: FOLDER },
      ),
      outputSchema: arrayOf(text()),
      stamp: ({ pattern, path = '.' }: GlobInput) => stamp(root.findFolder(path), pattern, false),
      execute: ({ pattern, path = '.' }: GlobInput, { signal }: Call) =>
        runSearch({ ...common, start: root.findFolder(path), glob: pattern }, signal),
    }),
    grep: tool({
      ...searching,
      description: `Finds the lines that match, in a text file or in all those of up to ${limits.fileBytes} bytes under a folder. ${notes}`,
      inputSchema: object(
        { pattern: text("A regular expression, in JavaScript's syntax or ripgrep's.") },
        {
          path: FOLDER,
          glob: text('Only files that match, as in ripgrep: *.ts, src/**, or !*.md for all others.'),
          ignoreCase: { type: 'boolean' },
        },
      ),
      outputSchema: arrayOf(object({ path: text(), line: { type: 'integer' }, text: text() })),
      stamp: ({ path = '.', glob = '' }: GrepInput) => stamp(root.find(path), glob, true),
      execute: ({ pattern, path = '.', glob, ignoreCase = false }: GrepInput, { signal }: Call) =>
        runSearch(
          { ...common, start: root.find(path), glob: glob || undefined, lines: { pattern, ignoreCase } },
          signal,
        ),
    }),
  };
}
