// Runs the manual's self-contained examples exactly as they are printed, against the built package.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { examplesIn } from '../../scripts/doc-examples.js';
import { fromRoot, scratchFolder } from '../support/embedding.js';
import { needsRedis, startRedis } from '../support/redis-server.js';

/** A new project that depends on this package. */
function project(files) {
  const folder = scratchFolder({ ...files, 'package.json': '{}' });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(fromRoot(''), join(folder, 'node_modules/sptc'), 'junction');
  symlinkSync(
    fromRoot('node_modules/@modelcontextprotocol'),
    join(folder, 'node_modules/@modelcontextprotocol'),
    'junction',
  );
  return folder;
}

/** The program must end by itself, with no warning. */
function node(cwd, args, env = {}) {
  const options = { cwd, encoding: 'utf8', timeout: 50_000, env: { ...process.env, ...env } };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
}

function run(code, env = {}) {
  const folder = project({ 'example.mjs': code });
  return { stdout: node(folder, ['example.mjs'], env), folder };
}

test('the README', () => {
  expect(run(examplesIn('README.md')[0]).stdout).toMatch(/^ALPHA\nBETA\nGAMMA\s+\d calls claimed\n$/);
});

test('the tutorial', () => {
  const [tools, model, agent, effect] = examplesIn('docs/tutorial.md');
  const folder = project({ 'tools.mjs': tools, 'model.mjs': model, 'agent.mjs': agent });
  const [before, summary, after, page] = examplesIn('docs/tutorial.md', 'sh')
    .slice(1)
    .flatMap((block) => block.trim().split('\n'))
    .map((line) =>
      line
        .replace(/^node /, '')
        .replace(/^npx sptc/, 'node_modules/sptc/dist/src/cli/main.js')
        .split(' '),
    );

  const answer = node(folder, before);
  expect(answer).toContain('Oslo 12\nLima 12\nCairo 15\nNairobi 21');
  expect(node(folder, summary)).toMatch(/weather.*effect|effect.*weather/);
  writeFileSync(join(folder, 'tools.mjs'), tools.replace(/^(?= +execute)/m, effect));
  expect(node(folder, after)).toBe(answer);
  expect(readFileSync(join(folder, 'after.jsonl'), 'utf8')).toContain('"claimed"');
  node(folder, page);
  expect(readFileSync(join(folder, 'weather.html'), 'utf8')).toContain('Nairobi');
});

test('Python cells', () => {
  expect(run(examplesIn('docs/python.md')[0]).stdout).toBe("{'a': 'A', 'b': 'B'}\n");
});

test('bash cells', () => {
  expect(run(examplesIn('docs/bash.md')[0]).stdout).toBe('A\nB\n\n');
});

test('approvals', () => {
  expect(run(examplesIn('docs/approvals.md')[0]).stdout).toBe('paid 42\n');
});

test('coding tools', () => {
  expect(run(examplesIn('docs/coding-tools.md')[0]).stdout).toContain("[ 'package.json' ]");
});

test('MCP', () => {
  const modules = join(
    createRequire(import.meta.url).resolve('@modelcontextprotocol/server-memory/package.json'),
    '../../..',
  );
  const env = { PATH: join(modules, '.bin') + delimiter + process.env.PATH };
  expect(run(examplesIn('docs/mcp.md')[0], env).stdout).toContain('[FILE] package.json');
});

test.runIf(needsRedis("the Redis page's example"))('Redis', async () => {
  const { url, stop } = await startRedis();
  onTestFinished(stop);
  // A loaded machine may be slow enough to warn.
  const env = { REDIS_URL: url, NODE_NO_WARNINGS: '1' };
  expect(run(examplesIn('docs/redis.md')[0], env).stdout).toBe('HELLO\n');
});

test('tracing', () => {
  const [recording, spans] = examplesIn('docs/tracing.md');
  expect(readFileSync(join(run(recording).folder, 'run.html'), 'utf8')).toMatch(/"My agent".*"result":"42"/s);
  run(spans);
});
