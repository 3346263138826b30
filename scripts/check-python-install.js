// Checks the Python package as its users get it: installed outside the checkout, from the folder and from a git URL.
//
//   npm run build && node scripts/check-python-install.js
//
// The git URL gives the last commit. pip needs PyPI for the package's build back end.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { examplesIn } from './doc-examples.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const EXAMPLE = examplesIn('docs/python-hosts.md', 'python')[0];
const TYPED = 'import importlib.resources as r; assert r.files("sptc").joinpath("py.typed").is_file()';

const project = mkdtempSync(join(tmpdir(), 'sptc-python-'));
const python = join(project, 'venv/bin/python');
const env = {
  ...process.env,
  SPTC_SERVER: '',
  PYTHONPATH: '',
  SPTC_COMMAND: JSON.stringify([process.execPath, join(ROOT, 'dist/src/cli/main.js'), 'serve']),
};

/** Runs a program, insists on its exit code, and returns what it printed. */
function run([program, ...args], code = 0) {
  const { status, error, stdout, stderr } = spawnSync(program, args, { cwd: project, env, encoding: 'utf8' });
  assert.equal(status, code, `${program} ${args.join(' ')} ended with ${error ?? status}\n${stdout}${stderr}`);
  return stdout + stderr;
}

const install = (source) => run([python, '-m', 'pip', 'install', '--quiet', '--force-reinstall', source]);
const checkExample = () => assert.match(run([python, '-c', EXAMPLE]), /^ALPHA\nBETA\nGAMMA\n\d calls claimed\n$/);

try {
  run(['python3', '-m', 'venv', 'venv']);
  install(join(ROOT, 'clients/python'));
  checkExample();
  run([python, '-c', TYPED]);
  run([python, '-B', join(ROOT, 'test/serve/test_client.py')]);
  console.log("Installed from the folder: it finds the checkout's server, and runs the one-file client's programs.");

  install(`git+${pathToFileURL(ROOT)}#subdirectory=clients/python`);
  assert.match(run([python, '-c', EXAMPLE], 1), /\n\S*SptcError: .*not found: run `npm install git\+file:.*\n$/);
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules/sptc'), 'junction');
  checkExample();
  console.log("Installed from a git URL: it says how to get the server, and then finds the project's.");
} finally {
  rmSync(project, { recursive: true, force: true });
}
