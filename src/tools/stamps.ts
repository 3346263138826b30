// What the disk says of a path, for a tool's `stamp`: it differs after any change to what the tool would read.
import { createHash } from 'node:crypto';
import { existsSync, type BigIntStats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { foldersDownTo } from './root.js';

/** A file's times move in steps, so a second change within one step would not show in them. */
const STEP_MS = 20;
const COARSE_STEP_MS = 2000;
/** A search of a larger tree does not run early, since checking it would cost about as much as the search. */
const MAX_TREE_ENTRIES = 10_000;

export const SKIPPED_FOLDERS = ['.git', 'node_modules'];

function msUntilSettled({ ctimeNs, ctimeMs }: BigIntStats): number {
  const stepMs = ctimeNs % 1_000_000_000n === 0n ? COARSE_STEP_MS : STEP_MS;
  return Math.min(stepMs, Number(ctimeMs) + stepMs - Date.now());
}

/** For a file, or for the names in a folder. `path` is a real path. */
export async function stampOf(path: string): Promise<string> {
  const stats = await lstat(path, { bigint: true });
  // Whatever changes while this waits is seen by the read that follows.
  const waitMs = msUntilSettled(stats);
  if (waitMs > 0) await sleep(waitMs);
  return [path, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
}

/** For the `.gitignore` files above a path. */
export async function stampOfIgnoreFiles(start: string, root: string): Promise<string> {
  const files = foldersDownTo(start, root).map((folder) => join(folder, '.gitignore'));
  return (await Promise.all(files.filter(existsSync).map(stampOf))).join();
}

/** For all the names below a path but in the `skipped` folders, and for the contents of the files that are `read`. */
export async function stampOfTree(
  start: string,
  skipped: readonly string[],
  read: (name: string) => boolean,
): Promise<string> {
  let entries = 0;
  const visit = async (folder: string): Promise<string> => {
    const own = await stampOf(folder);
    const found = await readdir(folder, { withFileTypes: true });
    entries += found.length;
    if (entries > MAX_TREE_ENTRIES) throw new Error(`${start} has too many entries to check`);
    const below = found.flatMap((entry) => {
      if (entry.isDirectory()) return skipped.includes(entry.name) ? [] : visit(join(folder, entry.name));
      return entry.isFile() && read(entry.name) ? stampOf(join(folder, entry.name)) : [];
    });
    return createHash('sha256')
      .update([own, ...(await Promise.all(below))].join('\0'))
      .digest('base64');
  };
  return (await lstat(start)).isDirectory() ? visit(start) : stampOf(start);
}
