import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readText } from '../../src/cli/read-text.js';
import { readPackages } from '../../src/languages/python/packages.js';
import { CLI, scratchFolder } from '../support/embedding.js';

test.each([
  ['run /dev/stdin', 'longer than a cell may be'],
  ['run /dev/null --var text=@/dev/stdin', 'longer than a variable may be'],
  ['trace /dev/stdin -o /dev/null', /larger than|not an sptc trace/],
])('sptc %s refuses a pipe that never ends', (command, message) => {
  const args = ['-c', `cat /dev/zero | "$0" "$1" ${command}`, process.execPath, CLI];
  const { status, stderr } = spawnSync('sh', args, { encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(message) });
});

test('a package that is a device is refused', async () => {
  const path = join(scratchFolder(), 'endless.py');
  symlinkSync('/dev/zero', path);
  await expect(readPackages([path])).rejects.toThrow('not a regular file');
});

test('the limit counts characters, wherever the pieces of the file end', () => {
  // Five bytes a line put an end of a piece at each place in a line.
  const lines = 1_100_000;
  const path = join(scratchFolder({ text: `\uFEFF${'éa\r\n'.repeat(lines)}\r` }), 'text');
  expect(readText(path, 3 * lines + 1) === `${'éa\n'.repeat(lines)}\r`).toBe(true);
  expect(() => readText(path, 3 * lines)).toThrow('longer than');
});
