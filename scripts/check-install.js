// Checks the package as its users get it: installed outside the checkout, first with none of the optional peers, and
// then with them, under Node and Bun, and bundled.
//
//   node scripts/check-install.js [npm] [git] [pnpm] [bun]
//
// It installs the last commit in each of those ways, so it needs the npm registry. On Node 20 npm also compiles
// isolated-vm, which takes minutes, and pnpm and Bun need settings, so they are left out unless they are named.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { examplesIn } from './doc-examples.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const NPM = ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline'];
/** pnpm 11 does not run on Node 20. */
const PROGRAMS = ['bun@1', 'pnpm@10'];

/** The entry points that work with no peer installed. */
const IMPORTS = ['sptc/agent', 'sptc/providers', 'sptc/tools', 'sptc/trace'];

const ENTRIES = Object.keys(manifest.exports).filter((path) => path !== './package.json');
/** pi gives an extension its own modules, and openai is for the CLI alone. */
const PEERS = Object.entries(manifest.peerDependencies)
  .filter(([name]) => !/pi-coding-agent|openai/.test(name))
  .map(([name, range]) => `${name}@${range}`);

const FILES = {
  'package.json': JSON.stringify({ private: true, type: 'module' }),
  'readme.js': examplesIn('README.md')[0],
  'imports.js': `${IMPORTS.map((name) => `import '${name}';`).join('\n')}
    import { createRepl } from 'sptc';
    import { codingTools } from 'sptc/tools';
    const repl = await createRepl({ tools: codingTools({ root: '.' }) });
    console.log((await repl.run('await glob({ pattern: "cell.*" })')).value);
    await repl.dispose();`,
  'tour.js': `${ENTRIES.map((path, index) => `export * as entry${index} from 'sptc${path.slice(1)}';`).join('\n')}
    ${readFileSync(join(ROOT, 'test/shipping/tour.js'), 'utf8')}`,
  'tools.js': `import { tool } from 'sptc';
    export default { double: tool({ effect: 'pure', execute: (n) => n * 2 }) };`,
  'cell.ts': 'const half: number = 21;\nconsole.log({ answer: await double(half) });',
  'consumer.ts': `${IMPORTS.map((name) => `import '${name}';`).join('\n')}
    import { type CellResult, createRepl, tool } from 'sptc';
    const shout = tool({ effect: 'pure', execute: (text: string, { signal }) => (signal.aborted ? '' : text) });
    const repl = await createRepl({ tools: { shout }, speculation: { level: 'cautious', maxInFlight: 4 } });
    export const result: CellResult = await repl.run('await shout("hello")');
    // @ts-expect-error This fails only if the declarations were found.
    await createRepl({ speculation: 'fast' });`,
};

/** Runs a program, insists on its exit code, and returns what it printed. */
function run(cwd, [program, ...args], code = 0) {
  const { status, error, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8', timeout: 900_000 });
  assert.equal(status, code, `${program} ${args.join(' ')} ended with ${error ?? status}\n${stdout}${stderr}`);
  return { stdout, stderr };
}

function typeCheck(project) {
  const modules = join(ROOT, 'node_modules');
  const settings = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023'];
  const nodeTypes = ['--typeRoots', join(modules, '@types'), '--types', 'node'];
  run(project, [process.execPath, join(modules, 'typescript/bin/tsc'), ...settings, ...nodeTypes, 'consumer.ts']);
}

function checkWithoutPeers(project, [add, source]) {
  mkdirSync(project);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project, name), text);
  run(project, [...add, source]);
  for (const peer of Object.keys(manifest.peerDependencies)) {
    assert.ok(!existsSync(join(project, 'node_modules', peer)), `The optional peer ${peer} was installed`);
  }

  assert.match(run(project, [process.execPath, 'readme.js']).stdout, /ALPHA\nBETA\nGAMMA\n.*calls claimed/s);
  assert.equal(run(project, [process.execPath, 'imports.js']).stdout, "[ 'cell.ts' ]\n");

  const sptc = (line, code) => run(project, [join(project, 'node_modules/.bin/sptc'), ...line.split(' ')], code);
  assert.equal(sptc('--version').stdout, `${manifest.version}\n`);
  assert.match(sptc('run cell.ts --tools tools.js --compare --trace run.jsonl').stdout, /answer: 42.*Same result/s);
  assert.match(sptc('audit --tools tools.js').stdout, /^double \(pure\)/);
  assert.equal(sptc('trace run.jsonl').stdout, 'run.html\n');
  assert.match(readFileSync(join(project, 'run.html'), 'utf8'), /^<!doctype html>.*"tool":"double"/s);
  assert.match(sptc('mcp', 1).stderr, /^error: .*npm install @modelcontextprotocol\/sdk.*\n$/);
  const ask = sptc('ask why --model any --base-url http://127.0.0.1:9/v1', 1);
  assert.match(ask.stderr, /^error: .*npm install openai.*\n$/);

  typeCheck(project);
}

function checkHosts(project, [add], bun) {
  run(project, [...add, ...PEERS]);
  const bundles = Object.entries({ esm: 'out/tour.mjs', cjs: 'out/tour.cjs' }).map(([format, outfile]) => {
    buildSync({ absWorkingDir: project, entryPoints: ['tour.js'], bundle: true, platform: 'node', format, outfile });
    return [process.execPath, outfile];
  });
  for (const host of [[process.execPath, 'tour.js'], [bun, 'tour.js'], ...bundles])
    assert.equal(
      run(project, [...host, 'javascript', 'python', 'bash']).stdout,
      'javascript and python and bash work\n',
    );
}

/** Packs a clone, since packing builds, and a build would replace the checkout's dist/ under whoever is using it. */
function pack(scratch) {
  const clone = join(scratch, 'clone');
  run(scratch, ['git', 'clone', '--quiet', ROOT, clone]);
  symlinkSync(join(ROOT, 'node_modules'), join(clone, 'node_modules'), 'junction');
  run(clone, ['npm', 'pack', '--pack-destination', scratch]);
  return { tarball: join(scratch, `${manifest.name}-${manifest.version}.tgz`), url: `git+${pathToFileURL(clone)}` };
}

const scratch = mkdtempSync(join(tmpdir(), 'sptc-install-'));
try {
  const { tarball, url } = pack(scratch);
  const [bun, pnpm] = ['bun', 'pnpm'].map((name) => join(scratch, 'programs/node_modules/.bin', name));
  const ways = {
    npm: [NPM, tarball],
    git: [NPM, url],
    pnpm: [[pnpm, 'add', '--store-dir', join(scratch, 'pnpm-store')], tarball],
    bun: [[bun, 'add', '--cache-dir', join(scratch, 'bun-cache')], tarball],
  };
  const usual = parseInt(process.versions.node) < 22 ? ['npm', 'git'] : Object.keys(ways);
  const names = process.argv.length > 2 ? process.argv.slice(2) : usual;
  for (const name of names) assert.ok(Object.hasOwn(ways, name), `${name} is none of ${Object.keys(ways).join(', ')}`);

  run(scratch, [...NPM, '--prefix', 'programs', ...PROGRAMS]);
  for (const name of names) {
    const project = join(scratch, name);
    checkWithoutPeers(project, ways[name]);
    checkHosts(project, ways[name], bun);
    console.log(`Installed with ${name}: the README's example, the CLI, the types, Bun and both bundles work.`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
