// Reads what a prelude defines from its text, since it does not run again in a REPL that comes from a snapshot. The host
// has no Python, but with strings, comments and the insides of brackets blanked out, each statement is a plain line.
import type { Definition } from '../supplied.js';

const STRING_OR_COMMENT = /#.*|("""|''')(?:\\[^]|[^])*?\1|(["'])(?:\\[^]|.)*?\2/g;
const DOCSTRING = /^\s*(?:#.*\s*)*[ru]?("""|'''|"|')([^]*?)\1/i;
const NAME = String.raw`[\p{XID_Start}_]\p{XID_Continue}*`;
const HEADER = new RegExp(String.raw`^(?:async +def|def|class) +(${NAME})[^:]*`, 'u');
const ASSIGNMENT = new RegExp(String.raw`^(${NAME}(?: *, *${NAME})*) *(?::[^=]+)?=(?!=)(?: *lambda\b([^:]*):)?`, 'u');

function outline(source: string): string {
  let depth = 0;
  return source
    .replace(STRING_OR_COMMENT, (found) => (found[0] === '#' ? ' ' : '"').repeat(found.length))
    .replace(/[^]/g, (unit) => {
      if ('([{'.includes(unit)) depth++;
      else if (')]}'.includes(unit)) depth--;
      else if (depth > 0) return '.';
      return unit;
    });
}

/** Comments go, and so do strings that are defaults, as every other value does. */
function withoutTexts(header: string): string {
  return header.replace(STRING_OR_COMMENT, (found, ...rest) => {
    if (found[0] === '#') return '';
    return /= *[a-z]*$/i.test(header.slice(0, rest.at(-2) as number)) ? '...' : found;
  });
}

export function definitionsIn(prelude: string): Definition[] {
  const lines = outline(prelude);
  const margin = /^([ \t]*)\S/m.exec(lines)?.[1] ?? '';
  return [...lines.matchAll(new RegExp(`(?<=^${margin})\\S.*`, 'gm'))].flatMap(({ 0: line, index }): Definition[] => {
    const header = HEADER.exec(line);
    if (header) {
      const end = index + header[0].length;
      const comment = DOCSTRING.exec(prelude.slice(end + 1))?.[2];
      return [{ name: header[1]!, signature: withoutTexts(prelude.slice(index, end)), comment }];
    }
    const [, names, parameters] = ASSIGNMENT.exec(line) ?? [];
    if (names === undefined || /^(else|try|finally|except)$/.test(names)) return [];
    if (parameters !== undefined) return [{ name: names, signature: `def ${names}(${parameters.trim()})` }];
    return names.split(',').map((name) => ({ name: name.trim() }));
  });
}
