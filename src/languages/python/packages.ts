// The host's packages are read once, when a REPL is made, so that the real REPL, its shadow and any isolate that replaces
// them all import the same code. The sandbox gets copies, and never the paths.
import { readFile, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { loadUnbundled } from '../../common/manifest.js';

type File = [path: string, bytes: Uint8Array];

const MAX_BYTES = 128 * 2 ** 20;

/** A folder with an `__init__.py` is a package. Any other holds packages, as one made by `pip install --target` does. */
async function listFolder(folder: string): Promise<[path: string, source: string][]> {
  const { glob } = loadUnbundled<typeof import('tinyglobby')>('tinyglobby');
  const paths = await glob('**', { cwd: folder, ignore: ['**/__pycache__', '**/*.{so,pyd,dylib,pyc}'] });
  if (!paths.some((path) => path.endsWith('.py'))) throw new Error('It has no Python files.');
  const prefix = paths.includes('__init__.py') ? `${basename(folder)}/` : '';
  return paths.sort().map((path) => [prefix + path, join(folder, path)]);
}

async function list(path: string): Promise<[path: string, source: string][]> {
  if ((await stat(path)).isDirectory()) return listFolder(path);
  if (path.endsWith('.py') || path.endsWith('-none-any.whl')) return [[basename(path), path]];
  throw new Error(
    path.endsWith('.whl')
      ? 'Only a wheel of pure Python, whose name ends in -none-any.whl, can be imported.'
      : 'It must be a folder, a wheel or a .py file.',
  );
}

export async function readPackages(paths: readonly string[]): Promise<File[]> {
  const files: File[] = [];
  let total = 0;
  for (const path of paths) {
    try {
      for (const [name, source] of await list(resolve(path))) {
        const stats = await stat(source);
        if (!stats.isFile()) throw new Error(`${source} is not a regular file.`);
        total += stats.size;
        if (total > MAX_BYTES) throw new Error(`The packages come to more than ${MAX_BYTES / 2 ** 20} MB.`);
        files.push([name, await readFile(source)]);
      }
    } catch (cause) {
      throw new TypeError(`The package ${path} cannot be used: ${(cause as Error).message}`, { cause });
    }
  }
  return files;
}
