import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { codingTools } from '../../src/tools/index.js';
import { fromRoot } from '../support/embedding.js';
import { workspace } from './support.js';

const IS_ROOT = process.getuid() === 0;

/** Makes the calls in another process, after the shell's `setUp` and the script's `prepare`, and gives their error codes. */
function codesElsewhere(root, calls, { setUp = ':', prepare = '' }) {
  const script = `
    import { codingTools } from ${JSON.stringify(fromRoot('dist/src/tools/index.js'))};
    const tools = codingTools({ root: ${JSON.stringify(root)} });
    ${prepare}
    for (const [name, input] of ${JSON.stringify(calls)}) {
      console.log(await tools[name].execute(input, new AbortController()).then(() => 'done', ({ code }) => code));
    }`;
  const args = ['-c', `${setUp}; exec "$@"`, 'sh', process.execPath, '--input-type=module', '-e', script];
  return execFileSync('sh', args, { encoding: 'utf8' }).trim().split('\n');
}

test('a change that runs out of room leaves everything as it was', () => {
  const files = { long: `A${'line\n'.repeat(20_000)}`, linked: `A${'line\n'.repeat(20_000)}`, short: 'A' };
  const { root, saved } = workspace(files);
  for (const name of ['linked', 'short']) linkSync(join(root, name), join(root, `${name}-twin`));
  const content = 'x'.repeat(20_000);
  const calls = [
    ...Object.keys(files).map((path) => ['edit', { path, oldText: 'A', newText: path === 'short' ? content : 'BB' }]),
    ['write', { path: 'long', content }],
    ['write', { path: 'new/deep/file', content }],
  ];
  expect(codesElsewhere(root, calls, { setUp: 'ulimit -f 16' })).toEqual(calls.map(() => 'EFBIG'));
  for (const [name, text] of Object.entries(files)) expect(saved(name) === text, name).toBe(true);
  expect(readdirSync(root).sort()).toEqual(['linked', 'linked-twin', 'long', 'short', 'short-twin']);
});

test("a file's permissions decide, and not its folder's", () => {
  const { root, saved } = workspace({ 'read-only': 'old', 'closed/open': 'old', shared: 'old', 'secret/a': '' });
  const modes = { '.': 0o777, 'read-only': 0o444, 'closed/open': 0o666, closed: 0o555, shared: 0o666, secret: 0 };
  for (const [name, mode] of Object.entries(modes)) chmodSync(join(root, name), mode);
  const calls = ['read-only', 'closed/open', 'shared', 'secret/a'].map((path) => ['write', { path, content: 'new' }]);
  const codes = codesElsewhere(root, calls, { prepare: IS_ROOT ? 'process.setuid(65534);' : '' });
  for (const name of ['closed', 'secret']) chmodSync(join(root, name), 0o755);
  expect(codes).toEqual(['EACCES', 'done', 'done', 'EACCES']);
  expect(['read-only', 'closed/open', 'shared'].map(saved)).toEqual(['old', 'new', 'new']);
  expect(statSync(join(root, 'shared')).uid).toBe(process.getuid());
});

test('a change keeps the mode, the owner and the links', async () => {
  const longName = 'n'.repeat(255);
  const { root, call, saved } = workspace({ script: 'old', hard: 'old text', [longName]: 'old' });
  if (IS_ROOT) chownSync(join(root, 'script'), 1234, 1234);
  chmodSync(join(root, 'script'), 0o750);
  const { mode, uid, gid } = statSync(join(root, 'script'));
  symlinkSync('script', join(root, 'soft'));
  linkSync(join(root, 'hard'), join(root, 'twin'));
  for (const path of ['soft', 'hard', longName]) await call('write', { path, content: 'new' });
  expect(['script', 'twin', longName].map(saved)).toEqual(['new', 'new', 'new']);
  expect(statSync(join(root, 'script'))).toMatchObject({ mode, uid, gid });
  expect(lstatSync(join(root, 'soft')).isSymbolicLink()).toBe(true);
});

test.each(['alone', 'linked'])('no read or list sees half of a change to a file that is %s', async (path) => {
  const texts = ['a'.repeat(1_200_000), 'b'.repeat(600_000)];
  const { root, call } = workspace({ alone: texts[0], linked: texts[0] });
  linkSync(join(root, 'linked'), join(root, 'twin'));
  let writing = true;
  const watch = async () => {
    do {
      expect(texts.includes(await call('read', { path }))).toBe(true);
      expect(await call('list', {})).toHaveLength(3);
    } while (writing);
  };
  const write = async () => {
    for (let turn = 1; turn <= 12; turn++) await call('write', { path, content: texts[turn % 2] });
  };
  await Promise.all([watch(), watch(), write().finally(() => (writing = false))]);
});

test('edits of one file by tools that were made apart all take effect', async () => {
  const { root, saved } = workspace({ a: 'abc' });
  const edit = (oldText) =>
    codingTools({ root }).edit.execute({ path: 'a', oldText, newText: oldText.toUpperCase() }, new AbortController());
  await Promise.all([...'abc'].map(edit));
  expect(saved('a')).toBe('ABC');
});

test('an aborted change is not made', async () => {
  const { root, call, saved } = workspace({ a: 'old' });
  await expect(call('write', { path: 'a', content: 'new' }, { signal: AbortSignal.abort() })).rejects.toThrow('abort');
  expect([saved('a'), readdirSync(root)]).toEqual(['old', ['a']]);
});

test("errors have Node's codes, and name the path as it was given", async () => {
  const files = { a: 'xx', 'dir/b': '', latin: Buffer.from([0xe9]), big: 'x'.repeat(11) };
  const { call } = workspace(files, { limits: { fileBytes: 10 }, shell: true });
  const cases = [
    ['read', { path: 'none' }, 'ENOENT'],
    ['edit', { path: 'none', oldText: 'a', newText: 'b' }, 'ENOENT'],
    ['list', { path: 'none' }, 'ENOENT'],
    ['grep', { path: 'none', pattern: 'a' }, 'ENOENT'],
    ['shell', { cwd: 'none', command: 'true' }, 'ENOENT'],
    ['read', { path: 'dir' }, 'EISDIR'],
    ['write', { path: 'dir', content: '' }, 'EISDIR'],
    ['list', { path: 'a' }, 'ENOTDIR'],
    ['read', { path: 'a/b' }, 'ENOTDIR'],
    ['write', { path: 'a/b', content: '' }, 'ENOTDIR'],
    ['read', { path: '../a' }, 'EACCES'],
    ['read', { path: 'n'.repeat(300) }, 'ENAMETOOLONG'],
    ['read', { path: 'latin' }, 'EILSEQ'],
    ['read', { path: 'big' }, 'EFBIG'],
    ['grep', { path: 'big', pattern: 'x' }, 'EFBIG'],
    ['edit', { path: 'a', oldText: 'x', newText: 'longer', all: true }, 'EFBIG'],
  ];
  for (const [name, input, code] of cases) {
    const error = await call(name, input).catch((error) => error);
    expect([name, error.code, error.message.split(/[ :]/)[0]]).toEqual([name, code, input.path ?? input.cwd]);
  }
});

test('read takes a range of lines', async () => {
  const { call } = workspace({ a: 'one\r\ntwo\r\n\r\nfour', b: 'one\n', empty: '' });
  const read = (startLine, endLine, path = 'a') => call('read', { path, startLine, endLine });
  expect(await Promise.all([read(2, 3), read(4), read(undefined, 1), read(3, 99), read(1, 5, 'empty')])).toEqual([
    'two\n\n',
    'four',
    'one\n',
    '\nfour',
    '',
  ]);
  await expect(read(5)).rejects.toThrow('a has 4 lines, and startLine is 5');
  await expect(read(2, 2, 'b')).rejects.toThrow('b has 1 line,');
  await expect(read(3, 2)).rejects.toThrow('endLine 2 is before startLine 3');
});
