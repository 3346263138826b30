// Every path that a tool is given becomes a real path here, with no `..` and no symbolic link left in it, and the tool
// then uses that path alone. One step so confines the tools and gives each file a single resource name.
import { lstatSync, realpathSync, statSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { codedError, forPath } from './errors.js';

export interface Root {
  readonly path: string;
  /** The real path, which need not exist yet. Throws if it is outside the root. */
  locate(path: string): string;
  /** The same, for a path that must exist. */
  find(path: string): string;
  /** The same, for a path that must be a folder. */
  findFolder(path: string): string;
  /** The resource names of a path and all below it. */
  resources(path: string): string[];
}

function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

export function withSlashes(path: string): string {
  return path.replaceAll(sep, '/');
}

/** The root, `folder` and those between them, outermost first. */
export function foldersDownTo(folder: string, root: string): string[] {
  return relative(root, folder) === '' ? [folder] : [...foldersDownTo(dirname(folder), root), folder];
}

/** Splits a path into the real path of its longest part that resolves, and the names after that. */
function splitAtMissing(path: string): { real: string; missing: string[] } {
  const missing: string[] = [];
  for (let part = path; ; part = dirname(part)) {
    try {
      return { real: realpathSync.native(part), missing: missing.reverse() };
    } catch (error) {
      if (part === dirname(part)) throw error;
      missing.push(basename(part));
    }
  }
}

/** What is at `real`, if anything. Any other reason why it cannot be seen is thrown, in the name of `path`. */
export function entryAt(real: string, path: string): Stats | undefined {
  try {
    return lstatSync(real);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw forPath(path, error);
  }
}

export function openRoot(folder: string): Root {
  if (typeof folder !== 'string' || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new TypeError(`root must be an existing folder, not ${JSON.stringify(folder)}`);
  }
  const root = realpathSync.native(folder);

  function locate(path: string): string {
    const { real, missing } = splitAtMissing(resolve(root, path));
    if (!isWithin(root, real)) throw codedError('EACCES', `${path} is outside the root folder`);
    // A name that exists but does not resolve is a broken link. Writing to it would create its target, anywhere.
    if (missing[0] && entryAt(join(real, missing[0]), path)) {
      throw codedError('ENOENT', `${path} leads through a broken symbolic link`);
    }
    return join(real, ...missing);
  }

  function find(path: string): string {
    const real = locate(path);
    if (!entryAt(real, path)) throw codedError('ENOENT', `${path} does not exist`);
    return real;
  }

  function findFolder(path: string): string {
    const real = find(path);
    if (!entryAt(real, path)?.isDirectory()) throw codedError('ENOTDIR', `${path} is not a folder`);
    return real;
  }

  function seenBy(path: string): string {
    try {
      const real = locate(path);
      const stats = statSync(real, { throwIfNoEntry: false });
      // A file with hard links has other names, which cannot be found from this one.
      return stats?.isFile() && stats.nlink > 1 ? root : real;
    } catch {
      // The call itself will fail and say why.
      return root;
    }
  }

  return { path: root, locate, find, findFolder, resources: (path) => [withSlashes(join(seenBy(path), sep))] };
}
