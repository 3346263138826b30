// A trace does not say which results a call's arguments were made from, but the text often shows it:
//
//   search('refunds')       gave  [ { url: 'page/7f3a' } ]
//   fetchPage('page/7f3a')  needs that call, since a value from its result is in these arguments and not in the code.

/** A value is known by its first few words, which ordinary prose seldom repeats by chance. */
const WORDS_COMPARED = 4;
/** Shorter values, such as a score of 3, turn up everywhere. */
const MIN_CHARS = 3;
/** What stands between the values of a printed result: keys, quotes, brackets and line breaks. */
const BETWEEN_VALUES = /\\n|(?<!\w)['"]?\w+['"]?: |[\n'"`,[\]{}]/;

function wordsOf(text: string): string[] {
  return text.replaceAll('\\n', ' ').match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** Every run of up to `WORDS_COMPARED` words whose first word is among `starts`. */
function* phrasesOf(text: string, starts?: ReadonlySet<string>): Generator<string> {
  const words = wordsOf(text);
  for (const [index, word] of words.entries()) {
    if (starts && !starts.has(word)) continue;
    for (let count = 1; count <= WORDS_COMPARED; count++) yield words.slice(index, index + count).join(' ');
  }
}

/** Whether the first value in `args` stands in `text` too. Where either is empty or unknown, it might. */
export function mentions(text = '', args = ''): boolean {
  const words = args
    .split(BETWEEN_VALUES)
    .map(wordsOf)
    .find((value) => value.length > 0);
  return !words || text === '' || hasPhrase(wordsOf(text), words.join(' '));
}

function hasPhrase(words: readonly string[], phrase: string): boolean {
  return ` ${words.join(' ')} `.includes(` ${phrase} `);
}

/** Follows the values of one cell from the calls that gave them to the calls that use them. */
export class Flow<Call> {
  readonly #inCode: ReadonlySet<string>;
  /** For each value, the first call that gave it. */
  readonly #origins = new Map<string, Call>();
  readonly #starts = new Set<string>();

  constructor(source: string) {
    this.#inCode = new Set(phrasesOf(source));
  }

  /** The calls so far whose results show in `args`. */
  sourcesOf(args = ''): Call[] {
    const found = Array.from(phrasesOf(args, this.#starts), (phrase) => this.#origins.get(phrase));
    return [...new Set(found)].filter((call) => call !== undefined);
  }

  add(call: Call, args = '', result = ''): void {
    const given = wordsOf(args);
    for (const value of result.split(BETWEEN_VALUES)) {
      const words = wordsOf(value).slice(0, WORDS_COMPARED);
      const phrase = words.join(' ');
      if (phrase.length < MIN_CHARS || this.#inCode.has(phrase) || this.#origins.has(phrase)) continue;
      if (hasPhrase(given, phrase)) continue;
      this.#origins.set(phrase, call);
      this.#starts.add(words[0]!);
    }
  }
}
