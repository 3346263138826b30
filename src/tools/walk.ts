import { readdirSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { ignores, rulesIn, type Rules } from './gitignore.js';
import { step } from './globs.js';
import { foldersDownTo } from './root.js';
import { isDraft } from './save.js';
import type { Selection } from './selection.js';
import { SKIPPED_FOLDERS } from './stamps.js';

export interface Area {
  root: string;
  /** The real path of the folder or file to search. */
  start: string;
  gitignore: boolean;
}

export interface Found {
  path: string;
  /** It is a symbolic link that the glob names, and not a file. */
  link: boolean;
}

/** Gives the selected files. It follows no link and takes names only from folders, so it never leaves `start`. */
export function* walk({ root, start, gitignore }: Area, selection: Selection): Generator<Found> {
  function entriesOf(folder: string): Dirent[] {
    try {
      return readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      // One folder that is locked or gone by now must not fail the search of all the others.
      if (folder === start) throw error;
      return [];
    }
  }

  function* visit(folder: string, { wanted, unwanted }: Selection, rules: Rules): Generator<Found> {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      const isFolder = entry.isDirectory();
      const { matched, named, inside } = step(wanted, entry.name, !entry.isFile());
      if (!matched && inside.size === 0) continue;
      const excluded = step(unwanted, entry.name, isFolder);
      if (excluded.matched || isDraft(entry.name)) continue;
      if (!named && (SKIPPED_FOLDERS.includes(entry.name) || ignores(rules, path, isFolder))) continue;

      if (entry.isFile()) yield { path, link: false };
      else if (entry.isSymbolicLink() && named) yield { path, link: true };
      else if (isFolder && inside.size > 0) {
        yield* visit(path, { wanted: inside, unwanted: excluded.inside }, gitignore ? rulesIn(path, rules) : rules);
      }
    }
  }

  const above = gitignore ? foldersDownTo(start, root) : [];
  yield* visit(
    start,
    selection,
    above.reduce<Rules>((rules, folder) => rulesIn(folder, rules), []),
  );
}
