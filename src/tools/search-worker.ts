import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { globSync } from 'tinyglobby';
import { isWithin, withSlashes } from './root.js';
import { SKIPPED_FOLDERS } from './stamps.js';
import { MAX_FILE_BYTES, plain } from './text.js';

export interface Search {
  root: string;
  /** The real path of the folder or file to search. */
  start: string;
  glob: string;
  /** Return the lines that match this, not the files. */
  lines?: RegExp;
}

interface Match {
  path: string;
  line: number;
  text: string;
}

const MAX_MATCHES = 100_000;

function findFiles({ start, glob }: Search): string[] {
  if (statSync(start).isFile()) return [start];
  // The crawl begins at the pattern's fixed prefix, which may name a link or another folder, so each step is checked.
  const readInside = (folder: string): unknown[] => {
    const path = resolve(folder);
    return isWithin(start, path) && realpathSync.native(path) === path
      ? readdirSync(path, { withFileTypes: true })
      : [];
  };
  const files = globSync(glob, {
    cwd: start,
    absolute: true,
    dot: true,
    expandDirectories: false,
    followSymbolicLinks: false,
    ignore: SKIPPED_FOLDERS.map((name) => `**/${name}/**`),
    fs: { readdirSync: readInside as typeof readdirSync },
  });
  return files.sort();
}

/** One file that is locked, gone by now, or named in another encoding must not fail the search of a whole folder. */
function load(file: string, alone: boolean): Buffer | undefined {
  try {
    return statSync(file).size > MAX_FILE_BYTES ? undefined : readFileSync(file);
  } catch (error) {
    if (alone) throw error;
    return undefined;
  }
}

function linesOf(bytes: Buffer | undefined): string[] {
  if (!bytes?.length || bytes.includes(0)) return [];
  return plain(bytes.toString()).replace(/\n$/, '').split('\n');
}

function run(search: Search): string[] | Match[] {
  const { root, start, lines } = search;
  const paths = findFiles(search).map((file) => withSlashes(relative(root, file)));
  if (!lines) return paths;
  const matches: Match[] = [];
  for (const path of paths) {
    const file = resolve(root, path);
    for (const [index, text] of linesOf(load(file, file === start)).entries()) {
      if (lines.test(text)) matches.push({ path, line: index + 1, text });
      if (matches.length > MAX_MATCHES) throw new Error(`More than ${MAX_MATCHES} lines match: narrow the search`);
    }
  }
  return matches;
}

parentPort?.postMessage(run(workerData as Search));
