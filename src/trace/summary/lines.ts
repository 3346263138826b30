// What can be told about a call from the line that it stands on. This goes by indentation and a few keywords, so that it
// serves every language, and it is only ever used for estimates.
import type { CellSpan } from '../timeline.js';
import { countUpTo } from './sorted.js';

const FUNCTION =
  /^(export |async )*(function|def|class)\b|^(const|let|var) \w+ = (async )?(\(.*\)|\w+) =>|^\w+\(\) *\{/;
const BRANCH = /^\W*(if|elif|else|case|default|switch|match)\b| \? /;
const EXIT = /\b(break|continue|return)\b/;
const OPEN_ARGUMENTS = /(\([[{]?|,)$/;

export interface Line {
  /** When enough code had streamed for a call on this line to be known. */
  knownAt: number;
  /** The code that was still to stream by then. */
  charsLeft: number;
  /** When the line began to stream. No call on it can have started before that. */
  begunAt: number;
  /** The last line before it, or around it, whose condition decides whether it runs. */
  decidedOn?: number;
}

/** Returns a function that describes a line by its number. A call with no line is known only once all the code is. */
export function readLines({ source = '', streamed, writes, times }: CellSpan): (line: number | undefined) => Line {
  const whole = times.ended ?? times.started ?? 0;
  const texts = source.split('\n');
  const arrivals = source.startsWith(streamed) || streamed.startsWith(source) ? writes : [];
  const arrivalOf = (length: number): number =>
    arrivals[countUpTo(arrivals, length - 1, ([, had]) => had)]?.[0] ?? whole;
  const lastAt = arrivalOf(source.length);
  const around: { indent: number; text: string; line: Line }[] = [];
  let [offset, lastExit] = [0, 0];

  const lines = texts.map((raw, index): Line => {
    const begunAt = arrivalOf(offset + 1);
    const knownAt = arrivalOf(offset + raw.length);
    offset += raw.length + 1;
    const line: Line = { knownAt, begunAt, charsLeft: Math.max(0, source.length - offset) };
    const text = raw.trim().slice(0, 500);
    if (text === '') return line;

    const indent = raw.search(/\S/);
    while (around.length > 0 && around.at(-1)!.indent >= indent) around.pop();
    const outer = around.at(-1);
    if (outer && OPEN_ARGUMENTS.test(outer.text)) outer.line.knownAt = Math.max(outer.line.knownAt, knownAt);
    around.push({ indent, text, line });
    if (FUNCTION.test(around[0]!.text)) Object.assign(line, { knownAt: lastAt, charsLeft: 0 });

    const branches = BRANCH.test(text);
    line.decidedOn = branches ? index + 1 : Math.max(outer?.line.decidedOn ?? 0, lastExit) || undefined;
    if (EXIT.test(text) && (branches || (outer && BRANCH.test(outer.text)))) lastExit = index + 1;
    return line;
  });
  return (number) => lines[(number ?? 0) - 1] ?? { knownAt: lastAt, begunAt: arrivalOf(1), charsLeft: 0 };
}
