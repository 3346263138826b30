// A glob is matched one name at a time, as a walk goes down, so that the walk enters only the folders that can hold a
// match. Each of its parts also matches the name that is spelt just like it: `app/(shop)/[id]/*.tsx` finds what it says.
import picomatch from 'picomatch';

export interface Part {
  text: string;
  /** `**`, which stands for any folders, or none. */
  deep: boolean;
  matches(name: string): boolean;
  next: Part | undefined;
  /** A slash follows it. */
  folder: boolean;
}

/** The parts that the names in one folder are matched against. */
export type Position = ReadonlySet<Part>;

export interface Step {
  /** The glob ends with this name. */
  matched: boolean;
  /** The glob spells this name out. */
  named: boolean;
  /** The position inside it, if it is a folder. */
  inside: Position;
}

const MAX_ALTERNATIVES = 10_000;
const OPTIONS = { dot: true, posix: true, nonegate: true, windows: false };
/** The first innermost pair of braces that is not escaped, in a class, or a range such as `{1..3}`. */
const BRACES = /^((?:\\.|\[[^\]/]+\]|[^\\[]|\[(?![^\]/]+\]))*?)\{(?!\w+\.\.\w+\})((?:\\.|[^\\{}])*)\}/s;

/** `*.{ts,js}` gives `*.ts` and `*.js`, and the glob itself, since names have braces too. */
export function expand(glob: string): string[] {
  const done = [glob];
  for (const waiting = [glob]; waiting.length > 0;) {
    const text = waiting.pop()!;
    const [whole, before, choices] = BRACES.exec(text) ?? [];
    if (whole === undefined) done.push(text);
    else waiting.push(...choices!.split(/(?<!\\),/).map((choice) => before + choice + text.slice(whole.length)));
    if (done.length > MAX_ALTERNATIVES) throw new Error(`The glob has more than ${MAX_ALTERNATIVES} alternatives`);
  }
  return [...new Set(done)];
}

function matcherOf(text: string): Part['matches'] {
  if (!/[*?[({\\]/.test(text)) return (name) => name === text;
  // To ripgrep, these are plain characters. To picomatch they are syntax, as in `@(a|b)`. Either reading will do.
  const plain = text.replace(/\\.|\[[^\]]+\]|[()|+@!"{}]/gs, (token) => (token.length > 1 ? token : `\\${token}`));
  const readings = picomatch(/[({]/.test(text) ? [plain, text] : plain, OPTIONS);
  return (name) => name === text || readings(name);
}

export function namesIn(glob: string): string[] {
  return glob.split(/\\?\//).filter((name) => name !== '' && name !== '.');
}

function chain(glob: string): Part | undefined {
  return namesIn(glob.normalize()).reduceRight<Part | undefined>((next, text) => {
    const folder = next !== undefined || glob.endsWith('/');
    return { text, deep: text === '**', matches: matcherOf(text), next, folder };
  }, undefined);
}

function positionOf(parts: Iterable<Part | undefined>): Position {
  const position = new Set([...parts].filter((part) => part !== undefined));
  for (const { deep, next } of position) if (deep && next) position.add(next);
  return position;
}

/** The position in the folder that these globs start from. They have been expanded. */
export function startOf(globs: readonly string[]): Position {
  return positionOf(globs.map(chain));
}

export function step(position: Position, entry: string, isFolder: boolean): Step {
  // A name may be stored in another Unicode form than the one in which it is typed.
  const name = entry.normalize();
  const taken = [...position].filter((part) => (isFolder || !part.folder) && (part.deep || part.matches(name)));
  return {
    matched: taken.some(({ next }) => !next),
    named: taken.some(({ text }) => text === name),
    inside: positionOf(isFolder ? taken.map((part) => (part.deep ? part : part.next)) : []),
  };
}
