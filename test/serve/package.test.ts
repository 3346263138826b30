// The Python package for hosts. Its own tests are in python/.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { examplesIn } from '../../scripts/doc-examples.js';
import { version } from '../../src/common/manifest.js';
import { CLI, fromRoot } from '../support/embedding.js';
import { expectToPass, runPython } from './python.js';

const modules = readdirSync(fromRoot('test/serve/python')).filter((name) => /^test_.*\.py$/.test(name));

test.each(modules)('%s', { timeout: 180_000 }, (name) => expectToPass(['-W', 'error', '-m', 'unittest', name]));

test("it passes the one-file client's tests", () => {
  const env = { SPTC_COMMAND: JSON.stringify([process.execPath, CLI, 'serve']) };
  return expectToPass(['-W', 'error', fromRoot('test/serve/test_client.py')], { env });
});

test("its version is the server's", () => {
  expect(readFileSync(fromRoot('clients/python/pyproject.toml'), 'utf8')).toContain(`\nversion = "${version}"\n`);
});

test("the manual's examples", async () => {
  const [streamed, asyncio] = examplesIn('docs/python-hosts.md', 'python');
  const stdout = expect.stringMatching(/^ALPHA\nBETA\nGAMMA\n\d calls claimed\n$/);
  expect(await runPython(['-W', 'error', '-c', streamed])).toEqual({ failed: false, stdout, stderr: '' });
  expect(await runPython(['-W', 'error', '-c', asyncio])).toEqual({ failed: false, stdout: '[0, 2, 4]\n', stderr: '' });
});
