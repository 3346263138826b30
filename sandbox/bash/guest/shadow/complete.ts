// Makes a script of the start of one. The text is cut where a command last ended, and all that is open there is closed.
// A stand-in takes the place of whatever has yet to come.
//
//     for d in a b; do            for d in a b; do
//       x=$(llm "$d")      ->       x=$(llm "$d")$(UNFINISHED)
//                                   UNFINISHED
//                                 done
//
// This only follows quotes, brackets and keywords. just-bash parses the result, so a mistake here costs a pass, at worst.
import { UNFINISHED } from './unknown.js';

const REST = `\n${UNFINISHED}\n`;
const CLOSERS = {
  cell: '',
  substitution: `${REST})`,
  backticks: `${REST}\``,
  subshell: `${REST})`,
  group: `${REST}}`,
  condition: `\nthen${REST}fi`,
  branch: `${REST}fi`,
  head: `\ndo${REST}done`,
  loop: `${REST}done`,
  arm: `${REST};; esac`,
  subject: ' in esac',
  patterns: ') ;; esac',
  test: ' ]]',
  list: ')',
  quotes: '"',
  parameter: '}',
  arithmetic: '))',
  bracket: ')',
};
type Kind = keyof typeof CLOSERS;

const HOLDS_COMMANDS = /^(cell|substitution|backticks|subshell|group|condition|branch|head|loop|arm)$/;
/** What a keyword at the start of a command closes, and what it opens. */
const KEYWORDS = new Map<string, [closes?: Kind, opens?: Kind]>([
  ['if', [undefined, 'condition']],
  ['then', ['condition', 'branch']],
  ['elif', ['branch', 'condition']],
  ['else', ['branch', 'branch']],
  ['fi', ['branch']],
  ...['for', 'while', 'until'].map((word): [string, [undefined, Kind]] => [word, [undefined, 'head']]),
  ['do', ['head', 'loop']],
  ['done', ['loop']],
  ['case', [undefined, 'subject']],
  ['esac', ['arm']],
  ['{', [undefined, 'group']],
  ['}', ['group']],
  ['[[', [undefined, 'test']],
]);
/** After these, a command has yet to start. */
const BEFORE_COMMAND = /^(if|then|elif|else|while|until|do|\{|!|time)$/;

const EXPANSION = /\\[^]?|\$\(\(|\$\(|\$\{|`|"/.source;
const IN_QUOTES = new RegExp(`${EXPANSION}|[^\\\\$\`"]+|[^]`, 'y');
const IN_EXPANSION = new RegExp(`${EXPANSION}|[\\w ]+|[^]`, 'y');
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*[^\s;&|()<>]+/.source;
const OPERATOR = /<<<|[<>]\(|[<>]&|&>|>\||;;&?|;&|&&|\|[|&]?|\(\(|\([ \t]*\)/.source;
const TOKEN = new RegExp(
  `${EXPANSION}|\\$'(?:\\\\[^]|[^'\\\\])*'?|'[^']*'?|(?<=^|[\\s;&|(])#.*|${HERE_DOCUMENT}|${OPERATOR}|[ \\t]+|[^\\s;&|()<>\\\\$\`"']+|[^]`,
  'y',
);

interface Cut {
  end: number;
  closing: string;
}

class Reader {
  readonly cuts: Cut[] = [];
  readonly #source: string;
  /** What is open. In a list of commands, `started` says that one has begun since the last separator. */
  readonly #open: { kind: Kind; started: boolean }[] = [{ kind: 'cell', started: false }];
  readonly #delimiters: string[] = [];
  #at = 0;

  constructor(source: string) {
    this.#source = source;
    while (this.#at < source.length) this.#step();
  }

  get #top(): { kind: Kind; started: boolean } {
    return this.#open.at(-1)!;
  }

  #step(): void {
    const { kind } = this.#top;
    const pattern =
      kind === 'quotes' ? IN_QUOTES : /^(parameter|arithmetic|bracket)$/.test(kind) ? IN_EXPANSION : TOKEN;
    const start = (pattern.lastIndex = this.#at);
    const [token] = pattern.exec(this.#source)!;
    this.#at += token.length;
    if (this.#expansion(token, pattern === TOKEN) || kind === 'quotes' || /^([ \t]|\\\n|#)/.test(token)) return;
    if (token === '\n' && this.#delimiters.length > 0) return this.#skipDocuments();
    if (HOLDS_COMMANDS.test(kind)) this.#command(token, start);
    else this.#inside(kind, token);
  }

  #push(kind: Kind, starts = true): void {
    this.#top.started ||= starts;
    this.#open.push({ kind, started: false });
  }

  #expansion(token: string, inCode: boolean): boolean {
    const { kind } = this.#top;
    if ((token === '"' && kind === 'quotes') || (token === '`' && kind === 'backticks')) this.#close();
    else if (token === '$(' || (inCode && /^[<>]\($/.test(token))) this.#push('substitution');
    else if (token === '$((') this.#push('arithmetic');
    else if (token === '${') this.#push('parameter');
    else if (token === '"' || token === '`') this.#push(token === '"' ? 'quotes' : 'backticks');
    else return false;
    return true;
  }

  #close(): void {
    const { kind } = this.#open.pop()!;
    // The command around it may go on, in this word or in others.
    if (kind === 'substitution' || kind === 'backticks') this.#cut(this.#at, `$(${UNFINISHED})`);
  }

  #inside(kind: Kind, token: string): void {
    if (kind === 'subject' && token === 'in') this.#top.kind = 'patterns';
    else if (kind === 'patterns' && token === ')') this.#open[this.#open.length - 1] = { kind: 'arm', started: false };
    else if (token === '(' && (kind === 'arithmetic' || kind === 'bracket')) this.#push('bracket');
    else if (kind === 'arithmetic' && token === ')') {
      this.#at++;
      this.#close();
    } else if (token === (kind === 'patterns' ? 'esac' : CLOSERS[kind].trim())) this.#close();
  }

  #command(token: string, start: number): void {
    const top = this.#top;
    const isWhole = /[\s;&|()<>]/.test(this.#source[this.#at] ?? '');
    const keyword = !top.started && isWhole ? KEYWORDS.get(token) : undefined;
    if (/^(\n|;.*|&&?|\|.?)$/.test(token)) {
      if (top.started) this.#cut(start, '', /^[\n;&]$/.test(token));
      top.started = false;
      if (top.kind === 'arm' && /^;./.test(token)) top.kind = 'patterns';
    } else if (keyword) {
      const [closes, opens] = keyword;
      if (closes === top.kind) this.#close();
      if (opens) this.#push(opens);
      if (opens && !BEFORE_COMMAND.test(token)) this.#top.started = true;
    } else if (token === ')') void (/^sub/.test(top.kind) && this.#close());
    else if (token === '((') this.#push('arithmetic');
    else if (token === '(') this.#push(this.#source[start - 1] === '=' ? 'list' : 'subshell');
    // A function's body follows its name as a command does.
    else if (/^\([ \t]*\)$/.test(token)) top.started = this.#source[start - 1] === '=';
    else if (token === 'function' && !top.started)
      this.#at += /^[ \t]*[^\s(]*/.exec(this.#source.slice(this.#at))![0].length;
    else if (/^<<[^<]/.test(token)) this.#delimiters.push(token.replace(/^<<-?[ \t]*|["'\\]/g, ''));
    else top.started ||= !BEFORE_COMMAND.test(token);
  }

  #skipDocuments(): void {
    while (this.#delimiters.length > 0) {
      const end = this.#source.indexOf('\n', this.#at);
      if (end < 0) return void (this.#at = this.#source.length);
      if (this.#source.slice(this.#at, end).replace(/^\t+/, '') === this.#delimiters[0]) this.#delimiters.shift();
      this.#at = end + 1;
    }
    // The line break is read again, as the end of the command.
    this.#at--;
  }

  #cut(end: number, word: string, endsStatement = false): void {
    if (this.#delimiters.length > 0) return;
    const closers = this.#open.map(({ kind }) => CLOSERS[kind]).reverse();
    // An empty closing means that the statement is finished.
    this.cuts.push({ end, closing: word + closers.join('') + (endsStatement ? '' : '\n') });
  }
}

/** The longest scripts that `source` may be the start of, the longest first. */
export function completions(source: string, wholeStatements: boolean, count: number): string[] {
  const cuts = new Reader(source).cuts.filter(({ closing }) => !wholeStatements || closing === '');
  return cuts
    .slice(-count)
    .reverse()
    .map(({ end, closing }) => source.slice(0, end) + closing);
}
