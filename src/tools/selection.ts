// Which files a glob asks for. Models write globs as for ripgrep, as for a shell, or as paths that they have seen, and a
// search that took one the wrong way would find nothing and look like an answer.
import { existsSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expand, namesIn, startOf, step, type Position } from './globs.js';
import { withSlashes } from './root.js';

export interface Selection {
  wanted: Position;
  unwanted: Position;
}

/** `root` and `start` are real paths. With `anywhere`, a glob with no folder in it matches at any depth. */
export function select(glob: string, root: string, start: string, anywhere: boolean): Selection {
  const exists = (name = ''): boolean => existsSync(join(start, name));
  const [first = ''] = namesIn(glob);
  // A name may start with `!`, and so does the pattern `!(a|b)`.
  const negated = glob.startsWith('!') && !exists(first) && (glob[1] !== '(' || exists(first.slice(1)));
  const body = negated ? glob.slice(1) : glob;
  const route = namesIn(withSlashes(relative(root, start)));
  const absolute = withSlashes(join(root, '/'));

  const fromStart: string[] = [];
  const fromRoot: string[] = [];
  const spell = (text: string, folder: string): string[] => {
    if (negated) return [text];
    // A folder stands for the files in it.
    return text.endsWith('/') || isFolder(join(folder, text)) ? [text, `${text}/**`] : [text];
  };
  for (const text of expand(body)) {
    const names = namesIn(text);
    if (text.startsWith(absolute)) fromRoot.push(...spell(text.slice(absolute.length) || '.', root));
    else if (text) fromStart.push(...spell(text, start));
    if ((anywhere || negated) && !/\/./.test(body) && text) fromStart.push(...spell(`**/${text}`, start));
    // Results are paths from the root, and so are ripgrep's globs, whichever folder it searches.
    else if (names.slice(0, -1).some((name) => route.includes(name)) && !exists(names[0]))
      fromRoot.push(...spell(text, root));
  }

  const arrived = route.reduce((position, name) => step(position, name, true).inside, startOf(fromRoot));
  const position = new Set([...startOf(fromStart), ...arrived]);
  return negated ? { wanted: startOf(['**']), unwanted: position } : { wanted: position, unwanted: new Set() };
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
