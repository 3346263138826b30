// Names calls for the model, so that it can tell from the text alone which files a cell had changed.
//
//     edit({ path: 'a.js', oldText: 'old', newText: 'new' }), edit({ path: 'b.js', … })
import { inspect } from 'node:util';
import { abridge, ELLIPSIS } from '../common/abridge.js';
import { isRecord } from '../common/check.js';

export interface NamedCall {
  tool: string;
  args: readonly unknown[];
  via?: string;
  /** The message of its error. */
  failure?: string;
}

/** No call is spelled in fewer characters than this, with its comma. */
const MIN_CALL_CHARS = 5;
const MAX_FAILURE_CHARS = 80;
const MAX_PHRASE_CHARS = 100;

/** The fields of a call's only argument, or else its arguments. */
interface Spelling extends Omit<NamedCall, 'args'> {
  parts: string[];
  braced: boolean;
}

function print(value: unknown): string {
  return inspect(value, { breakLength: Infinity, compact: true, depth: null });
}

function spellingOf({ args, ...call }: NamedCall): Spelling {
  const brief = abridge(args) as unknown[];
  const [input] = brief;
  const fields = brief.length === 1 && isRecord(input) ? Object.entries(input) : [];
  if (fields.length === 0) return { ...call, parts: brief.map(print), braced: false };
  return { ...call, parts: fields.map(([key, field]) => print({ [key]: field }).slice(2, -2)), braced: true };
}

/** A long path is no bulk. It has no space in it, apart from the one after its field's name. */
function isBulk(part: string): boolean {
  return part.includes(ELLIPSIS) || (part.length > MAX_PHRASE_CHARS && part.split(' ', 3).length > 2);
}

/** Leaves out what the call before had too and, with `terse`, whatever is bulk. */
function render({ tool, via, failure, parts, braced }: Spelling, before?: Spelling, terse = false): string {
  const isRepeated = (part: string, place: number): boolean => before?.tool === tool && before.parts[place] === part;
  const telling = parts.map((part, place) => (isRepeated(part, place) || (terse && isBulk(part)) ? ELLIPSIS : part));
  const shown = telling.every((part) => part === ELLIPSIS) ? parts : telling;
  const args = shown.filter((part, place) => part !== ELLIPSIS || shown[place - 1] !== ELLIPSIS).join(', ');
  const reason =
    failure && failure.length > MAX_FAILURE_CHARS ? failure.slice(0, MAX_FAILURE_CHARS) + ELLIPSIS : failure;
  const remarks = `${via ? ` within ${via}` : ''}${reason ? ` (${reason.toWellFormed()})` : ''}`;
  return `${tool}(${braced ? `{ ${args} }` : args})${remarks}`;
}

/** A call as the program might have written it, abridged. */
export function spell(call: NamedCall): string {
  return render(spellingOf(call));
}

function takeWithin(texts: string[], chars: number): string[] {
  let used = 0;
  return texts.filter((text) => (used += text.length + 2) <= chars);
}

/**
 * Names the calls in about `chars` characters. If they do not fit, even without their long arguments, the first and the
 * last are kept. `read` is asked only for those that could be named.
 */
export function listCalls<Call>(calls: readonly Call[], read: (call: Call) => NamedCall, chars: number): string {
  const half = Math.ceil(chars / MIN_CALL_CHARS / 2);
  const candidates = calls.length > 2 * half ? [...calls.slice(0, half), ...calls.slice(-half)] : calls;
  const spellings = candidates.map((call) => spellingOf(read(call)));
  let texts: string[] = [];
  for (const terse of [false, true]) {
    texts = spellings.map((spelling, place) => render(spelling, spellings[place - 1], terse));
    if (candidates === calls && texts.join(', ').length <= chars) return texts.join(', ');
  }
  const gap = (count: number): string => `[${ELLIPSIS} ${count} more ${ELLIPSIS}]`;
  const room = chars - gap(calls.length).length;
  const head = takeWithin(texts.slice(0, half), room / 2);
  const tail = takeWithin(texts.slice(head.length).slice(-half).reverse(), room - head.join(', ').length - 2).reverse();
  return [...head, gap(calls.length - head.length - tail.length), ...tail].join(', ');
}
