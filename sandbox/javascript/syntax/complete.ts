// Completes the open tail of a cell, so that it parses.
//
// Calls and exits only come into being at a closing bracket or at the end of a statement. So the tail is cut at the
// last such token, which drops any half-written name or string, and then given the closers that are open there:
//
//     for (const doc of docs) { notes.push(await llm(doc), "unfini
//     for (const doc of docs) { notes.push(await llm(doc) /*cut*/ )}
//
// The comment tells the transform which closers were supplied. It survives the removal of types, as offsets do not.
import { tokTypes, type TokenType } from 'acorn';
import { CLOSERS, OPENERS, readTokens } from './parse.js';

export const CUT = '/*$sptc:cut*/';

/** The tokenizer alone cannot tell whether a header lacks its body, or a `try` its handler. Parsing can. */
const JOINTS = ['', '{}', 'finally{}', 'while(0)'];
const MAX_CUTS = 3;
const HEADERS = new Set([tokTypes._if, tokTypes._while, tokTypes._switch, tokTypes._catch, tokTypes._with]);
const VALUES = new Set([
  tokTypes.name,
  tokTypes.num,
  tokTypes.string,
  tokTypes._break,
  tokTypes._continue,
  tokTypes._return,
]);
const CONTINUATIONS = /^(else|catch|finally|while|in|instanceof|as|satisfies)$/;

/** An open bracket or template. Immutable, so that each cut can keep the stack as it was. */
interface Open {
  closer: string;
  /** Conditionals at this level that lack their `:`. */
  questions: number;
  /** The semicolons that a `for` header lacks. */
  semicolons: number;
  outer?: Open;
}

export interface Cut {
  offset: number;
  /** What to append, most likely first. */
  endings: string[];
  /** The token after the cut starts a new top-level statement. */
  sealed: boolean;
}

function closerOf(type: TokenType, before: TokenType | undefined, inFor: boolean): string {
  if (type === tokTypes.bracketL) return ']';
  if (type === tokTypes.parenL) return inFor || (before && HEADERS.has(before)) ? '){}' : ')';
  if (before === tokTypes._try) return '}finally{}';
  return before === tokTypes._do ? '}while(0)' : '}';
}

function closers(open: Open | undefined): string {
  return open ? ':0'.repeat(open.questions) + ';'.repeat(open.semicolons) + open.closer + closers(open.outer) : '';
}

/** The tokens up to the first that is unfinished or wrong. */
/** The last few places where the tail may be cut, latest first. `undefined` if it closes more than it opens. */
export function findCuts(text: string): Cut[] | undefined {
  const tokens = readTokens(text);
  const places: { index: number; open: Open }[] = [];
  let open: Open = { closer: '', questions: 0, semicolons: 0 };

  for (const [index, { type, start, end }] of tokens.entries()) {
    const before = tokens[index - 1]?.type;
    let ends = CLOSERS.has(type) || (type === tokTypes.backQuote && open.closer === '`');
    if (ends && !open.outer) return undefined;
    if (ends) open = open.outer!;
    else if (type === tokTypes.backQuote) open = { closer: '`', questions: 0, semicolons: 0, outer: open };
    else if (OPENERS.has(type)) {
      const afterFor =
        before === tokTypes._for || (before === tokTypes.name && tokens[index - 2]?.type === tokTypes._for);
      const inFor = afterFor && type === tokTypes.parenL;
      open = { closer: closerOf(type, before, inFor), questions: 0, semicolons: inFor ? 2 : 0, outer: open };
    } else if (type === tokTypes.question) open = { ...open, questions: open.questions + 1 };
    else if (type === tokTypes.colon && open.questions > 0) open = { ...open, questions: open.questions - 1 };
    else if (type === tokTypes.semi) {
      open = { ...open, questions: 0, semicolons: Math.max(0, open.semicolons - 1) };
      ends = true;
    } else if (open.semicolons === 2 && /^(of|in)$/.test(text.slice(start, end))) open = { ...open, semicolons: 0 };
    else ends = VALUES.has(type) && text.slice(end, tokens[index + 1]?.start).includes('\n');
    if (ends && open.closer !== '`') places.push({ index, open });
  }

  return places
    .slice(-MAX_CUTS)
    .reverse()
    .map(({ index, open }) => {
      const offset = tokens[index]!.end;
      const next = tokens[index + 1];
      const word = next && next.end < text.length ? text.slice(next.start, next.end) : '';
      const newStatement =
        /^[\w$]+$/.test(word) && !CONTINUATIONS.test(word) && text.slice(offset, next?.start).includes('\n');
      return { offset, endings: JOINTS.map((joint) => joint + closers(open)), sealed: newStatement && !open.outer };
    });
}
