// The copy of a shell's state (see sandbox/process/state.ts). Each variable, function and file is a segment, named `x`,
// `f()` or `/tmp/a`, whose one chunk is JSON. `(shell)` has the rest, such as options and the working directory, and the
// version of this format. A function is kept as just-bash's syntax tree, which is exact.
import { FailureError } from '../../../process/failure.js';
import type { CopyProgress, SavedState, Segment } from '../../../process/state.js';
import { copyState, type FileEntry, type ShellArray, type State } from './just-bash.js';
import type { Machine } from './machine.js';
import type { FunctionNode } from './nodes.js';
import { fromLatin1, toLatin1 } from './utf8.js';

const VERSION = 1;
const SHELL = '(shell)';
/** A longer string or file stands apart as a text, which later copies reuse. */
const MAX_INLINE_CHARS = 1024;
const IDENTIFIER = /^[A-Za-z_]\w*$/;

type Long = string | Uint8Array;
type Tagged = { $: 'map' | 'set' | 'date' | 'bytes' | 'text'; value: unknown };
type SavedVariable = { value?: string; array?: ShellArray };

function* partsOf({ fs, initial, systemFiles }: Machine, state: State): Iterable<[name: string, part: unknown]> {
  const { env, arrays, functions, ...rest } = state;
  const isOwn = (name: string): boolean => IDENTIFIER.test(name) && !initial.env.has(name) && name !== 'PIPESTATUS';
  const others = <Value>(all: Map<string, Value>): Map<string, Value> =>
    new Map([...all].filter(([name]) => !isOwn(name)));
  const removed = [...systemFiles.keys()].filter((path) => !fs.data.has(path));
  yield [SHELL, { version: VERSION, removed, state: { ...rest, env: others(env), arrays: others(arrays) } }];
  for (const name of new Set([...env.keys(), ...arrays.keys()]))
    if (isOwn(name)) yield [name, { value: env.get(name), array: arrays.get(name) }];
  for (const [name, node] of functions) yield [`${name}()`, node];
  for (const [path, entry] of fs.data)
    if (entry !== systemFiles.get(path) && !path.startsWith('/proc/')) yield [path, entry];
}

export class Saver {
  /** The texts that the host has. */
  #ids = new Map<Long, number>();
  #nextId = 0;

  save(machine: Machine, state: State): CopyProgress {
    const ids = new Map<Long, number>();
    const textParts: CopyProgress['textParts'] = [];
    let used: Set<number>;
    const apart = (long: Long): Tagged => {
      let id = ids.get(long) ?? this.#ids.get(long);
      if (id === undefined) textParts.push([(id = this.#nextId++), typeof long === 'string' ? long : toLatin1(long)]);
      ids.set(long, id);
      used.add(id);
      return { $: 'text', value: id };
    };
    function tag(this: Record<string, unknown>, key: string, value: unknown): unknown {
      if (typeof value === 'string' && value.length > MAX_INLINE_CHARS) return apart(value);
      if (key === 'mtime') return { $: 'date', value: Number(this[key]) };
      if (value instanceof Map || value instanceof Set)
        return { $: value instanceof Map ? 'map' : 'set', value: [...value] };
      if (!(value instanceof Uint8Array)) return value;
      return { $: 'bytes', value: value.length > MAX_INLINE_CHARS ? apart(value) : toLatin1(value) };
    }
    const pieces = Array.from(partsOf(machine, state), ([name, part]) => {
      used = new Set();
      const chunks = [JSON.stringify(part, tag)];
      return {
        name,
        kind: 'global' as const,
        chunks,
        root: 'null',
        dependencies: [],
        texts: [...used],
        partial: false,
        done: true,
      };
    });
    const droppedTexts = [...this.#ids].filter(([long]) => !ids.has(long)).map(([, id]) => id);
    this.#ids = ids;
    return { pieces, textParts, droppedTexts, complete: true };
  }
}

function read({ chunks }: Segment, texts: ReadonlyMap<number, string>): unknown {
  return JSON.parse(chunks.join(''), (_, item: Tagged | null) => {
    const value = item?.value as never;
    if (item?.$ === 'text') return texts.get(value);
    if (item?.$ === 'bytes') return fromLatin1(value);
    if (item?.$ === 'date') return new Date(value);
    if (item?.$ === 'set') return new Set(value);
    return item?.$ === 'map' ? new Map(value) : item;
  });
}

/** Gives the state, and puts its files in place of the machine's. Throws for a format that is too new. */
export function restore(machine: Machine, segments: SavedState['segments'], texts: ReadonlyMap<number, string>): State {
  const head = segments.find(({ name }) => name === SHELL);
  const shell = head && (read(head, texts) as { version: number; removed: string[]; state: State });
  if (shell && shell.version > VERSION) {
    const message = `The snapshot's shell has format version ${shell.version}, which is newer than the version ${VERSION} that this sptc reads. Upgrade sptc.`;
    throw new FailureError({ name: 'TypeError', message });
  }
  const state = shell ? { ...shell.state, functions: new Map<string, FunctionNode>() } : copyState(machine.initial);
  const files = (machine.fs.data = new Map(machine.systemFiles));
  for (const path of shell?.removed ?? []) files.delete(path);
  for (const segment of segments) {
    const { name } = segment;
    if (name === SHELL) continue;
    const part = read(segment, texts);
    if ((part as FunctionNode).type === 'FunctionDef') state.functions.set(name.slice(0, -2), part as FunctionNode);
    else if (name.startsWith('/')) files.set(name, part as FileEntry);
    else {
      const { value, array } = part as SavedVariable;
      if (value !== undefined) state.env.set(name, value);
      if (array) state.arrays.set(name, array);
    }
  }
  return state;
}

/** Copies that a cell's changes do not reach. `chmod` and `touch` change an entry in place. */
export function copyFiles({ systemFiles }: Machine, files: ReadonlyMap<string, FileEntry>): Map<string, FileEntry> {
  const copy = new Map(files);
  for (const [path, entry] of files) if (entry !== systemFiles.get(path)) copy.set(path, { ...entry });
  return copy;
}
