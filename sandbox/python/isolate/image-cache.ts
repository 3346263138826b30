// An image is the memory of a Python that has started and made its imports. Starting from one is many times faster, so
// images are kept in the user's cache folder. Nothing depends on that: without the folder, each process makes its own.
import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

const CHECKSUM_BYTES = 4;
/** The images of other versions go once there are more than this. */
const MAX_IMAGES = 12;
const OPEN_TO_OTHERS = 0o077;

/** An image is code, so it is taken only from a folder that nobody else can write to. */
async function privateFolder(): Promise<string> {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'sptc');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = await stat(folder);
  if (process.getuid && (uid !== process.getuid() || mode & OPEN_TO_OTHERS)) throw new Error('It is not private.');
  return folder;
}

/** The image, in shared memory, unless it is missing or damaged. */
export async function readImage(key: string): Promise<Uint8Array | undefined> {
  try {
    const path = join(await privateFolder(), `${key}.image`);
    const file = await open(path);
    const bytes = Buffer.from(new SharedArrayBuffer((await file.stat()).size));
    await file.read(bytes, 0, bytes.length, 0).finally(() => file.close());
    const image = new Uint8Array(bytes.buffer, CHECKSUM_BYTES);
    utimes(path, new Date(), new Date()).catch(() => {});
    return image.length > 0 && bytes.readUInt32LE() === crc32(image) ? image : undefined;
  } catch {
    return undefined;
  }
}

async function prune(folder: string): Promise<void> {
  const paths = (await readdir(folder)).filter((name) => name.includes('.image')).map((name) => join(folder, name));
  const used = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
  for (const { path } of used.sort((a, b) => b.time - a.time).slice(MAX_IMAGES)) await rm(path, { force: true });
}

export async function writeImage(key: string, image: Uint8Array): Promise<void> {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(image));
  try {
    const folder = await privateFolder();
    const path = join(folder, `${key}.image`);
    const draft = `${path}.${randomUUID()}`;
    try {
      await writeFile(draft, [checksum, image], { mode: 0o600 });
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    await prune(folder);
  } catch {
    // The next process will make the image again.
  }
}
