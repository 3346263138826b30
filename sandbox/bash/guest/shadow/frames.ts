// A pass runs one command at a time, jobs included. Its *frames* are the commands, substitutions and doubtful branches that
// it is inside of.
import type { State } from '../shell/just-bash.js';
import type { CommandNode } from '../shell/nodes.js';
import type { Facts } from './facts.js';
import type { FileView } from './files.js';
import type { Status, Unknown } from './unknown.js';

/** How things stood on one path. */
export interface Snapshot {
  state: State;
  files: FileView;
}

/** A path that may have left early, by `break`, `continue`, `return` or `exit`, and that rejoins the others here. */
export interface Landing extends Snapshot {
  unknown: Unknown;
  /** It is taken only if a call fails, or it leads to an error. What follows it is then no guess. */
  unlikely: boolean;
  /** How many random numbers had been drawn. */
  draws: number;
}

export class Landings {
  readonly paths: Landing[] = [];
  /** Why what runs before they have landed is a guess. */
  doubt: Unknown | undefined;
}

export interface Frame {
  readonly parent: Frame | undefined;
  readonly state: State;
  readonly node?: CommandNode;
  readonly facts?: Facts;
  /** `exit` ends here, and variables are put back. */
  isSubshell?: boolean;
  /** `return` ends here. */
  returns?: boolean;
  /** For a doubtful branch: why its calls are guesses, and whether it is taken only if a call fails. */
  doubt?: Unknown;
  unlikely?: boolean;
  /** The command has looked inside this unknown. */
  spoiled?: Unknown;
  whenSpoiled?: (unknown: Unknown) => void;
  /** Which reads of an unknown spoil it: those that its words do not just carry, or all that its utility makes. */
  watch?: 'words' | 'all';
  /** Its words have been expanded and its files opened: a simple command's name, or true for a group. */
  invoked?: string | true;
  /** The frame below is a function's body, which may have been given an unknown number of arguments. */
  calls?: { unknownCount?: Unknown };
  /** What lands at its end, and at the end of a loop's round. */
  end?: Landings;
  round?: Landings;
  /** For a loop: the rounds that were guesses, and for one that is still open, the variables as it found them. */
  guessedRounds?: number;
  before?: Map<string, string>;
  /** For a loop: the status of its latest round, which is its own, if that is unknown. */
  roundStatus?: Status;
  /** A round is being run again only to see what it changes, so its calls have been wanted already. */
  repeats?: boolean;
}

export const frames: { current: Frame | undefined } = { current: undefined };

export function spoil(unknown: Unknown | undefined, frame = frames.current): void {
  if (!unknown || !frame || frame.spoiled) return;
  frame.spoiled = unknown;
  frame.whenSpoiled?.(unknown);
}

/** For the shadow's own looks at variables and files, which spoil nothing. */
export function unwatched<Result>(look: () => Result): Result {
  const { current } = frames;
  frames.current = undefined;
  try {
    return look();
  } finally {
    frames.current = current;
  }
}

/** From the innermost outwards. */
export function* enclosing(): Iterable<Frame> {
  for (let frame = frames.current; frame; frame = frame.parent) yield frame;
}

/** Why the code that is running only might run, if that is so. */
export function currentDoubt(): Unknown | undefined {
  for (const { doubt, end, round } of enclosing()) {
    const found = doubt ?? end?.doubt ?? round?.doubt;
    if (found) return found;
  }
  return undefined;
}
