// A snapshot is the line `sptc snapshot VERSION`, then the gzip of a `SavedState` as JSON. Gzip's checksum and length
// are what reveal a truncated or damaged one.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { SavedState } from '../../../sandbox/process/state.js';

const VERSION = 1;
const HEADER = /^sptc snapshot (\d+)\n/;

export async function encodeSnapshot({ segments, texts }: SavedState): Promise<Uint8Array> {
  const plain = segments.map(({ name, kind, root, chunks, dependencies, texts, partial }) => ({
    name,
    kind,
    root,
    chunks,
    dependencies,
    texts,
    partial,
  }));
  const body = await promisify(gzip)(JSON.stringify({ segments: plain, texts }), { level: 1 });
  return new Uint8Array(Buffer.concat([Buffer.from(`sptc snapshot ${VERSION}\n`), body]));
}

export async function decodeSnapshot(bytes: Uint8Array): Promise<SavedState> {
  const header = HEADER.exec(Buffer.from(bytes.subarray(0, 32)).toString('latin1'));
  if (!header) throw new TypeError('The snapshot is truncated, or is not an sptc snapshot: its header is missing.');
  if (Number(header[1]) > VERSION) {
    throw new TypeError(
      `The snapshot has format version ${header[1]}, which is newer than the version ${VERSION} that this sptc reads. Upgrade sptc.`,
    );
  }
  try {
    return JSON.parse((await promisify(gunzip)(bytes.subarray(header[0].length))).toString()) as SavedState;
  } catch (cause) {
    throw new TypeError(`The snapshot is truncated or damaged: ${(cause as Error).message}.`, { cause });
  }
}
