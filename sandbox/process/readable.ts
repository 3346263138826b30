// Makes a printed value fit for a model to read and to copy from. It works on the text that Node's printer or Python's
// `repr` gave, so it runs none of the program's code, and classes keep their own printed forms.
//
//     { log: 'one\n' +                { log: `one
//       'two' }                ->     two` }
//     Uint8Array(900) [ 137, 80, … ]  Uint8Array(900) [ 137, 80, 78, 71, 13, 10, 26, 10, ... 892 more bytes ]

/** So many bytes are a hash or a header, which is worth reading. More are a file, of which only the start is. */
const MAX_BYTES = 64;
const BYTES_KEPT = 8;

const quoted = (quote: string): string => `${quote}[^${quote}\\\\\\n]*(?:\\\\.[^${quote}\\\\\\n]*)*${quote}`;
const STRING = `(?:${["'", '"', '`'].map(quoted).join('|')})`;
/** A quote that follows a letter is an apostrophe, or opens Python's bytes. */
const STRINGS = `(?<![\\w\\\\])${STRING}(?: \\+\\n *${STRING})*`;
const BYTE_ARRAY = /\b(?:Uint8|Uint8Clamped|Int8)Array\((\d+)\) \[([\d\s,-]+)(?:\.\.\. \d+ more items?\s*)?\]/.source;
const BUFFER_CONTENTS = /(\[Uint8Contents\]: <)[\da-f ]+(?:\.\.\. \d+ more bytes?)?>/.source;
const PYTHON_BYTES = `\\bb(?:${["'", '"'].map(quoted).join('|')})`;
const PYTHON_BYTE = /\\x..|\\.|./g;

/** Control characters other than line feeds and tabs keep their escapes, so that they can be seen. */
function unescape(literal: string): string {
  const plain: Record<string, string> = { n: '\n', t: '\t' };
  return literal.slice(1, -1).replace(/\\([nt\\'"`])/g, (_, letter: string) => plain[letter] ?? letter);
}

function unfold(literals: string, delimiter: string): string {
  if (!literals.includes('\\n')) return literals;
  const text = literals
    .split(/ \+\n */)
    .map(unescape)
    .join('');
  return text.trim().includes('\n') ? delimiter + text + delimiter : literals;
}

function shortenPythonBytes(literal: string): string {
  if (literal.split('\\x', MAX_BYTES + 2).length <= MAX_BYTES + 1) return literal;
  const body = literal.slice(2, -1);
  const head = body
    .slice(0, 4 * BYTES_KEPT)
    .match(PYTHON_BYTE)!
    .slice(0, BYTES_KEPT)
    .join('');
  const count = body.replace(/\\x..|\\./g, '.').length;
  return `${literal.slice(0, 2)}${head}${literal.at(-1)}... ${count - BYTES_KEPT} more bytes`;
}

/** For what Node's `inspect` gave. */
export function readableInspection(printed: string): string {
  const pattern = new RegExp(`${STRINGS}|${BYTE_ARRAY}|${BUFFER_CONTENTS}`, 'g');
  return printed.replace(pattern, (found, length?: string, numbers?: string, label?: string) => {
    if (label)
      return found.length > label.length + 3 * MAX_BYTES
        ? `${found.slice(0, label.length + 3 * BYTES_KEPT)}...>`
        : found;
    if (numbers === undefined) return unfold(found, '`');
    if (Number(length) <= MAX_BYTES) return found;
    const head = numbers.match(/-?\d+/g)?.slice(0, BYTES_KEPT) ?? [];
    return `${found.slice(0, found.indexOf('['))}[ ${head.join(', ')}, ... ${Number(length) - head.length} more bytes ]`;
  });
}

/** For what Python's `repr` gave. */
export function readableRepr(printed: string): string {
  const pattern = new RegExp(`${PYTHON_BYTES}|${STRINGS}`, 'g');
  return printed.replace(pattern, (found) => (found[0] === 'b' ? shortenPythonBytes(found) : unfold(found, '"""')));
}

/** For what a Python program printed itself, whose text is otherwise left as it is. */
export function withoutLongBytes(output: string): string {
  return output.includes('\\x') ? output.replace(new RegExp(PYTHON_BYTES, 'g'), shortenPythonBytes) : output;
}
