// Checks the package as its users get it: installed outside the checkout, with none of the optional peers.
//
//   node scripts/check-install.js
//
// It installs the last commit twice, from `npm pack` and from a git URL, so it needs the npm registry. On Node 20 each
// install also compiles isolated-vm, which takes minutes: Node 22 and later have it prebuilt.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { examplesIn } from './doc-examples.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const INSTALL = ['install', '--no-audit', '--no-fund', '--prefer-offline'];

/** The entry points that work with no peer installed. */
const IMPORTS = ['sptc/agent', 'sptc/providers', 'sptc/tools', 'sptc/trace'];

const FILES = {
  'package.json': JSON.stringify({ private: true, type: 'module' }),
  'readme.js': examplesIn('README.md')[0],
  'imports.js': `${IMPORTS.map((name) => `import '${name}';`).join('\n')}
    import { createRepl } from 'sptc';
    import { codingTools } from 'sptc/tools';
    const repl = await createRepl({ tools: codingTools({ root: '.' }) });
    console.log((await repl.run('await glob({ pattern: "cell.*" })')).value);
    await repl.dispose();`,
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

function check(project, source) {
  mkdirSync(project);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project, name), text);
  run(project, ['npm', ...INSTALL, source]);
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

/** Packs a clone, since packing builds, and a build would replace the checkout's dist/ under whoever is using it. */
function pack(scratch) {
  const clone = join(scratch, 'clone');
  run(scratch, ['git', 'clone', '--quiet', ROOT, clone]);
  symlinkSync(join(ROOT, 'node_modules'), join(clone, 'node_modules'), 'junction');
  run(clone, ['npm', 'pack', '--pack-destination', scratch]);
  return {
    'npm pack': join(scratch, `${manifest.name}-${manifest.version}.tgz`),
    'a git URL': `git+${pathToFileURL(clone)}`,
  };
}

const scratch = mkdtempSync(join(tmpdir(), 'sptc-install-'));
try {
  for (const [index, [origin, source]] of Object.entries(pack(scratch)).entries()) {
    check(join(scratch, `project-${index}`), source);
    console.log(`Installed from ${origin}: the README's example, the CLI and the types work.`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
