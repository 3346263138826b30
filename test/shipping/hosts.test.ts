// Bundles, Bun, and what a user is told where a sandbox cannot start. scripts/check-install.js has the real installs.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import { version } from '../../src/common/manifest.js';
import { findJustBash } from '../../sandbox/bash/common/just-bash.js';
import { fromRoot, scratchFolder } from '../support/embedding.js';
import { needsRedis, startRedis } from '../support/redis-server.js';

const MANIFEST = readFileSync(fromRoot('package.json'), 'utf8');
const BUN = spawnSync('bun', ['-p', 'process.execPath'], { encoding: 'utf8' }).stdout?.trim();
const TOUR = ['javascript', 'python', 'bash'];
const TOURED = { status: 0, stdout: 'javascript and python and bash work\n', stderr: '' };

/** A project with a copy of the package, whose dependencies are this checkout's, apart from those that are `missing`. */
function project(missing = []) {
  const folder = scratchFolder({
    'package.json': '{ "type": "module" }',
    'node_modules/sptc/package.json': MANIFEST,
    'tour.js': readFileSync(fromRoot('test/shipping/tour.js')),
    'redis.js': `import { createRepl, tool } from 'sptc';
      import { redisLimiter, redisScope } from 'sptc/redis';
      const redis = { url: process.argv[2], name: 'test' };
      async function main() {
        const double = tool({ limiter: redisLimiter({ ...redis, concurrency: 1 }), execute: (n) => n * 2 });
        const repl = await createRepl({ tools: { double }, scope: redisScope(redis) });
        return (await repl.run('String(await double(21))')).value;
      }
      main().then(console.log, (error) => console.log(error.message));`,
    'start.js': `import { createRepl, tool } from 'sptc';
      const tools = { llm: tool({ effect: 'pure', execute() {} }) };
      createRepl({ tools }).catch((error) => console.log(error.message));`,
  });
  cpSync(fromRoot('dist'), join(folder, 'node_modules/sptc/dist'), { recursive: true });
  for (const name of [...Object.keys(JSON.parse(MANIFEST).dependencies), 'pyodide', 'ioredis']) {
    if (missing.includes(name)) continue;
    mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
    symlinkSync(fromRoot(`node_modules/${name}`), join(folder, 'node_modules', name), 'junction');
  }
  symlinkSync(findJustBash(), join(folder, 'node_modules/just-bash'), 'junction');
  return folder;
}

function run(cwd, [program, ...args], env = {}) {
  const options = { cwd, encoding: 'utf8', timeout: 100_000, env: { ...process.env, NODE_PATH: '', ...env } } as const;
  const { status, stdout, stderr } = spawnSync(program, args, options);
  return { status, stdout, stderr };
}

function bundle(folder, entry, format) {
  const outfile = join(folder, 'out', format === 'esm' ? 'main.mjs' : 'main.cjs');
  const entryPoints = [join(folder, entry)];
  const { warnings } = buildSync({ entryPoints, outfile, format, bundle: true, platform: 'node', minify: true });
  expect(warnings).toEqual([]);
  return outfile;
}

function refusal(folder, command, env?) {
  const { status, stdout } = run(folder, command, env);
  expect(status).toBe(0);
  return stdout;
}

test('the version in the code is that of the package', () => expect(version).toBe(JSON.parse(MANIFEST).version));

test.each(['esm', 'cjs'])('a bundle in %s works from any folder', { timeout: 120_000 }, (format) => {
  expect(run(scratchFolder(), [process.execPath, bundle(project(), 'tour.js', format), ...TOUR])).toEqual(TOURED);
});

test('a bundle says when the package is not beside it, or is another version', () => {
  const folder = project();
  const command = [process.execPath, bundle(folder, 'start.js', 'cjs')];
  writeFileSync(join(folder, 'node_modules/sptc/package.json'), JSON.stringify({ version: '9.9.9' }));
  expect(refusal(folder, command)).toMatch(/was bundled with sptc .* holds sptc 9\.9\.9\. Bundle it again/);
  rmSync(join(folder, 'node_modules'), { recursive: true });
  expect(refusal(folder, command)).toMatch(/sptc cannot be found from .*main\.cjs.*Install sptc in a node_modules/);
});

test.each([
  ['isolated-vm', /^isolated-vm cannot be loaded on Node .*Cannot find module.*npm install/s],
  ['eslint-scope', /ended as it started \(exit code 1\): .*Cannot find package 'eslint-scope'.*Install sptc again/s],
])('without %s, the error names it', (name, message) => {
  expect(refusal(project([name]), [process.execPath, 'start.js'])).toMatch(message);
});

test('a host that may not start processes is told which flag it lacks', () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  const command = [process.execPath, flag, '--allow-fs-read=*', 'start.js'];
  expect(refusal(project(), command)).toMatch(/could not be started: .*--allow-child-process/);
});

test('a host whose Node has been removed is told so', () => {
  const command = [process.execPath, '--import', 'data:text/javascript,process.execPath+="-gone"', 'start.js'];
  expect(refusal(project(), command)).toMatch(/could not be started: .*-gone ENOENT\. Node is no longer/);
});

test.runIf(needsRedis('sptc/redis in bundles'))(
  'sptc/redis works from bundles and under Bun',
  { timeout: 120_000 },
  async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const folder = project();
    const hosts = ['esm', 'cjs'].map((format) => [process.execPath, bundle(folder, 'redis.js', format)]);
    for (const host of [...hosts, ...(BUN ? [[BUN, 'redis.js']] : [])])
      expect(run(folder, [...host, redis.url])).toEqual({ status: 0, stdout: '42\n', stderr: '' });
    rmSync(join(folder, 'node_modules/ioredis'));
    expect(refusal(folder, [...hosts[0], redis.url])).toContain('Run `npm install ioredis`');
  },
);

describe.runIf(BUN || process.env.REQUIRE_BUN)('under Bun, which these tests need on PATH', () => {
  const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);

  test('it works, also where Bun goes by the name node', { timeout: 120_000 }, () => {
    expect(run(project(), [BUN, '--bun', 'run', 'tour.js', ...TOUR], { PATH })).toEqual(TOURED);
  });

  test('it says when there is no Node', () => {
    const folder = project();
    symlinkSync(BUN, join(folder, 'node'));
    expect(refusal(folder, [BUN, 'start.js'], { PATH: folder })).toMatch(/no Node on PATH\. Install Node/);
  });
});
