import { execFile } from 'node:child_process';
import { expect } from 'vitest';
import { CLI, fromRoot } from '../support/embedding.js';

/** Runs Python against the package's source and the built server. It does not block, so servers here can answer. */
export function runPython(args, { python = 'python3', env = {} } = {}) {
  const options = {
    cwd: fromRoot('test/serve/python'),
    env: { ...process.env, PYTHONPATH: fromRoot('clients/python/src'), SPTC_SERVER: CLI, ...env },
  };
  return new Promise((resolve) => {
    execFile(python, ['-B', ...args], options, (error, stdout, stderr) => resolve({ failed: !!error, stdout, stderr }));
  });
}

/** A module's tests must pass, and unless it is `noisy`, neither they nor the server may print anything. */
export async function expectToPass(args, { noisy = false, ...options } = {}) {
  const { failed, stderr } = await runPython(args, options);
  expect(stderr).toMatch(/\nRan [1-9]\d* tests? in .*\n\nOK.*\n/);
  if (!noisy) expect(stderr).toMatch(/^[.s]+\n-+\nRan .*\n\nOK.*\n$/);
  expect(failed).toBe(false);
}
