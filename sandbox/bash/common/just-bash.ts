import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/** The shell extends classes that just-bash does not export, so no other version will do. */
export const JUST_BASH_VERSION = '3.6.0';

const INSTALL = `Run \`npm install --save-exact just-bash@${JUST_BASH_VERSION}\`.`;

/** The folder of a package, as the file `from` would find it. Not every package exports its manifest. */
export function findPackage(name: string, from: string): string | undefined {
  const folders = createRequire(from).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find((path) => existsSync(join(path, 'package.json')));
  return found && realpathSync(found);
}

/** The folder of the just-bash package. Throws an error that says what to install. */
export function findJustBash(): string {
  const folder = findPackage('just-bash', import.meta.url);
  if (!folder) throw new Error(`Bash cells need the package just-bash, which is not installed. ${INSTALL}`);
  const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { version: string };
  if (version !== JUST_BASH_VERSION)
    throw new Error(`Bash cells need just-bash ${JUST_BASH_VERSION}, but ${version} is installed. ${INSTALL}`);
  return folder;
}
