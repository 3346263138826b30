import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serveModel } from '../support/model-server.js';
import { cell, startModel } from './model.js';

function node(args: string[], env = {}) {
  let child;
  const done = new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    child = execFile(process.execPath, args, { env: { PATH: process.env.PATH, ...env } }, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
    );
  });
  return Object.assign(done, { interrupt: () => child.kill('SIGINT') });
}

const sptcAsk = (baseURL: string, args: string[] = [], env = {}) =>
  node(['dist/src/cli/main.js', 'ask', 'Q', '--base-url', baseURL, '--model', 'root', ...args], env);

function folderWith(name: string, text: string) {
  const folder = mkdtempSync(join(tmpdir(), 'sptc-ask-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), text);
  return folder;
}

test('prints the answer, with progress and totals apart from it', async () => {
  const folder = folderWith('notes.txt', '\ufeffone\r\ntwo');
  const model = await startModel({
    Q: [
      `Looking\x1b[2J\n${cell('console.log(context.length, "\\x07")')}`,
      cell('final_answer(await llm_query_batched(context.split("\\n")))'),
    ],
  });
  const trace = join(folder, 'trace.jsonl');
  const flags = [
    '--context',
    join(folder, 'notes.txt'),
    '--sub-model',
    'sub',
    '--max-in-flight',
    '4',
    '--trace',
    trace,
  ];
  const { code, stdout, stderr } = await sptcAsk(model.baseURL, flags);
  expect({ code, stdout }).toEqual({ code: 0, stdout: '["ONE","TWO"]\n' });
  expect(stderr).toContain('Looking\\u001b[2J\n');
  expect(stderr).toContain('  > 7 \\u0007\n');
  expect(stderr).toMatch(/2 turns \| 2 sub-calls \| 400 tokens in, 40 out \| wasted 0 calls, 0 tokens\n$/);
  expect(model.prompts('sub').sort()).toEqual(['one', 'two']);
  expect(readFileSync(trace, 'utf8')).toContain('llm_query');
});

test('--language python', async () => {
  const model = await startModel({ Q: [cell('final_answer([llm_query(word) for word in ("a", "b")])')] });
  const { code, stdout } = await sptcAsk(model.baseURL, ['--language', 'python', '--quiet'], process.env);
  expect({ code, stdout }).toEqual({ code: 0, stdout: '["A", "B"]\n' });
});

test.each([
  [[], 'function undefined', 'new'],
  [['--shell'], 'function function', 'new'],
  [['--read-only'], 'undefined undefined', 'old'],
])('--root adds the coding tools, with %j', async (flags, tools, text) => {
  const root = folderWith('a.txt', 'old');
  const code = 'await tools.write?.({ path: "a.txt", content: "new" }); final_answer(`${typeof edit} ${typeof shell}`)';
  const model = await startModel({ Q: [cell(code)] });
  expect(await sptcAsk(model.baseURL, ['--root', root, '--quiet', ...flags])).toEqual({
    code: 0,
    stdout: `${tools}\n`,
    stderr: '',
  });
  expect(readFileSync(join(root, 'a.txt'), 'utf8')).toBe(text);
});

test('an endpoint that is not there gets one line', async () => {
  const server = await serveModel(() => {});
  server.close();
  const { code, stderr } = await sptcAsk(server.baseURL);
  expect(code).toBe(1);
  expect(stderr).toBe(`error: Cannot reach ${server.baseURL}: connect ECONNREFUSED ${new URL(server.baseURL).host}\n`);
});

test.each([
  [401, {}, 'needs a key: set OPENAI_API_KEY'],
  [401, { OPENAI_API_KEY: 'wrong' }, 'refused the key in OPENAI_API_KEY'],
  [404, {}, 'answered: 404 No such model'],
])('status %i with %j gets one line', async (status, env, line) => {
  const model = await startModel({ Q: [(reply) => reply.fail(status, 'No such\nmodel')] });
  expect(await sptcAsk(model.baseURL, [], env)).toEqual({
    code: 1,
    stdout: '',
    stderr: `error: ${model.baseURL} ${line}\n`,
  });
});

test('a connection that drops in a reply is named', async () => {
  const model = await startModel({
    Q: [(reply) => (reply.write('Hm'), void setTimeout(() => reply.fail(500, ''), 500))],
  });
  const { stderr } = await sptcAsk(model.baseURL, ['--quiet']);
  expect(stderr).toBe(`error: ${model.baseURL} closed the connection in the middle of a reply\n`);
});

test.each([
  [['--context', 'absent.txt'], 'Cannot read absent.txt'],
  [['--shell'], '--shell needs --root'],
  [['--temperature', 'warm'], 'Expected a number'],
  [['--base-url', 'no-scheme'], '--base-url must be an HTTP address'],
])('refuses %j before any request', async (flags, message) => {
  const model = await startModel({});
  expect(await sptcAsk(model.baseURL, flags)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(model.requests).toEqual([]);
});

test('Ctrl-C cancels the calls in flight, and still gives the totals', async () => {
  const model = await startModel({ Q: [cell('await llm_query_batched(["a", "b"])')] }, () => {});
  const run = sptcAsk(model.baseURL);
  await vi.waitFor(() => expect(model.requests).toHaveLength(3), 20_000);
  run.interrupt();
  expect(await run).toMatchObject({ code: 130, stdout: '', stderr: expect.stringContaining('1 turn | 2 sub-calls') });
  await vi.waitFor(() => expect(model.running.size).toBe(0));
});

test('Ctrl-C does not wait for a retry', async () => {
  const model = await startModel({ Q: [(reply) => reply.fail(429, 'Slow down', { 'retry-after': '3600' })] });
  const run = sptcAsk(model.baseURL);
  await vi.waitFor(() => expect(model.requests).toHaveLength(1), 20_000);
  await new Promise((resolve) => setTimeout(resolve, 200));
  run.interrupt();
  expect((await run).code).toBe(130);
});

test('the example runs', async () => {
  const model = await startModel({
    'Which reviews are complaints, and about what?': [cell('final_answer(await llm_query(context[0]))')],
  });
  const { code, stdout } = await node(['examples/agent.js', model.baseURL, 'root']);
  expect(code).toBe(0);
  expect(stdout).toContain('THE BATTERY');
});
