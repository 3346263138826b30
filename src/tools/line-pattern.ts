// Models write patterns as for ripgrep. JavaScript takes most of them too, and reads some as something else, without a
// word: `[[:digit:]]+\z` is a few letters, some `]` and a `z`. So they are translated: that one becomes `[0-9]+$`.

const POSIX_CLASSES: Record<string, string> = {
  alnum: '0-9A-Za-z',
  alpha: 'A-Za-z',
  ascii: '\\x00-\\x7f',
  blank: ' \\t',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-\\/:-@\\[-`\\{-~',
  space: ' \\t-\\r',
  upper: 'A-Z',
  word: '0-9A-Za-z_',
  xdigit: '0-9A-Fa-f',
};

const FLAGS = /^\(\?([imsu]*)(?:-([imsu]+))?\)/;
const ESCAPE = String.raw`\\[pP](?:\{[^}]*\}|\w)|\\[xuU]\{\w+\}|\\b\{(?:start|end)\}|\\.`;
const IN_CLASS = new RegExp(String.raw`\[:\^?\w+:\]|${ESCAPE}|\]`, 'gsu');
/** A `]` that comes first in a class is one of its members, unless nothing else would close the class. */
const CLASS = String.raw`\[\^?(?:\](?=(?:\[:|[^[])*\]))?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]`;
const TOKEN = new RegExp(String.raw`${ESCAPE}|${CLASS}|\(\?P<|[{}\]]`, 'gsu');
const SET_OPERATION = /[^[\\](?:&&|~~)[^\]]|--(?:\[|\\[a-z])|\w-\w--./i;
const ASCII_WORD = String.raw`\w`;
const UNICODE_WORD = String.raw`\p{L}\p{M}\p{Nd}\p{Pc}`;

function unsupported(token: string): never {
  throw new SyntaxError(`Invalid regular expression: ${token} is not supported`);
}

/** ripgrep takes a script's name alone, as in `\p{Greek}`. */
function property(sign: string, name: string): string {
  try {
    return new RegExp(`\\${sign}{${name}}`, 'u').source;
  } catch {
    return `\\${sign}{Script=${name}}`;
  }
}

/** `word` is what `\w` stands for within a class. */
function escape(token: string, word: string, inClass: boolean): string {
  const [letter, name] = [token[1]!, token.slice(2).replace(/[{}]/g, '')];
  if (/[pP]/.test(letter) && name) return property(letter, name);
  if (/[xuU]/.test(letter) && name) return `\\u{${name}}`;
  if (letter === 'w') return inClass ? word : `[${word}]`;
  if (!inClass) {
    const [start, end] = [`(?<![${word}])(?=[${word}])`, `(?<=[${word}])(?![${word}])`];
    if (letter === 'b' && name) return `(?:${name === 'start' ? start : end})`;
    if (/[bB]/.test(letter) && word !== ASCII_WORD) return `(?${letter === 'b' ? ':' : '!'}${start}|${end})`;
    // ripgrep's edges of a word are JavaScript's angle brackets.
    const anchor = { A: '^', z: '$', W: `[^${word}]`, '<': `(?:<|${start})`, '>': `(?:>|${end})` }[letter];
    if (anchor) return anchor;
  }
  if (/[a-z]/i.test(letter)) return /[bBcdDfknrsStuvWx]/.test(letter) ? token : unsupported(`the escape ${token}`);
  if (/\d/.test(letter)) return token;
  return letter < '\x7f' ? `\\x${letter.charCodeAt(0).toString(16).padStart(2, '0')}` : token.slice(1);
}

function characterClass(token: string, word: string): string {
  if (token === '[]')
    throw new SyntaxError('Invalid regular expression: [] matches nothing. For brackets, write \\[\\]');
  if (SET_OPERATION.test(token)) unsupported(`the operation in ${token}`);
  const members = token.slice(1, -1).replace(IN_CLASS, (member) => {
    if (member === ']') return '\\]';
    if (member.startsWith('\\')) return escape(member, word, true);
    const name = member.slice(2, -2);
    return Object.hasOwn(POSIX_CLASSES, name) ? POSIX_CLASSES[name]! : unsupported(member);
  });
  return `[${members}]`;
}

function translate(source: string, word: string): string {
  let nested = false;
  return source.replace(TOKEN, (token, at: number) => {
    if (token.startsWith('\\')) return escape(token, word, false);
    nested ||= /^\[(?:.*[^\\])?\[(?!:)/s.test(token);
    if (token.startsWith('[')) return characterClass(token, word);
    if (token === ']' && nested) unsupported('a class within a class');
    if (token === '(?P<') return '(?<';
    const counts =
      token === '{' ? /^\{\d+,?\d*\}/.test(source.slice(at)) : /(?<!\\)\{\d+,?\d*$/.test(source.slice(0, at));
    return counts && token !== ']' ? token : `\\${token}`;
  });
}

/** A test of one line against a regular expression in JavaScript's syntax or ripgrep's. */
export function lineTest(pattern: string, ignoreCase: boolean): (line: string) => boolean {
  const [prefix = '', on = '', off = ''] = FLAGS.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length);
  const flags = (ignoreCase || on.includes('i')) && !off.includes('i') ? 'si' : 's';
  const [narrow, wide] = [translate(source, ASCII_WORD), translate(source, UNICODE_WORD)];
  try {
    const [ascii, unicode] = [new RegExp(narrow, `${flags}u`), new RegExp(wide, `${flags}u`)];
    // Words of any script are much slower to look for.
    if (narrow === wide || off.includes('u')) return (line) => ascii.test(line);
    return (line) => (/[^\0-\x7f]/.test(line) ? unicode : ascii).test(line);
  } catch (error) {
    // Without the `u` flag JavaScript takes more, such as `[\s-x]`, but it misreads these.
    if (/\\[pPu]\{/.test(narrow)) throw error;
    const lenient = new RegExp(narrow, flags);
    return (line) => lenient.test(line);
  }
}
