// A snapshot is the line `sptc snapshot VERSION`, then gzipped JSON.
//
// In version 1 the JSON is one `SavedState`. A state can be longer than a string may be, so in version 2 its first line
// is a `SavedState` with an empty string for each chunk and text, and each of those follows on a line of its own.
import type { SavedState } from '../../../sandbox/process/state.js';
import { gzipLines, readerOfLines } from './json-lines.js';

const VERSION = 2;
/** Version 1 names no language, and had only this one. */
const VERSION_1_LANGUAGE = 'javascript';
const HEADER = /^sptc snapshot (\d+)\n/;

function* linesOf({ segments, texts, changed, notes }: SavedState, language: string): Iterable<unknown> {
  const outlines = segments.map(({ name, kind, root, chunks, dependencies, texts, partial }) => ({
    name,
    kind,
    root,
    chunks: chunks.map(() => ''),
    dependencies,
    texts,
    partial,
  }));
  yield { language, segments: outlines, texts: texts.map(([id]) => [id, '']), changed, notes };
  for (const { chunks } of segments) yield* chunks;
  for (const [, text] of texts) yield text;
}

function readLines(next: () => unknown): SavedState {
  const state = next() as SavedState;
  for (const segment of state.segments) segment.chunks = segment.chunks.map(() => next() as string);
  state.texts = state.texts.map(([id]) => [id, next() as string]);
  return state;
}

export async function encodeSnapshot(state: SavedState, language: string): Promise<Uint8Array> {
  const body = await gzipLines(linesOf(state, language));
  return new Uint8Array(Buffer.concat([Buffer.from(`sptc snapshot ${VERSION}\n`), body]));
}

async function readSnapshot(bytes: Uint8Array): Promise<SavedState> {
  const header = HEADER.exec(Buffer.from(bytes.subarray(0, 32)).toString('latin1'));
  if (!header) throw new TypeError('The snapshot is truncated, or is not an sptc snapshot: its header is missing.');
  if (Number(header[1]) > VERSION) {
    throw new TypeError(
      `The snapshot has format version ${header[1]}, which is newer than the version ${VERSION} that this sptc reads. Upgrade sptc.`,
    );
  }
  try {
    const next = await readerOfLines(bytes.subarray(header[0].length));
    if (Number(header[1]) === VERSION) return readLines(next);
    return { ...(next() as SavedState), language: VERSION_1_LANGUAGE };
  } catch (cause) {
    throw new TypeError(`The snapshot is truncated or damaged: ${(cause as Error).message}.`, { cause });
  }
}

/** Throws for a snapshot that is damaged, too new, or of a REPL in another language. */
export async function decodeSnapshot(bytes: Uint8Array, language: string): Promise<SavedState> {
  const state = await readSnapshot(bytes);
  if (state.language === language) return state;
  throw new TypeError(
    `The snapshot is of a ${state.language} REPL, and cannot be opened in a ${language} one. Pass language: '${state.language}'.`,
  );
}
