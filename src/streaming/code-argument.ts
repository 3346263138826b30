// Reads the code out of a call's JSON arguments while they stream. A tokenizer finds the top-level `code` key, past
// any keys before it. From its opening quote on, each fragment is unescaped by itself, so the work stays linear. Broken
// JSON just ends the reading: the decoder cancels such a call.
import { Tokenizer, TokenType } from '@streamparser/json';

export const CODE_KEY = 'code';

/** A whole escape, or else the string's closing quote or an escape that is not finished yet. */
const SPECIAL = /\\(?:u.{4}|[^u])|(["\\])/gs;
const ENDS_IN_HIGH_SURROGATE = /[\ud800-\udbff]$/;

/** Returns a function that takes the next fragment of JSON and gives the code in it. */
export function codeArgumentReader(): (fragment: string) => string {
  let state: 'seeking' | 'value' | 'string' | 'done' = 'seeking';
  /** An unfinished escape, and the first half of a surrogate pair. Both wait for the next fragment. */
  let escape = '';
  let half = '';

  const tokenizer = new Tokenizer();
  let depth = 0;
  let previous: unknown;
  tokenizer.onToken = ({ token, value }) => {
    if (token === TokenType.LEFT_BRACE) depth++;
    if (token === TokenType.RIGHT_BRACE) depth--;
    if (token === TokenType.COLON && depth === 1 && previous === CODE_KEY) state = 'value';
    previous = value;
  };

  function unescape(fragment: string): string {
    const raw = escape + fragment;
    let end = raw.length;
    for (const { 1: special, index } of raw.matchAll(SPECIAL)) {
      if (!special) continue;
      if (special === '"') state = 'done';
      end = index;
      break;
    }
    escape = raw.slice(end);
    const text = half + JSON.parse(`"${raw.slice(0, end)}"`);
    half = state === 'string' && ENDS_IN_HIGH_SURROGATE.test(text) ? text.slice(-1) : '';
    return half ? text.slice(0, -1) : text;
  }

  function read(fragment: string): string {
    let rest = fragment;
    // The tokenizer is fed up to one colon at a time, so that it stops right before the value.
    while (state === 'seeking' && rest) {
      const end = rest.indexOf(':') + 1 || rest.length;
      tokenizer.write(rest.slice(0, end));
      rest = rest.slice(end);
    }
    if (state === 'value' && rest.trim()) {
      rest = rest.trimStart();
      state = rest.startsWith('"') ? 'string' : 'done';
      rest = rest.slice(1);
    }
    return state === 'string' ? unescape(rest) : '';
  }

  return (fragment) => {
    try {
      return read(fragment);
    } catch {
      state = 'done';
      return '';
    }
  };
}
