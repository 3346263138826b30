import { lstatSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { withSlashes } from './root.js';

/** The `.gitignore` files that hold in one folder, innermost first. */
export type Rules = readonly { folder: string; patterns: Ignore }[];

const OPTIONS = { ignorecase: false, allowRelativePaths: true };

function routeTo(path: string, folder: string, isFolder: boolean): string {
  return withSlashes(relative(folder, path)) + (isFolder ? '/' : '');
}

export function ignores(rules: Rules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(routeTo(path, folder, isFolder));
    if (ignored || unignored) return ignored;
  }
  return false;
}

function ownRules(folder: string): Rules {
  const file = join(folder, '.gitignore');
  try {
    // As in Git, a link is not followed.
    return lstatSync(file).isFile() ? [{ folder, patterns: ignore(OPTIONS).add(readFileSync(file, 'utf8')) }] : [];
  } catch {
    return [];
  }
}

/** The rules in a folder that is being searched, even if those above it ignore it as a whole. */
export function rulesIn(inner: string, above: Rules): Rules {
  const inherited = above.map(({ folder, patterns }) => {
    const route = routeTo(inner, folder, true);
    if (!patterns.ignores(route)) return { folder, patterns };
    const exception = `!/${route.replace(/[\\*?[]/g, '\\$&')}`;
    return { folder, patterns: ignore(OPTIONS).add([patterns, exception]) };
  });
  return [...ownRules(inner), ...inherited];
}
