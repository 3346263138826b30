// A shell has only text, so an unknown is a *mark* in the text, which names its source.
//
// One rule keeps a pending result out of every launch: whatever depends on one holds a mark. Text that holds a mark may be
// joined to other text and moved, as into a variable, an argument, a pipe or a file. Nothing may look inside it, since
// `wc`, `${x:0:3}` or `[[ ]]` would give an answer without the mark. A command that would look is *spoiled*: all that it
// gives is unknown. watch.ts and files.ts notice that, and spoiling.ts works out what follows.
import type { Source } from '../../../process/protocol.js';
import type { ShellArray, State } from '../shell/just-bash.js';
import { unwatched } from './frames.js';

export type Unknown = string;

/** An exit status that is unknown. It is `likely` to be a success, or a failure, if that follows from calls succeeding. */
export interface Status {
  unknown: Unknown;
  likely?: boolean;
}

/** Control characters are the same as text and as bytes. Data that happens to hold them is only taken for unknown. */
const START = '\x1a\x19';
const MARK = new RegExp(`${START}(\\d*)\x1a?`);
/** An array with this key has elements that are not known even in number. */
const SHAPELESS = '2147483647';

/** The command that stands for code that has yet to stream. */
export const UNFINISHED = '__sptc_unfinished';

const sources: (Source & { cell: number })[] = [];
const marks = new Map<string, Unknown>();

export function forgetSources(): void {
  sources.length = 0;
  marks.clear();
}

export function unknownFrom(source: Source, cell: number): Unknown {
  const key = JSON.stringify([source, cell]);
  if (!marks.has(key)) marks.set(key, `${START}${sources.push({ ...source, cell }) - 1}\x1a`);
  return marks.get(key)!;
}

/** The sources of the marks in a text. A line is given only if it is in `cell`. */
export function sourcesIn(text: string, cell: number): Source[] {
  const found = new Set(Array.from(text.matchAll(new RegExp(MARK, 'g')), ([, index]) => sources[parseInt(index!)]));
  return [...found].flatMap((each) => {
    if (!each) return [];
    const { cell: origin, ...source } = each;
    return [(origin === cell ? source : { ...source, line: undefined }) as Source];
  });
}

export function unknownIn(text: string | undefined): Unknown | undefined {
  return text?.includes(START) ? MARK.exec(text)![0] : undefined;
}

export function unknownAmong(texts: Iterable<string>): Unknown | undefined {
  for (const text of texts) if (text.includes(START)) return unknownIn(text);
  return undefined;
}

export function unknownInBytes(bytes: Uint8Array): Unknown | undefined {
  for (let at = bytes.indexOf(0x1a); at >= 0; at = bytes.indexOf(0x1a, at + 1))
    if (bytes[at + 1] === 0x19) return unknownIn(String.fromCharCode(...bytes.subarray(at, at + 12)));
  return undefined;
}

export function unknownShape({ elements }: ShellArray): Unknown | undefined {
  return elements.get(SHAPELESS);
}

export function unknownInState({ env, arrays }: State): Unknown | undefined {
  const inArrays = [...arrays.values()].map(({ elements }) => unknownAmong(elements.values()));
  return unknownAmong(env.values()) ?? inArrays.find(Boolean);
}

/** How many parameters a function is given where their number is unknown. */
export const UNKNOWN_PARAMETERS = 9;

/** `$#` has to start with a number, since just-bash counts the parameters by it. */
export function unknownValue(name: string, unknown: Unknown): string {
  return name === '#' ? UNKNOWN_PARAMETERS + unknown : unknown;
}

/** Makes a variable unknown, or the one that it refers to. */
export function forget(state: State, variable: string, unknown: Unknown, isArray = false): void {
  const { env, arrays, namerefs } = state;
  unwatched(() => {
    const passed = new Set<string>();
    let name = variable;
    for (; namerefs?.has(name) && env.has(name) && !passed.has(name); name = env.get(name)!.split('[')[0]!)
      passed.add(name);
    if (!isArray && !arrays.has(name)) return env.set(name, unknownValue(name, unknown));
    const elements = new Map(['0', SHAPELESS].map((key) => [key, unknown]));
    arrays.set(name, { kind: arrays.get(name)?.kind ?? 'indexed', elements });
  });
}
