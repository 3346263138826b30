// The installed package. A bundler may have moved this code anywhere, but the sandbox's files stay where they were.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** It is written here as well as in package.json, so that a bundle knows which version it was made from. */
export const version = '0.1.0';

interface Installed {
  folder: string;
  description: string;
}

let installed: Installed | undefined;

export function findPackage(): Installed {
  if (installed) return installed;
  // A CommonJS bundle has no `import.meta`.
  const here = import.meta.url ?? __filename;
  const load = createRequire(here);
  let path: string;
  try {
    path = load.resolve('sptc/package.json');
  } catch (cause) {
    throw new Error(
      `The package sptc cannot be found from ${here}. A bundle does not hold the sandbox, which runs in processes of ` +
        'its own. Install sptc in a node_modules folder beside the bundle, or above it.',
      { cause },
    );
  }
  const manifest = load(path) as Record<'description' | 'version', string>;
  if (manifest.version !== version) {
    throw new Error(
      `${here} was bundled with sptc ${version}, but ${dirname(path)} holds sptc ${manifest.version}. ` +
        `Bundle it again, or install sptc ${version}.`,
    );
  }
  return (installed = { folder: dirname(path), description: manifest.description });
}

/** The path of a file that the build made, also when this code runs from source or from a bundle. */
export function builtFile(path: string): string {
  return join(findPackage().folder, 'dist', path);
}

/** Loads a dependency from where it is installed. This is for one that is seldom needed, or would break a bundle. */
export function loadUnbundled<Module>(name: string): Module {
  const load = createRequire(join(findPackage().folder, 'package.json'));
  try {
    load.resolve(name);
  } catch (cause) {
    throw new Error(
      `This needs the package ${name}, which is not installed beside sptc. Run \`npm install ${name}\`.`,
      { cause },
    );
  }
  return load(name) as Module;
}
