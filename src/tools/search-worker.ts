import { readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { codedError, forPath } from './errors.js';
import type { ResolvedLimits } from './limits.js';
import { lineTest } from './line-pattern.js';
import { betweenRewrites, type RewriteCount } from './rewrites.js';
import { withSlashes } from './root.js';
import { select } from './selection.js';
import { plain } from './text.js';
import { walk, type Area } from './walk.js';

export interface Search extends Area {
  /** Without it, all files. */
  glob: string | undefined;
  /** Return the lines that match this, not the files. */
  lines?: { pattern: string; ignoreCase: boolean };
  limits: ResolvedLimits;
  rewrites: RewriteCount;
}

interface Match {
  path: string;
  line: number;
  text: string;
}

const search = workerData as Search;
const { root, start, glob, lines, limits } = search;

function fromRoot(file: string): string {
  return withSlashes(relative(root, file)) || '.';
}

/** Throws if the glob has found nothing for a reason that its writer is unlikely to have meant. */
function explainNothing(text: string, link: string | undefined): void {
  if (link) throw new Error(`${fromRoot(link)} is a symbolic link, which searches do not follow: give it as path`);
  if (text.startsWith('/') && !text.startsWith(withSlashes(join(root, '/')))) {
    throw new Error(`No file matches ${text}. A glob is relative to path, even if it starts with a slash`);
  }
  if (lines || /[/!]/.test(text)) return;
  for (const { path, link } of walk(search, select(text, root, start, true))) {
    if (link) continue;
    throw new Error(
      `No file directly in ${fromRoot(start)} matches ${text}, but ${fromRoot(path)} does. ` +
        `Write **/${text} for any depth, or ./${text} for this folder alone`,
    );
  }
}

function findFiles(): string[] {
  const stats = statSync(start);
  if (stats.isFile()) return [start];
  if (!stats.isDirectory()) throw codedError('EINVAL', `${fromRoot(start)} is not a regular file`);
  const found = [...walk(search, select(glob ?? '**', root, start, lines !== undefined))];
  const files = found.filter(({ link }) => !link).map(({ path }) => path);
  if (files.length === 0 && glob) explainNothing(glob, found[0]?.path);
  return files.sort();
}

function loadLines(file: string): string[] {
  if (statSync(file).size > limits.fileBytes) {
    throw codedError(
      'EFBIG',
      `${fromRoot(file)} is larger than the limit of ${limits.fileBytes} bytes (limits.fileBytes)`,
    );
  }
  const bytes = readFileSync(file);
  const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8');
  if (text.includes('\0')) throw codedError('EILSEQ', `${fromRoot(file)} is not text: it holds a NUL byte`);
  return text === '' ? [] : plain(text).replace(/\n$/, '').split('\n');
}

async function findLines({ pattern, ignoreCase }: NonNullable<Search['lines']>): Promise<Match[]> {
  const test = lineTest(pattern, ignoreCase);
  const files = findFiles();
  const matches: Match[] = [];
  const failures: unknown[] = [];
  for (const file of files) {
    const path = fromRoot(file);
    // One file that is locked, gone by now, or not text must not fail the search of a whole folder.
    const skip = (error: unknown): string[] => (failures.push(forPath(path, error)), []);
    for (const [index, text] of (await betweenRewrites(search.rewrites, () => loadLines(file)).catch(skip)).entries()) {
      if (test(text)) matches.push({ path, line: index + 1, text });
      if (matches.length > limits.matches) {
        throw new Error(`More than ${limits.matches} lines match (limits.matches): narrow the search`);
      }
    }
  }
  if (failures.length > 0 && failures.length === files.length && (glob || files[0] === start)) throw failures[0];
  // A line break that is optional, one of several choices or in a class may be harmless.
  if (matches.length === 0 && /(?:\n|(?<![\\|])\\n)(?![?*|]|[^[]*\])/.test(pattern)) {
    throw new Error('The pattern has a line break, but lines are searched one at a time: read the file to match more');
  }
  return matches;
}

parentPort?.postMessage(lines ? await findLines(lines) : findFiles().map(fromRoot));
