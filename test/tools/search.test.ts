// The expected results of ripgrep's globs and patterns are those that ripgrep gives.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lineTest } from '../../src/tools/line-pattern.js';
import { select } from '../../src/tools/selection.js';
import { walk } from '../../src/tools/walk.js';
import { workspace } from './support.js';

const filled = (paths) => Object.fromEntries(paths.map((path) => [path, 'text\n']));

/** What a search would select, without its thread. */
function selected(root, glob, { path = '.', anywhere = true, gitignore = false } = {}) {
  const start = join(root, path);
  const found = [...walk({ root, start, gitignore }, select(glob, root, start, anywhere))];
  return found.map(({ path }) => relative(root, path)).sort();
}

describe('globs', () => {
  test("ripgrep's, and a shell's", () => {
    const all = ['a.ts', 'dist/a.js', 'f1', 'fx', 'src/a.ts', 'src/dist/b.js'];
    const { root } = workspace(filled([...all, 'node_modules/x/a.js']));
    const without = (...paths) => all.filter((path) => !paths.includes(path));
    const cases = {
      '*.ts': ['a.ts', 'src/a.ts'],
      '*.{ts}': ['a.ts', 'src/a.ts'],
      '/a.ts': ['a.ts'],
      './*.ts': ['a.ts'],
      '{src/*.ts,f{1,2}}': ['f1', 'src/a.ts'],
      'f[!0-9]': ['fx'],
      'f{0..3}': ['f1'],
      'a.@(ts|js)': ['a.ts', 'dist/a.js', 'src/a.ts'],
      'src/': ['src/a.ts', 'src/dist/b.js'],
      src: ['src/a.ts', 'src/dist/b.js'],
      '!dist/**': without('dist/a.js'),
      '!/dist': without('dist/a.js'),
      '!dist': without('dist/a.js', 'src/dist/b.js'),
      '!dist/': without('dist/a.js', 'src/dist/b.js'),
      '!*.{ts,js}': ['f1', 'fx'],
      'node_modules/**/*.js': ['node_modules/x/a.js'],
      [`${root}/src/*.ts`]: ['src/a.ts'],
    };
    for (const [glob, paths] of Object.entries(cases)) expect(selected(root, glob), glob).toEqual(paths);
    for (const glob of ['*.ts', 'src/*.ts', '!src/dist/**', '!dist']) {
      expect(selected(root, glob, { path: 'src' }), glob).toEqual(['src/a.ts']);
    }
  });

  test('a path as it is on disk finds that file', () => {
    const paths = [
      'app/(shop)/[...slug]/a',
      'app/[[id]]/b',
      '{{name}}/c',
      '!d',
      'e(1)+.png',
      'f|g',
      'h\\i',
      '.git/HEAD',
    ];
    const { root } = workspace(filled([...paths, 'cafe\u0301']));
    for (const path of paths) expect(selected(root, path, { anywhere: false })).toEqual([path]);
    expect(selected(root, 'app/(shop)/[...slug]/*')).toEqual([paths[0]]);
    expect(selected(root, '*(1)+.png')).toEqual(['e(1)+.png']);
    expect(selected(root, 'caf\u00e9')).toHaveLength(1);
  });
});

test("ripgrep's patterns mean what they do there, and JavaScript's still work", () => {
  const lines = ['foo', 'Foo bar', 'café', 'мир', '😀', 'a]1', 'f() {', '<a-b>'];
  const cases = [
    [String.raw`(?i)\Afoo\z`, 'foo'],
    ['(?P<letter>o) b', 'Foo bar'],
    ['[[:upper:][:digit:]]', 'Foo bar', 'a]1'],
    [String.raw`\p{Cyrillic}\pL`, 'мир'],
    [String.raw`\x{1F600}`, '😀'],
    ['^.$', '😀'],
    [String.raw`\b(café|мир)\b`, 'café', 'мир'],
    [String.raw`^\w+$`, 'foo', 'café', 'мир'],
    [String.raw`\<bar\>`, 'Foo bar'],
    ['[]x]', 'a]1'],
    [String.raw`\(\) {`, 'f() {'],
    [String.raw`\<a\-[\w-.]{1,2}\>`, '<a-b>'],
    [String.raw`(?<=f)(o)\1`, 'foo'],
  ];
  for (const [pattern, ...found] of cases) expect(lines.filter(lineTest(pattern, false)), pattern).toEqual(found);
  for (const pattern of ['[a-z&&[^f]]', '[[a-c][0-9]]', 'string[]', String.raw`C:\Users`, '(?x) a', '[[:^word:]]']) {
    expect(() => lineTest(pattern, false), pattern).toThrow('Invalid regular expression');
  }
});

test('a search that cannot find what was meant says why', async () => {
  const files = { 'src/a.ts': 'one\ntwo\n', 'image.png': 'one\0', wide: Buffer.from('\uFEFFthree\r\n', 'utf16le') };
  const { root, call } = workspace(files, { limits: { matches: 1 } });
  symlinkSync('src', join(root, 'alias'));
  const cases = [
    ['glob', { pattern: '*.ts' }, 'but src/a.ts does. Write **/*.ts for any depth, or ./*.ts'],
    ['glob', { pattern: 'alias/a.ts' }, 'alias is a symbolic link'],
    ['grep', { pattern: String.raw`one\ntwo` }, 'one at a time'],
    ['grep', { pattern: 'one', path: 'image.png' }, 'image.png is not text'],
    ['grep', { pattern: 'o' }, 'More than 1 lines match (limits.matches)'],
  ];
  for (const [name, input, message] of cases) await expect(call(name, input)).rejects.toThrow(message);
  expect(await call('glob', { pattern: './*.ts' })).toEqual([]);
  expect(await call('grep', { pattern: '^three$', glob: '!src' })).toEqual([{ path: 'wide', line: 1, text: 'three' }]);
});

test('a search ends at its limit of time', async () => {
  const { call } = workspace({ a: `${'a'.repeat(100)}!` }, { limits: { searchMs: 20 } });
  await expect(call('grep', { pattern: '^(a+)+$' })).rejects.toThrow('more than 20 ms (limits.searchMs)');
});

describe('gitignore', () => {
  const files = {
    ...filled([
      'a.log',
      'A.LOG',
      'keep.log',
      'build/a',
      'top',
      'sub/top',
      'sub/b.log',
      'sub/build/c',
      'sub/build/d.log',
    ]),
    '.gitignore': '# Output\r\n*.log\r\n!keep.log\r\nbuild/\r\n/top\r\n.gitignore\r\n',
    'sub/.gitignore': '!b.log\n!build/\n',
  };
  const kept = ['A.LOG', 'keep.log', 'sub/b.log', 'sub/build/c', 'sub/top'];

  test('is honoured on request, at every level', async () => {
    expect(await workspace(files).call('glob', { pattern: '**' })).toHaveLength(Object.keys(files).length);
    const { root, call } = workspace(files, { gitignore: true });
    expect((await call('grep', { pattern: '.' })).map(({ path }) => path)).toEqual(kept);
    expect(selected(root, '**', { path: 'sub/build', gitignore: true })).toEqual(['sub/build/c']);
  });

  test('hides nothing that is asked for by name', () => {
    const { root } = workspace(files);
    expect(selected(root, '{a.log,build/*}', { gitignore: true })).toEqual(['a.log', 'build/a']);
    expect(selected(root, '*', { path: 'build', gitignore: true })).toEqual(['build/a']);
  });

  test("is part of a search's stamp, as is a skipped folder that the glob names", async () => {
    const { root, tools } = workspace({ ...files, 'sub/node_modules/a': '' }, { gitignore: true });
    const stamp = () => tools.glob.stamp({ pattern: '**/node_modules/*', path: 'sub' });
    for (const path of ['.gitignore', 'sub/.gitignore', 'sub/node_modules/b']) {
      const before = await stamp();
      writeFileSync(join(root, path), 'other');
      expect(await stamp(), path).not.toBe(before);
    }
  });
});
