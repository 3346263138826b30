import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fromRoot, scratchFolder } from './embedding.js';

/** In a copy of the package that has no optional peer, prints `1 + 1` from JavaScript, and then why `language` fails. */
export function startWithoutPeers(language) {
  const manifest = readFileSync(fromRoot('package.json'), 'utf8');
  const { dependencies, peerDependencies } = JSON.parse(manifest);
  const folder = scratchFolder({ 'package.json': manifest });
  cpSync(fromRoot('dist'), join(folder, 'dist'), { recursive: true });
  for (const name of Object.keys(dependencies)) {
    mkdirSync(join(folder, 'node_modules', name, '..'), { recursive: true });
    symlinkSync(fromRoot(`node_modules/${name}`), join(folder, 'node_modules', name), 'junction');
  }
  const script = `import { createRepl } from 'sptc';
    console.log((await (await createRepl()).run('1 + 1')).value);
    await createRepl({ language: '${language}' }).catch((error) => console.log(error.message));`;
  const options = { cwd: folder, encoding: 'utf8', env: { ...process.env, NODE_PATH: '' } } as const;
  return {
    stdout: spawnSync(process.execPath, ['--input-type=module', '-e', script], options).stdout,
    peerDependencies,
  };
}
