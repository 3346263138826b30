// A file is saved whole or not at all. Its new text goes into a draft beside it, which then takes its name. Where that
// would lose something, such as the file's other hard links or its owner, it is rewritten in place and put back on failure.
import { randomBytes } from 'node:crypto';
import { closeSync, constants, ftruncateSync, openSync, writeSync, type Stats } from 'node:fs';
import { access, mkdir, open, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { rewrites, whileRewriting } from './rewrites.js';

export interface SavedFile {
  bytes: Buffer;
  stats: Stats;
}

/** The folder is closed to new files, the owner cannot be kept, or the file is a mount point. */
const CANNOT_REPLACE: unknown[] = ['EACCES', 'EPERM', 'EROFS', 'EBUSY', 'EXDEV', 'EINVAL', 'ENOTSUP'];

/** Lists and searches leave drafts out. */
export function isDraft(name: string): boolean {
  return /^\.sptc-[\da-f]{16}\.tmp$/.test(name);
}

async function replace(file: string, bytes: Buffer, stats: Stats | undefined, signal: AbortSignal): Promise<void> {
  const draft = join(dirname(file), `.sptc-${randomBytes(8).toString('hex')}.tmp`);
  const handle = await open(draft, 'wx', stats ? 0o600 : 0o666);
  try {
    await handle.writeFile(bytes);
    if (stats) {
      await handle.chown(stats.uid, stats.gid);
      await handle.chmod(stats.mode & 0o7777);
    }
    await handle.sync();
    await handle.close();
    signal.throwIfAborted();
    await rename(draft, file);
  } catch (error) {
    await handle.close();
    await rm(draft, { force: true });
    throw error;
  }
}

function rewrite(file: string, bytes: Buffer, old: Buffer): void {
  const descriptor = openSync(file, 'r+');
  let written = 0;
  try {
    while (written < bytes.length) written += writeSync(descriptor, bytes, written, bytes.length - written, written);
    ftruncateSync(descriptor, bytes.length);
  } catch (error) {
    // The old bytes go where the new ones have just been, so they need no more room.
    writeSync(descriptor, old, 0, Math.min(written, old.length), 0);
    if (written > old.length) ftruncateSync(descriptor, old.length);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** Makes a file and the folders above it. A failure leaves none of them behind. */
export async function create(file: string, bytes: Buffer, signal: AbortSignal): Promise<void> {
  const topmost = await mkdir(dirname(file), { recursive: true });
  try {
    await replace(file, bytes, undefined, signal);
  } catch (error) {
    for (let folder = dirname(file); topmost && folder.startsWith(topmost); folder = dirname(folder)) {
      // Something else may have put a file there by now.
      await rmdir(folder).catch(() => {});
    }
    throw error;
  }
}

/** Gives a file new contents, and keeps its mode, owner and links. */
export async function update(file: string, bytes: Buffer, old: SavedFile, signal: AbortSignal): Promise<void> {
  // A new file could take the name of one that is read-only.
  await access(file, constants.W_OK);
  try {
    if (old.stats.nlink <= 1) return await replace(file, bytes, old.stats, signal);
  } catch (error) {
    if (!CANNOT_REPLACE.includes((error as NodeJS.ErrnoException).code)) throw error;
  }
  signal.throwIfAborted();
  whileRewriting(rewrites, () => rewrite(file, bytes, old.bytes));
}
