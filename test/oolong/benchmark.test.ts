// The benchmark end to end, on an engine fast enough for tests.
import { execFile } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runLive } from '../../bench/oolong/live/live.js';
import { readRecording } from '../../bench/oolong/live/recording.js';
import { replay } from '../../bench/oolong/live/replay.js';
import { chooseMode } from '../../bench/oolong/modes.js';
import { chart } from '../../bench/oolong/report/chart.js';
import { scoreDifferences, summarise } from '../../bench/oolong/report/summary.js';
import { simulatedTables } from '../../bench/oolong/report/tables.js';
import { checkTargets } from '../../bench/oolong/report/targets.js';
import { LEVELS } from '../../bench/oolong/run.js';
import { clientFor } from '../../bench/oolong/client.js';
import { plan } from '../../bench/oolong/simulated/plan.js';
import { FULL } from '../../bench/oolong/simulated/scenarios.js';
import { startEngine } from '../../bench/oolong/simulated/serve.js';
import { simulate } from '../../bench/oolong/simulated/simulate.js';
import { stylesOf, trajectory } from '../../bench/oolong/simulated/styles.js';
import { createSubModel } from '../../bench/oolong/simulated/sub-model.js';
import { generateTasks } from '../../bench/oolong/tasks/generate.js';
import { parseQuestion } from '../../bench/oolong/tasks/query.js';
import { serveModel } from '../support/model-server.js';
import { pythonVersion } from '../support/python-link.js';

const engine = { ...FULL[0].engine, firstTokenMs: 5, tokensPerSecond: 2000, prefillTokensPerSecond: 1e6 };
const tasks = generateTasks(1);
const [task] = tasks;
const scriptFor = (style) => ({
  turns: trajectory(style, parseQuestion(task.question)),
  subModel: createSubModel(task.rows, 0),
});

async function collect(mode, options) {
  const runs = [];
  let expected;
  await mode(options, { expect: (count) => (expected = count), add: (run) => runs.push(run) });
  expect(runs).toHaveLength(expected);
  return runs;
}

test('every style scores alike at each level, and at off makes the calls that the limit counts', async () => {
  const scenario = { ...FULL[0], engine, repeats: 1, levels: ['off', 'balanced'] };
  const runs = await collect(simulate, { tasks, scenarios: [scenario], styles: stylesOf('javascript'), jobs: 4 });
  expect(runs.map(({ score }) => score)).toEqual(Array(14).fill(1));
  const count = ({ turns }) =>
    turns.flatMap(({ calls }) => calls).reduce((sum, { child }) => sum + 1 + (child ? count(child) : 0), 0);
  for (const { style, stats } of runs.filter(({ level }) => level === 'off')) {
    expect(stats.calls, style).toBe(count(await plan(scriptFor(style), task.context, 0)));
  }
});

test.skipIf(!pythonVersion())('Python trajectories score alike at each level', async () => {
  const scenario = { ...FULL[0], engine, repeats: 1, levels: ['off', 'balanced'] };
  const simulation = { tasks, scenarios: [scenario], styles: ['thread-pool', 'retry'], language: 'python', jobs: 2 };
  expect((await collect(simulate, simulation)).map(({ score }) => score)).toEqual([1, 1, 1, 1]);
});

describe('live runs', () => {
  async function setUp(open = () => startEngine(engine)(scriptFor('batched'))) {
    const [server, folder] = [await open(), mkdtempSync(join(tmpdir(), 'sptc-oolong-'))];
    onTestFinished(() => (server.close(), rmSync(folder, { recursive: true })));
    const settings = { model: 'root', subModel: 'sub', temperature: 0, repeats: 1, concurrency: 2 };
    return {
      server,
      live: {
        ...settings,
        tasks: [task],
        levels: ['off'],
        client: clientFor(server),
        file: join(folder, 'runs.jsonl'),
      },
    };
  }

  test('resume after an interruption, even one in the middle of a line', async () => {
    const { live } = await setUp();
    const [first] = await collect(runLive, live);
    appendFileSync(live.file, readFileSync(live.file).subarray(0, 300));
    expect((await collect(runLive, { ...live, repeats: 2 }))[0]).toEqual(first);
    expect(readRecording(live.file).map(({ run }) => run.repeat)).toEqual([0, 1]);
  });

  test('leave alone a file that is no recording', async () => {
    const { live } = await setUp();
    writeFileSync(live.file, 'My notes');
    await expect(collect(runLive, live)).rejects.toThrow('runs.jsonl:1');
    expect(readFileSync(live.file, 'utf8')).toBe('My notes');
  });

  test('score 0 when a request is refused, and stop when the endpoint fails', async () => {
    let status = 400;
    const { live } = await setUp(() => serveModel((_, reply) => reply.fail(status, 'No')));
    expect(await collect(runLive, live)).toMatchObject([{ score: 0, error: '400 No' }]);
    status = 401;
    await expect(collect(runLive, { ...live, repeats: 2 })).rejects.toThrow('401');
    expect(readRecording(live.file)).toHaveLength(1);
  });

  test('replay at every level with the server gone', async () => {
    const { live, server } = await setUp();
    const [{ stats }] = await collect(runLive, live);
    server.close();
    const runs = await collect(replay, { tasks, levels: LEVELS, file: live.file, jobs: 1 });
    expect(runs).toMatchObject(LEVELS.map((level) => ({ level, score: 1, stats, unrecorded: 0 })));
    await expect(collect(replay, { tasks: generateTasks(2), file: live.file })).rejects.toThrow(
      'no run of these tasks',
    );
  });

  test('go through the command line', async () => {
    const { live, server } = await setUp();
    const bench = async (...args) =>
      (
        await promisify(execFile)(process.execPath, ['--import', 'tsx', 'bench/oolong/main.ts', ...args], {
          env: { PATH: process.env.PATH },
        })
      ).stdout;
    const models = ['--base-url', server.baseURL, '--model', 'root', '--sub-model', 'sub'];
    const report = JSON.parse(
      await bench(...models, '--tasks', task.id, '--repeats', '1', '--record', live.file, '--json'),
    );
    expect(report).toMatchObject({
      version: 1,
      mode: 'live',
      summaries: [
        { level: 'off', score: 1 },
        { level: 'balanced', score: 1 },
      ],
    });
    expect(await bench('--replay', live.file, '--levels', 'off')).toMatch(
      /^### Replayed: root with sub.*counting 32K \| off/s,
    );
  });
});

describe('the report', () => {
  const stats = { turns: 3, calls: 10, wastedCalls: 0, wastedTokens: 0 };
  const base = { scenario: '32K', style: 'batched', task: 't', limitMs: 900, score: 1, stats };
  const runs = [
    {
      ...base,
      level: 'balanced',
      repeat: 0,
      wallMs: 1000,
      score: 0,
      stats: { ...stats, wastedCalls: 1, wastedTokens: 80 },
    },
    { ...base, level: 'off', repeat: 0, wallMs: 2000 },
    { ...base, level: 'off', repeat: 1, wallMs: 4000 },
  ];
  const summaries = summarise(runs);

  test('compares only runs that were made at both levels', () => {
    expect(summaries).toMatchObject([
      { level: 'off', runs: 2, wallMs: 3000, spreadMs: expect.closeTo(1414.2, 1), speedUp: 1, shareOfLimit: 0.3 },
      { level: 'balanced', runs: 1, spreadMs: undefined, speedUp: 2, shareOfLimit: 0.9, wastedTokens: 80 },
    ]);
    expect(scoreDifferences(runs)).toEqual([runs.slice(0, 2)]);
  });

  test('fails a simulation whose scores differ between levels, but not a slow one', async () => {
    const { report } = await chooseMode({ quick: true }, tasks);
    expect(report(runs, true).failure).toContain('Scores differ between levels');
    expect(
      report(
        runs.map((run) => ({ ...run, score: 1 })),
        true,
      ).failure,
    ).toBeUndefined();
  });

  test('says which targets were missed, and that the figures are simulated', () => {
    const targets = checkTargets(FULL, runs, summaries);
    expect(targets.map(({ measured, met }) => [measured, met])).toEqual([
      ['0.900 (batched, 32K)', false],
      ['10.0% (batched, 32K)', false],
      ['1 of 2 trajectories differ', false],
    ]);
    for (const heading of simulatedTables(FULL, summaries, targets).match(/^#.*/gm))
      expect(heading).toContain('Simulated');
    expect(chart([FULL[0]], summaries)).toMatch(/simulated server.*2\.00×/s);
  });
});
