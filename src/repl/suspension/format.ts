// The bytes of a suspension are the line `sptc suspension VERSION LENGTH`, a snapshot of that length (see snapshot.ts),
// and gzipped lines of JSON. The first of those is a `Contents`. Each recording follows, the suspended cell's last, as a
// line for itself and one for each of its calls. The spare calls and the children's writes come at the end. Values are
// written as in sandbox/process/portable.ts, so that they depend on no engine.
import { pack, unpack, type Packed } from '../../../sandbox/process/pack.js';
import { fromPortable, toPortable, type Portable } from '../../../sandbox/process/portable.js';
import type { Failure } from '../../../sandbox/process/protocol.js';
import { gzipLines, readerOfLines } from '../sandbox/json-lines.js';
import { decodeSnapshot, encodeSnapshot } from '../sandbox/snapshot.js';
import type { RecordedCall, Recording, Suspension } from './recording.js';

const VERSION = 1;
const HEADER = /^sptc suspension (\d+)(?: (\d+)\n)?/;

interface Contents {
  recordings: number;
  spare: number;
  below?: number;
}

type StoredRecording = Omit<Recording, 'calls'> & { calls: number };
type StoredCall = Pick<RecordedCall, 'tool' | 'id' | 'write' | 'via'> & {
  args: Portable;
  value?: Portable;
  error?: Failure;
};

function storeValue(packed: Packed): Portable {
  return toPortable(unpack(packed));
}

function loadValue(stored: Portable): Packed {
  return pack(fromPortable(stored));
}

function storeCall({ tool, id, write, via, args, outcome }: RecordedCall): StoredCall {
  const ending = outcome && (outcome.error ? { error: outcome.error } : { value: storeValue(outcome.value) });
  return { tool, id, write, via, args: storeValue(args), ...ending };
}

function loadCall({ args, value, error, ...call }: StoredCall): RecordedCall {
  const outcome = error ? { error } : value === undefined ? undefined : { value: loadValue(value) };
  return { ...call, args: loadValue(args), outcome };
}

function* linesOf({ earlier, recording, spare, below }: Suspension): Iterable<Contents | StoredRecording | StoredCall> {
  yield { recordings: earlier.length + 1, spare: spare.length, below: below.length };
  for (const { calls, ...rest } of [...earlier, recording]) {
    yield { ...rest, calls: calls.length };
    for (const call of calls) yield storeCall(call);
  }
  for (const call of [...spare, ...below]) yield storeCall(call);
}

function readLines(next: () => unknown): Omit<Suspension, 'state'> {
  const readCalls = (length: number): RecordedCall[] => Array.from({ length }, () => loadCall(next() as StoredCall));
  const contents = next() as Contents;
  const earlier = Array.from({ length: contents.recordings }, () => {
    const stored = next() as StoredRecording;
    return { ...stored, calls: readCalls(stored.calls) };
  });
  return {
    recording: earlier.pop()!,
    earlier,
    spare: readCalls(contents.spare),
    below: readCalls(contents.below ?? 0),
  };
}

function headerOf(bytes: Uint8Array): RegExpExecArray | null {
  return HEADER.exec(Buffer.from(bytes.subarray(0, 64)).toString('latin1'));
}

export function isSuspension(bytes: Uint8Array): boolean {
  return headerOf(bytes) !== null;
}

export async function encodeSuspension(suspension: Suspension, language: string): Promise<Uint8Array> {
  const [snapshot, body] = await Promise.all([
    encodeSnapshot(suspension.state, language),
    gzipLines(linesOf(suspension)),
  ]);
  const header = Buffer.from(`sptc suspension ${VERSION} ${snapshot.length}\n`);
  return new Uint8Array(Buffer.concat([header, snapshot, body]));
}

/** Throws for bytes that are damaged, too new, or of a REPL in another language. */
export async function decodeSuspension(bytes: Uint8Array, language: string): Promise<Suspension> {
  const [header = '', version, length] = headerOf(bytes) ?? [];
  if (Number(version) > VERSION) {
    throw new TypeError(
      `The suspended cell has format version ${version}, which is newer than the version ${VERSION} that this sptc reads. Upgrade sptc.`,
    );
  }
  if (!length) throw new TypeError('The bytes are truncated, or are not those of a suspended cell: no header.');
  const end = header.length + Number(length);
  const state = await decodeSnapshot(bytes.subarray(header.length, end), language);
  try {
    return { state, ...readLines(await readerOfLines(bytes.subarray(end))) };
  } catch (cause) {
    throw new TypeError(`The suspended cell is truncated or damaged: ${(cause as Error).message}.`, { cause });
  }
}
