import { execFileSync } from 'node:child_process';
import { existsSync, linkSync, mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRepl } from '../../src/index.js';
import { codingTools } from '../../src/tools/index.js';
import { eventsOf, scratchFolder, until } from '../support/embedding.js';

/** The root has a neighbour, whose name starts with the root's. */
async function setUp(files = {}, options = {}) {
  const inRoot = Object.entries(files).map(([name, text]) => [`root/${name}`, text]);
  const parent = scratchFolder({ 'root-other/private.txt': 'private', ...Object.fromEntries(inRoot) });
  const root = join(parent, 'root');
  mkdirSync(root, { recursive: true });
  const tools = codingTools({ root, ...options });
  const repl = await createRepl({ tools });
  onTestFinished(() => repl.dispose());
  const call = (name, input) => repl.call(name, input).run();
  const saved = (name) => readFileSync(join(root, name), 'utf8');
  return { root, other: join(parent, 'root-other'), tools, repl, call, saved };
}

test('declares effects, and adds the shell only on request', () => {
  const root = scratchFolder();
  const effects = Object.entries(codingTools({ root, shell: true })).map(([name, { effect }]) => `${name} ${effect}`);
  expect(effects.sort()).toEqual([
    'edit write',
    'glob read',
    'grep read',
    'list read',
    'read read',
    'shell write',
    'write write',
  ]);
  expect(codingTools({ root })).not.toHaveProperty('shell');
  expect(() => codingTools({ root: join(root, 'missing') })).toThrow('root must be an existing folder');
  expect(() => codingTools({ root, shell: 'false' })).toThrow('shell must be a boolean');
  expect(() => codingTools({ root, readOnly: true })).toThrow("no option 'readOnly'");
  expect(() => codingTools({ root, limits: { matches: 0 } })).toThrow('limits.matches must be a whole number');
  expect(() => codingTools(root)).toThrow('codingTools must be an object');
});

test('a cell writes, edits, lists, searches and reads', async () => {
  const { repl } = await setUp({ 'node_modules/x/x.ts': 'let x', '.git/y.ts': 'let y', 'image.ts': 'let\0' });
  const { value, error } = await repl.run(`
    await write({ path: 'src/deep/a.ts', content: 'one\\nLET two\\n' });
    await write({ path: 'b.md', content: 'let it be' });
    [await edit({ path: 'src/deep/a.ts', oldText: 'two', newText: '$& three' }), await list({ path: 'src' }),
     await glob({ pattern: '**/*.ts' }), await grep({ pattern: '^let', glob: '*.ts', ignoreCase: true }),
     await grep({ pattern: 'be', path: 'b.md' }), await glob({ pattern: '*/*', path: 'node_modules' }),
     (await list()).length, await read({ path: 'src/deep/a.ts' })]`);
  expect(error).toBeUndefined();
  expect(value).toEqual([
    { replaced: 1 },
    [{ name: 'deep', type: 'directory' }],
    ['image.ts', 'src/deep/a.ts'],
    [{ path: 'src/deep/a.ts', line: 2, text: 'LET $& three' }],
    [{ path: 'b.md', line: 1, text: 'let it be' }],
    ['node_modules/x/x.ts'],
    5,
    'one\nLET $& three\n',
  ]);
});

test('a file with a byte-order mark and CRLF reads as a clean one, and keeps both', async () => {
  const { call, saved } = await setUp({ 'a.txt': '\uFEFFone\r\ntwo\r\n', 'mixed.txt': 'a\r\nb\nc\r\nd\n' });
  expect(await call('read', { path: 'a.txt' })).toBe('one\ntwo\n');
  expect(await call('grep', { pattern: '^one$' })).toEqual([{ path: 'a.txt', line: 1, text: 'one' }]);
  await call('edit', { path: 'a.txt', oldText: 'one\ntwo', newText: '1\n2' });
  expect(saved('a.txt')).toBe('\uFEFF1\r\n2\r\n');
  await call('write', { path: 'a.txt', content: 'x\ny\n' });
  expect(saved('a.txt')).toBe('\uFEFFx\r\ny\r\n');
  await call('edit', { path: 'mixed.txt', oldText: 'c\nd', newText: 'e' });
  expect(saved('mixed.txt')).toBe('a\r\nb\ne\n');
});

test('edits of one file that are started together all take effect', async () => {
  const { repl, saved } = await setUp({ 'a.txt': 'a b c a' });
  await repl.run(
    `await Promise.all([...'abc'].map((c) => edit({ path: 'a.txt', oldText: c, newText: c.toUpperCase(), all: true })))`,
  );
  expect(saved('a.txt')).toBe('A B C A');
});

test('bad input gets an error that names the cause', async () => {
  const { call, root, saved } = await setUp({ 'a.txt': 'x x', 'latin.txt': Buffer.from([0xe9]), 'big.txt': '' });
  truncateSync(join(root, 'big.txt'), 33_000_000);
  execFileSync('mkfifo', [join(root, 'pipe')]);
  const cases = [
    ['read', { path: 'none.txt' }, 'none.txt does not exist'],
    ['read', { path: '.' }, 'is a folder'],
    ['read', { path: 'pipe' }, 'not a regular file'],
    ['read', { path: 'latin.txt' }, 'not UTF-8'],
    ['read', { path: 'big.txt' }, 'limit of 32000000 bytes'],
    ['read', { file: 'a.txt' }, 'path'],
    ['list', { path: 'none' }, 'none does not exist'],
    ['list', { path: 'a.txt' }, 'a.txt is not a folder'],
    ['glob', { pattern: '*.md', path: 'a.txt' }, 'a.txt is not a folder'],
    ['write', { path: 'new/', content: '' }, 'new/ names a folder'],
    ['edit', { path: 'a.txt', oldText: 'x', newText: 'y' }, 'occurs 2 times'],
    ['edit', { path: 'a.txt', oldText: 'z', newText: 'y' }, 'does not occur'],
    ['grep', { pattern: '(' }, 'Invalid regular expression'],
    ['glob', { pattern: '*', path: 'none' }, 'none does not exist'],
  ];
  for (const [name, input, message] of cases) await expect(call(name, input)).rejects.toThrow(message);
  expect(saved('a.txt')).toBe('x x');
});

// Other systems refuse such a name.
test.runIf(process.platform === 'linux')('a file that cannot be opened does not fail a search', async () => {
  const { call, root } = await setUp({ 'a.txt': 'hello' });
  writeFileSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.from('café', 'latin1')]), 'other');
  expect(await call('grep', { pattern: 'hello' })).toEqual([{ path: 'a.txt', line: 1, text: 'hello' }]);
});

test('a search that backtracks for ever leaves the host free, and can be aborted', async () => {
  const { tools } = await setUp({ 'a.txt': `${'a'.repeat(100)}!` });
  const searching = tools.grep.execute({ pattern: '^(a+)+$' }, { signal: AbortSignal.timeout(500) });
  await expect(searching).rejects.toMatchObject({ name: 'AbortError' });
});

describe('the root', () => {
  test('no path or link leads out of it', async () => {
    const { call, root, other } = await setUp();
    symlinkSync(other, join(root, 'folder'));
    symlinkSync(join(other, 'private.txt'), join(root, 'file'));
    symlinkSync(join(other, 'new.txt'), join(root, 'broken'));
    symlinkSync('loop', join(root, 'loop'));
    const paths = ['..', '../root-other/private.txt', join(other, 'private.txt'), 'none/../../root-other', 'file'];
    for (const path of [...paths, 'folder', 'folder/private.txt', 'folder/new/new.txt', 'broken', 'broken/x', 'loop']) {
      const inputs = {
        read: {},
        list: {},
        glob: { pattern: '*' },
        grep: { pattern: '.' },
        write: { content: '' },
        edit: { oldText: 'private', newText: '' },
      };
      for (const [name, input] of Object.entries(inputs)) {
        await expect(call(name, { ...input, path })).rejects.toThrow(/outside the root|broken symbolic link/);
      }
    }
    expect(readFileSync(join(other, 'private.txt'), 'utf8')).toBe('private');
    expect(['new', 'new.txt'].filter((name) => existsSync(join(other, name)))).toEqual([]);

    for (const pattern of ['../**', `${other}/*`]) await expect(call('glob', { pattern })).rejects.toThrow('relative');
    for (const pattern of ['folder/*', 'folder/private.txt']) {
      await expect(call('grep', { pattern: '.', glob: pattern })).rejects.toThrow('folder is a symbolic link');
    }
    for (const pattern of ['**', '*/private.txt', '{..,x}/*/*', '\\.\\./*/*']) {
      expect(await call('glob', { pattern })).toEqual([]);
      expect(await call('grep', { pattern: '.', glob: pattern })).toEqual([]);
    }
  });

  test('every name of a file is one resource', async () => {
    const { tools, root, call } = await setUp({ 'src/a.txt': 'a', 'hard.txt': '', '..dots': 'dots' });
    symlinkSync('src', join(root, 'alias'));
    linkSync(join(root, 'hard.txt'), join(root, 'twin.txt'));
    for (const path of ['src/a.txt', './src//a.txt', 'x/../src/a.txt', 'alias/a.txt', join(root, 'src/a.txt')]) {
      expect(tools.write.resources({ path })).toEqual([`${root}/src/a.txt/`]);
      expect(await call('read', { path })).toBe('a');
    }
    expect(tools.write.resources({ path: 'twin.txt' })).toEqual([`${root}/`]);
    expect(await call('read', { path: '..dots' })).toBe('dots');
  });
});

test('a write drops the early reads that it could change, and no others', async () => {
  const { repl, call, root } = await setUp({ 'src/a.txt': 'old', 'b.txt': 'b' });
  symlinkSync('src', join(root, 'alias'));
  const events = eventsOf(repl);
  const cell = repl.cell();
  cell.write(
    `[await read({ path: 'src/a.txt' }), (await grep({ pattern: 'new' })).length, await read({ path: 'b.txt' })];\n`,
  );
  await until(() => events('settled').length === 3);
  await call('write', { path: 'alias/a.txt', content: 'new' });
  expect((await cell.run()).value).toEqual(['new', 1, 'b']);
  expect(events('wasted').map(({ args }) => args[0])).not.toContainEqual({ path: 'b.txt' });
});

describe('an early read is not claimed after the disk has changed', () => {
  test.each([
    ['read', { path: 'dir/a' }, 'dir/a'],
    ['list', { path: 'dir' }, 'dir/new'],
    ['glob', { pattern: '**' }, 'dir/new'],
    ['grep', { pattern: '.' }, 'dir/a'],
  ])('%s', async (name, input, path) => {
    const { root, repl } = await setUp({ 'dir/a': 'old' });
    const events = eventsOf(repl);
    const early = async () => {
      const before = events('settled').length;
      const call = repl.call(name, input);
      await until(() => events('settled').length > before);
      return call;
    };
    const old = await (await early()).run();
    expect(events('claimed')).toHaveLength(1);
    const call = await early();
    writeFileSync(join(root, path), 'new');
    expect(await call.run()).not.toEqual(old);
    expect(events('ran')).toMatchObject([{ reason: 'stale', cause: { kind: 'stamp' } }]);
  });
});

test("tools on overlapping roots hear of each other's writes, and others do not", async () => {
  const { root, other, repl } = await setUp({ 'dir/a': 'old' });
  const events = eventsOf(repl);
  repl.call('read', { path: 'dir/a' });
  await until(() => events('settled').length === 1);
  for (const [folder, wasted] of [
    [other, 0],
    [join(root, 'dir'), 1],
  ]) {
    await using neighbour = await createRepl({ tools: codingTools({ root: folder, shell: true }) });
    await neighbour.call('shell', { command: 'true' }).run();
    expect(events('wasted')).toHaveLength(wasted);
  }
});
