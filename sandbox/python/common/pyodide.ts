import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The machine uses parts of Pyodide that are not public, so no other version will do. */
export const PYODIDE_VERSION = '314.0.8';
/** Where that version looks for its library, and for packages. */
export const STANDARD_LIBRARY = '/lib/python314.zip';
export const SITE_PACKAGES = '/lib/python3.14/site-packages';

const INSTALL = `Run \`npm install --save-exact pyodide@${PYODIDE_VERSION}\`.`;

/** The folder of the pyodide package. Throws an error that says what to install. */
export function findPyodide(): string {
  let manifest: string;
  try {
    manifest = createRequire(import.meta.url).resolve('pyodide/package.json');
  } catch (cause) {
    throw new Error(`Python cells need the package pyodide, which is not installed. ${INSTALL}`, { cause });
  }
  const { version } = JSON.parse(readFileSync(manifest, 'utf8')) as { version: string };
  if (version !== PYODIDE_VERSION)
    throw new Error(`Python cells need pyodide ${PYODIDE_VERSION}, but ${version} is installed. ${INSTALL}`);
  return dirname(manifest);
}
