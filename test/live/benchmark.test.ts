// The live benchmark against the scripted model server.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runChecks } from '../../bench/live/checks.js';
import { runPairs } from '../../bench/live/pairs.js';
import { meanRatio, summarise } from '../../bench/live/report.js';
import { liveTasks } from '../../bench/live/tasks.js';
import { replayWriter, scriptWriter } from '../../bench/live/writers.js';
import { clientFor } from '../../bench/oolong/client.js';
import { readRecording } from '../../bench/oolong/live/recording.js';
import { cell, holdSandbox } from '../agent/model.js';
import { serveModel } from '../support/model-server.js';

holdSandbox();

const tasks = liveTasks(6, 1);

/** Its sub-model is always right, and its turns count the places. */
async function startServer() {
  const requests = [];
  const server = await serveModel((request, reply) => {
    requests.push(request);
    const prompt = request.messages.at(-1).content;
    if (prompt.length > 5000) return reply.fail(400, 'The prompt is too long');
    if (request.messages[0].role === 'system') reply.write(cell(tasks[0].cell));
    else for (const piece of /In which city|Where did|add/.test(prompt) ? 'Yes' : 'No') reply.write(piece);
    reply.end({ prompt_tokens: 100, completion_tokens: 10 });
  });
  onTestFinished(server.close);
  return { ...server, requests, agent: { client: clientFor(server), model: 'm' } };
}

async function collect(chosen, settings) {
  const pairs = [];
  for await (const pair of runPairs(chosen, { level: 'balanced', repeats: 1, ...settings })) pairs.push(pair);
  return pairs;
}

test('with a sub-model that is right, the scripts are right at both levels', async () => {
  const { agent } = await startServer();
  // Each Python run needs an interpreter of its own, so one task stands for them.
  const chosen = tasks.filter(({ language, name }) => language === 'javascript' || name === 'review');
  const all = summarise(await collect(chosen, { agent, writer: scriptWriter(1e6) })).at(-1);
  expect(all).toMatchObject({ pairs: 5, off: { score: 1 }, on: { score: 1 }, cells: 10, cellsWithGain: 10 });
});

test('the command alternates and records, and a replay asks the server only for sub-calls', async () => {
  const { agent, baseURL, requests } = await startServer();
  const folder = mkdtempSync(join(tmpdir(), 'sptc-live-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'runs.jsonl');
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', 'bench/live/main.ts', '--base-url', baseURL, '--model', 'm', '--record', file].concat(
      'count --language javascript --lines 6 --repeats 2'.split(' '),
    ),
    { env: { PATH: process.env.PATH } },
  );
  expect(stdout).toMatch(
    /^Cells written by the live model.*\nall +2 .* \(\S+\) +1.00 \/ 1.00 .* 770 \/ 770 .*100% of 4/s,
  );
  expect(readRecording(file).map(({ run }) => run.level)).toEqual(['off', 'balanced', 'balanced', 'off']);

  requests.length = 0;
  const [{ off, on }] = await collect([tasks[0]], { agent, writer: replayWriter(file, [tasks[0]]) });
  expect([off.score, on.score]).toEqual([1, 1]);
  expect(requests.map(({ messages }) => messages[0].role)).toEqual(Array(12).fill('user'));
  expect(() => replayWriter(file, tasks)).toThrow('has no run of first in javascript, 6 lines');
});

test('the checks say what they saw', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  await runChecks((await startServer()).agent.client, 'm');
  expect(log.mock.calls.join('\n')).toMatch(/2 pieces.*100 tokens in and 10 out.*8 cancelled.*went on after 5 cuts/s);
});

test("a ratio has Student's interval, on logarithms", () => {
  expect(meanRatio([2])).toEqual({ value: 2 });
  const { value, interval } = meanRatio([0.5, 1, 2]);
  expect([value, ...interval]).toEqual([1, 0.1787, 5.595].map((number) => expect.closeTo(number, 2)));
});
