import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createLimiter, tool } from '../../src/index.js';
import { auditTools } from '../../src/providers/effect-audit.js';

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });
const audit = (...flags) => node('dist/src/cli/main.js', 'audit', ...flags);
const TOOLS = ['--tools', 'examples/providers/tools.js'];

test('says what each tool may do, and what looks risky', () => {
  const execute = () => {};
  const resources = () => ['a'];
  const rateLimit = { limit: 5, intervalMs: 1000 };
  const audits = auditTools({
    llm: tool({ effect: 'pure', limiter: createLimiter({ concurrency: 1 }), execute }),
    read: tool({ effect: 'read', resources, execute }),
    write: tool({ effect: 'write', resources, rateLimit, execute }),
    mail: tool({ blocking: true, execute }),
  });
  const ordered = (always, onSharedResources = []) => ({ orderedAgainst: { always, onSharedResources } });
  expect(audits).toMatchObject([
    { early: true, parallel: 'no', concurrency: 1, ...ordered([]), risks: [] },
    { early: true, parallel: 'yes', ...ordered(['mail'], ['write']), risks: ['unlimited-fan-out'] },
    { early: false, parallel: 'on-different-resources', ...ordered(['mail'], ['read', 'write']), risks: [] },
    { parallel: 'no', ...ordered(['read', 'write', 'mail']), risks: ['no-effect', 'write-without-resources'] },
  ]);
});

test('the command prints what the manual shows', () => {
  const { stdout } = audit(...TOOLS);
  expect(stdout).toContain('Tools: 2.');
  expect(readFileSync('docs/providers.md', 'utf8')).toContain(stdout);
});

test('the command prints JSON', () => {
  const tools = [{ name: 'weather' }, { name: 'saveNote', risks: ['unlimited-fan-out'] }];
  expect(JSON.parse(audit(...TOOLS, '--json').stdout)).toMatchObject({ version: 1, tools });
});

test('bad input is named', () => {
  expect(audit()).toMatchObject({ status: 1, stderr: expect.stringContaining('--tools <module>') });
});
