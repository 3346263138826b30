// Splits a model's thinking from its text, where a server leaves both in one stream: `<think>Is it?</think>Yes`. Many
// chat templates put the opening tag in the prompt, so that the reply has only the closing one. Until that comes, the
// thinking looks like text, so it is passed on as text and then cancelled. A tag that the model only talks about, or
// has in its code, stays text.
import { FenceReader } from './fences.js';

export type TextEvent =
  | { type: 'text' | 'reasoning'; text: string }
  /** The text so far is taken back. What was thinking comes again as `reasoning`, and what still stands as `text`. */
  | { type: 'text-cancelled' };

/** Each opening tag, with the tag that closes it. */
const PAIRS = new Map([
  ['<think>', '</think>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
]);
const TAGS = [...PAIRS].flat();
const TAG_START = /[<[◁]/g;
/** The end of a line of code that has begun a string or a pattern, as in `re.sub(r'`. */
const OPENS_LITERAL = /[(=,[]\s*[rf]?['"`/]\^?$/;
/** How much of a line is enough to tell a tag from a mention of one. */
const LINE_CHARS = 200;

function isQuoted(line: string, next: string): boolean {
  return /['"`]/.test(next) && line.endsWith(next);
}

/** Whether a tag between the start of its line and the character `next` is part of a sentence. */
function isMention(line: string, next: string, inCodeSpan: boolean): boolean {
  if (/[\r\n]/.test(next)) return false;
  return (inCodeSpan && !line.endsWith('```')) || isQuoted(line, next) || /[\p{L},] \(?$/u.test(line);
}

export class ThinkingSplitter {
  readonly #fences = new FenceReader(() => undefined);
  #thinking: boolean;
  /** Whether any tag has been obeyed. */
  #thought = false;
  /** The text so far, for as long as a closing tag could still show it to be thinking. */
  #doubtful: string | undefined = '';
  /** What may be a tag, until its end and the character after it have come. */
  #held = '';
  /** The white space before the first text. It is dropped if it only pads the thinking. */
  #padding: string | undefined = '';
  /** The end of the current line, and whether the line has opened a code span that it has not closed. */
  #line = '';
  #inCodeSpan = false;
  /** The text has an opening tag that was not meant as one, so the next closing tag is likely to be its pair. */
  #mentioned = false;
  /** What takes back each call that was made in what may be thinking. */
  #drafts: (() => void)[] = [];

  /** `opened` says that the prompt is known to end in an opening tag. */
  constructor(
    private readonly emit: (event: TextEvent) => void,
    opened = false,
  ) {
    this.#thinking = opened;
  }

  write(text: string): void {
    this.#split(this.#held + text, false);
  }

  /** Passes on what is held back. Call it when the text ends. */
  flush(): void {
    this.#split(this.#held, true);
    if (this.#padding && !this.#thought) this.#show('');
  }

  /**
   * The text gives way to a call. A server's parser also finds the calls that a model only drafts in its thinking, and
   * `takeBack` is called if this turns out to be one. Models often end their thinking with a call that they mean, and
   * leave out the closing tag, so it takes that tag to tell.
   */
  interrupt(takeBack: () => void): void {
    this.flush();
    if (this.#thinking || this.#doubtful) this.#drafts.push(takeBack);
  }

  /** The model was stopped. If it was thinking, the closing tag might yet have come. */
  cutShort(): void {
    if (this.#thinking) this.#takeBackDrafts();
  }

  /** The server sends the thinking apart. So the text does not start in it, and no later tag cancels the text. */
  settle(): void {
    this.#doubtful = undefined;
    this.#thinking &&= this.#thought;
  }

  #takeBackDrafts(): void {
    for (const takeBack of this.#drafts.splice(0)) takeBack();
  }

  #split(text: string, last: boolean): void {
    let start = 0;
    let end = text.length;
    for (const { index } of text.matchAll(TAG_START)) {
      if (!last && TAGS.some((tag) => text.length - index <= tag.length && tag.startsWith(text.slice(index)))) {
        end = index;
        break;
      }
      const tag = TAGS.find((candidate) => text.startsWith(candidate, index));
      if (!tag) continue;
      this.#pass(text.slice(start, index));
      start = index + tag.length;
      if (this.#isMeant(tag, text.charAt(start))) this.#obey(tag, text.charAt(start));
      else this.#pass(tag);
    }
    this.#pass(text.slice(start, end));
    this.#held = text.slice(end);
  }

  #isMeant(tag: string, next: string): boolean {
    const line = this.#line;
    if (this.#thinking) return PAIRS.has(tag) ? !line.trim() : !isQuoted(line, next);
    const inCode = this.#fences.inBlock;
    const mention = isMention(line, next, this.#inCodeSpan) || (PAIRS.has(tag) && OPENS_LITERAL.test(line));
    const paired = this.#mentioned;
    this.#mentioned = PAIRS.has(tag) && (inCode || mention);
    if (PAIRS.has(tag)) return !this.#mentioned;
    if (this.#doubtful === undefined) return false;
    // A draft's fence is often left open, or has the tag right after it.
    if (inCode) return !paired && /^(\s*(```+|~~~+))?$/.test(line) && !/['"`]/.test(next);
    return !line.trim() || !(paired || mention);
  }

  #obey(tag: string, next: string): void {
    // The thinking may only have talked about its closing tag, and go on. Then another one will come.
    const mayGoOn = this.#thinking && this.#padding !== undefined && isMention(this.#line, next, this.#inCodeSpan);
    if (!this.#thinking && !PAIRS.has(tag) && this.#doubtful) {
      this.emit({ type: 'text-cancelled' });
      this.emit({ type: 'reasoning', text: this.#doubtful });
      this.#fences.reset();
      this.#padding = '';
    }
    if (!PAIRS.has(tag)) this.#takeBackDrafts();
    else if (!this.#thinking) this.#drafts = [];
    this.#thinking = PAIRS.has(tag);
    this.#thought = true;
    this.#line = '';
    this.#inCodeSpan = false;
    this.#doubtful = mayGoOn ? '' : undefined;
  }

  #track(text: string): void {
    const start = text.lastIndexOf('\n') + 1;
    const more = text.slice(start);
    this.#inCodeSpan = (start === 0 && this.#inCodeSpan) !== (more.split('`').length % 2 === 0);
    this.#line = ((start === 0 ? this.#line : '') + more).slice(-LINE_CHARS);
  }

  #pass(text: string): void {
    if (!text) return;
    this.#track(text);
    if (this.#thinking) this.emit({ type: 'reasoning', text });
    else if (this.#padding !== undefined && !text.trim()) this.#padding += text;
    else this.#show(text);
  }

  #show(more: string): void {
    const padded = (this.#padding ?? '') + more;
    const text = this.#padding !== undefined && this.#thought ? padded.trimStart() : padded;
    this.#padding = undefined;
    if (this.#doubtful !== undefined) this.#doubtful += text;
    this.#fences.write(text);
    this.emit({ type: 'text', text });
  }
}
