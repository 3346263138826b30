// Says what to do about the syntax errors that models often make. A parser's own message is mostly "Unexpected token".
import { tokTypes, tokenizer, type Token } from 'acorn';

const CLOSER_OF: Record<string, string> = { '(': ')', '[': ']', '{': '}', '${': '}' };
export const AWAIT =
  '`await` works only at the top level and in `async` functions: make the function around it `async`. For a callback, use `for (const x of xs)` or `await Promise.all(xs.map(async (x) => …))`.';
const YIELD = '`yield` works only in a generator: declare the function around it with `function*`, or use `return`.';

const BY_MESSAGE: [RegExp, string][] = [
  [
    /has already been declared/,
    'One cell can declare a name only once in a scope: rename one, or assign to it without `const` or `let`.',
  ],
  [/^Unterminated template/, 'Close it with a backtick. Inside it, write a backtick as \\` and a literal ${ as \\${.'],
  [/^Unterminated comment/, 'Close it with `*/`.'],
  [
    /^Unterminated regular expression/,
    'Close it with `/` on the same line, and write a `/` inside it as `\\/`. A path needs quotes.',
  ],
  [
    /^Unsyntactic (break|continue)/,
    'It works only inside a loop, and not from a callback: use `for (const x of xs)`, or `return`.',
  ],
  [/^Shorthand property assignments/, 'In an object, write `name: value`.'],
  [/^Assigning to rvalue/, 'To compare, write `===`.'],
  [/coalesce expressions cannot be mixed/, 'Write `(a || b) ?? c` or `a || (b ?? c)`.'],
  [/'await'/, AWAIT],
  [/'yield'/, YIELD],
];

const BY_TEXT: [RegExp, string][] = [
  [/^[‘’“”]/, 'Curly quotes do not make a string: use straight ones (\' or ").'],
  [/^[–—−]/, 'Use a plain `-` in place of this dash.'],
  [/^(…|\.\.\.\s*([\n;)}\]]|$))/, 'An ellipsis is not code: write the code out in full.'],
  [/^\\[nt"']/, 'This escape is outside any string: the code seems to have been escaped twice.'],
  [/^#(\s|$)/, 'A comment starts with `//`.'],
  [/^(and|or)\s/, 'Write `&&` for `and`, and `||` for `or`.'],
];

/** The tokens that start before `offset`, as far as they can be read. */
function tokensBefore(source: string, offset: number): Token[] {
  const tokens: Token[] = [];
  try {
    for (const token of tokenizer(source, { ecmaVersion: 'latest' })) {
      if (token.start >= offset) break;
      tokens.push(token);
    }
  } catch {
    // The error itself is in the next token.
  }
  return tokens;
}

function aboutBrackets(source: string, offset: number, tokens: Token[]): string | undefined {
  const open: Token[] = [];
  for (const token of tokens) {
    if (Object.hasOwn(CLOSER_OF, token.type.label)) open.push(token);
    else if (Object.values(CLOSER_OF).includes(token.type.label)) open.pop();
  }
  const found = source.slice(offset).trim()[0];
  const last = open.at(-1);
  if (!last)
    return found && ')]}'.includes(found)
      ? `This \`${found}\` closes nothing: remove it, or add its opening bracket.`
      : undefined;
  const closer = CLOSER_OF[last.type.label]!;
  if (found && (found === closer || !(closer === '}' ? ')]' : ')]};').includes(found))) return undefined;
  const line = source.slice(0, last.start).split('\n').length;
  return `The \`${last.type.label}\` on line ${line} is not closed: add the missing \`${closer}\`.`;
}

/** `offset` is where the parser stopped. */
export function adviceFor(message: string, source: string, offset: number): string | undefined {
  const rest = source.slice(offset, offset + 40);
  const known =
    BY_MESSAGE.find(([pattern]) => pattern.test(message)) ?? BY_TEXT.find(([pattern]) => pattern.test(rest));
  if (known) return known[1];
  if (message.startsWith('Unterminated string'))
    return 'A quoted string must end on its own line: add the closing quote, write a line break as \\n, or use a `template literal`.';

  const tokens = tokensBefore(source, offset);
  const previous = tokens.at(-1);
  const word = previous && source.slice(previous.start, previous.end);
  if (word === 'await' || (word === 'for' && rest.startsWith('await'))) return AWAIT;
  if (word === 'yield') return YIELD;
  if (word === '`' && previous!.end === offset && /^\w/.test(rest))
    return 'Inside a template literal, write a backtick as \\`.';
  if (previous?.type === tokTypes.string && previous.end === offset && /^\w/.test(rest))
    return 'A quote inside the string has ended it: put a backslash before that quote, or use other quotes around the string.';
  return aboutBrackets(source, offset, tokens);
}
