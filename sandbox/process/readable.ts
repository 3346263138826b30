// Makes a printed value fit for a model to read and to copy from. It works on the text that Node's printer or Python's
// `repr` gave, so it runs none of the program's code, and classes keep their own printed forms.
//
//     { log: 'one\n' +                        { log: `one
//       'two' }                         ->    two` }
//     Uint8Array(900) [ 137, 80, … ]          Uint8Array(900) [ 137, 80, 78, 71, 13, 10, 26, 10, ... 892 more bytes ]

/** So many bytes are a hash or a header, which is worth reading. More are a file, of which only the start is. */
const MAX_BYTES = 64;
const BYTES_KEPT = 8;

/** A quote that follows a letter is an apostrophe, unless it opens Python's bytes. */
const OPENING = /(?<![\w\\])b?['"`]/;
const BYTE_ARRAY = /\b(?:Uint8|Uint8Clamped|Int8)Array\((\d+)\) \[([\d\s,-]+)(?:\.\.\. \d+ more items?\s*)?\]/g;
const BUFFER_CONTENTS = /(\[Uint8Contents\]: <)([\da-f ]+)(?:\.\.\. \d+ more bytes?)?>/g;
/** Node prints a long string as a literal for each line, joined like this. */
const JOINT = / \+\n *(?=['"`])/y;
const PYTHON_BYTE = /\\x..|\\.|./g;
/** How a PNG, JPEG, GIF or WebP file starts in base64, which is the form in which MCP tools give images. */
const BASE64_IMAGE = /^'(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)[\w+/]{500}/;
const UNESCAPED: Record<string, string> = { n: '\n', t: '\t' };

/** Where the literal ends whose quote is at `start`, if it ends on its line. A pattern for this would overflow on a long one. */
function endOfLiteral(text: string, start: number): number | undefined {
  for (let i = start + 1; i < text.length && text[i] !== '\n'; i++) {
    if (text[i] === text[start]) return i + 1;
    if (text[i] === '\\') i++;
  }
  return undefined;
}

interface Rewrites {
  /** A string as it was printed, and the insides of the literals that it is made of. */
  string?(printed: string, bodies: string[]): string;
  bytes?(literal: string): string;
  /** The text between literals. */
  rest?(text: string): string;
}

function shortenImage(literal: string): string | undefined {
  if (!BASE64_IMAGE.test(literal)) return undefined;
  const kept = 2 * BYTES_KEPT;
  return `'${literal.slice(1, 1 + kept)}'... ${literal.length - 2 - kept} more characters of base64`;
}

function rewrite(text: string, { string, bytes, rest = (part) => part }: Rewrites): string {
  const opening = new RegExp(OPENING, 'g');
  let result = '';
  let done = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const bodies: string[] = [];
    let end = 0;
    for (let quote = opening.lastIndex - 1, next; (next = endOfLiteral(text, quote)); quote = JOINT.lastIndex) {
      bodies.push(text.slice(quote + 1, next - 1));
      JOINT.lastIndex = end = next;
      if (!JOINT.test(text)) break;
    }
    if (bodies.length === 0) continue;
    const printed = text.slice(found.index, end);
    const rewritten =
      printed[0] === 'b' ? bytes?.(printed) : string && (shortenImage(printed) ?? string(printed, bodies));
    result += rest(text.slice(done, found.index)) + (rewritten ?? printed);
    opening.lastIndex = done = end;
  }
  return result + rest(text.slice(done));
}

/** Control characters other than line feeds and tabs keep their escapes, so that they can be seen. */
function unfolder(delimiter: string): NonNullable<Rewrites['string']> {
  return (printed, bodies) => {
    if (!printed.includes('\\n')) return printed;
    const text = bodies.join('').replace(/\\([nt\\'"`])/g, (_, letter: string) => UNESCAPED[letter] ?? letter);
    return text.trim().includes('\n') ? delimiter + text + delimiter : printed;
  };
}

function shortenByteArrays(text: string): string {
  return text
    .replace(BYTE_ARRAY, (found, length: string, numbers: string) => {
      if (Number(length) <= MAX_BYTES) return found;
      const head = numbers.match(/-?\d+/g)?.slice(0, BYTES_KEPT) ?? [];
      return `${found.slice(0, found.indexOf('['))}[ ${head.join(', ')}, ... ${Number(length) - head.length} more bytes ]`;
    })
    .replace(BUFFER_CONTENTS, (found, label: string, digits: string) =>
      digits.length > 3 * MAX_BYTES ? `${label}${digits.slice(0, 3 * BYTES_KEPT)}...>` : found,
    );
}

/** Bytes with few escapes are text, and are left to be read. */
function shortenPythonBytes(literal: string): string {
  if (literal.split('\\x', MAX_BYTES + 2).length <= MAX_BYTES + 1) return literal;
  const body = literal.slice(2, -1);
  const start = body.slice(0, 4 * BYTES_KEPT);
  const head = start.match(PYTHON_BYTE)!.slice(0, BYTES_KEPT).join('');
  const count = body.replace(/\\x..|\\./g, '.').length;
  return `${literal.slice(0, 2)}${head}${literal.at(-1)}... ${count - BYTES_KEPT} more bytes`;
}

/** For what Node's `inspect` gave. */
export function readableInspection(printed: string): string {
  return rewrite(printed, { string: unfolder('`'), rest: shortenByteArrays });
}

/** The same for `console.log`, where a string that Node would keep on one line stays as in Node. */
export function readableLog(printed: string): string {
  const unfold = unfolder('`');
  const string: Rewrites['string'] = (whole, bodies) => (bodies.length > 1 ? unfold(whole, bodies) : whole);
  return rewrite(printed, { string, rest: shortenByteArrays });
}

/** For what Python's `repr` gave. */
export function readableRepr(printed: string): string {
  return rewrite(printed, { string: unfolder('"""'), bytes: shortenPythonBytes });
}

/** For what a Python program printed itself, whose text is otherwise left as it is. */
export function withoutLongBytes(output: string): string {
  return output.includes('\\x') ? rewrite(output, { bytes: shortenPythonBytes }) : output;
}
