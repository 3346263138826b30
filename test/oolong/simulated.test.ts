// The parts of the simulation that involve no REPL.
import { describe, expect, test } from 'vitest';
import { Engine } from '../../bench/oolong/simulated/engine.js';
import { limits } from '../../bench/oolong/simulated/limit.js';
import { plan } from '../../bench/oolong/simulated/plan.js';
import { stylesOf, trajectory } from '../../bench/oolong/simulated/styles.js';
import { createSubModel } from '../../bench/oolong/simulated/sub-model.js';
import { generateTasks } from '../../bench/oolong/tasks/generate.js';
import { parseQuestion } from '../../bench/oolong/tasks/query.js';
import { score } from '../../bench/oolong/tasks/score.js';
import { pythonVersion } from '../support/python-link.js';

/** One character a millisecond, in prefill and in decoding. */
const MODEL = {
  firstTokenMs: 100,
  prefillTokensPerSecond: 250,
  tokensPerSecond: 250,
  subTokensPerSecond: 250,
  batchSize: 2,
  slowdown: 0,
};

describe('the engine', () => {
  function finishTimes(model, count: number, cancelFirstAt?: number) {
    const engine = new Engine({ ...MODEL, ...model });
    const times: number[] = [];
    const requests = Array.from({ length: count }, () => ({
      model: 'sub',
      promptChars: 50,
      marks: [150],
      onMark: () => times.push(Math.round(engine.now)),
    }));
    for (const request of requests) engine.submit(request);
    if (cancelFirstAt) {
      engine.advance(cancelFirstAt);
      engine.cancel(requests[0]);
    }
    engine.advance(10_000);
    return times;
  }

  test('charges for the first token, prefill and decoding', () => expect(finishTimes({}, 1)).toEqual([300]));
  test('queues what the batch cannot hold', () => expect(finishTimes({}, 3)).toEqual([300, 300, 500]));
  test('slows under load', () => expect(finishTimes({ slowdown: 0.5 }, 3)).toEqual([400, 400, 600]));
  test("gives a cancelled request's place to the next", () => expect(finishTimes({}, 3, 150)).toEqual([300, 350]));
});

describe('the limit', () => {
  const cell = (code: string) => `\`\`\`repl\n${code}\n\`\`\`\n`;
  const CALL_MS = 100 + 1000;
  const subModel = (prompt: string) => `<${prompt.at(-2)}`.padEnd(1000, '.');
  const roomy = { ...MODEL, prefillTokensPerSecond: Infinity, batchSize: 64 };
  const limitOf = async (turns: string[], concurrency = 16) =>
    (await limits([await plan({ turns, subModel }, '', 0)], roomy, concurrency))[0];
  const after = (turn: string, text: string) => 100 + turn.indexOf(text) + text.length;
  const loop = cell('for (const p of ["a?", "b?", "c?"]) { await llm_query(p); }');

  test('starts a whole loop at the closing parenthesis of its call', async () => {
    expect(await limitOf([loop])).toBeCloseTo(after(loop, 'llm_query(p)') + CALL_MS);
  });

  test("keeps to the agent's limit on calls at once", async () => {
    expect(await limitOf([loop], 2)).toBeCloseTo(after(loop, 'llm_query(p)') + 2 * CALL_MS);
  });

  test('waits for a reply that a prompt quotes, and for the turn before', async () => {
    const [chain, last] = [cell('const a = await llm_query("a?");\nawait llm_query(a);'), cell('1')];
    expect(await limitOf([chain, last])).toBeCloseTo(after(chain, '"a?")') + 2 * CALL_MS + 100 + last.length);
  });

  test.skipIf(!pythonVersion())("starts a comprehension's calls when its loop has streamed", async () => {
    const turn = cell('[llm_query(p) for p in ["a?", "b?"]]');
    const [limit] = await limits([await plan({ language: 'python', turns: [turn], subModel }, '', 0)], roomy, 16);
    expect(limit).toBeCloseTo(after(turn, '"b?"]]') + CALL_MS);
  });

  test('lets a retry keep what the failed cell could have launched', async () => {
    const failing = cell('for (const p of ["a?", "b?"]) JSON.parse(await llm_query(p));');
    const retry = cell('await llm_query("b?");');
    expect(await limitOf([failing, retry])).toBeCloseTo(after(failing, 'llm_query(p)') + CALL_MS + 100 + retry.length);
  });

  test('starts nothing more for a cell that is known to fail', async () => {
    const failing = cell('for (const p of ["a?", "b?", "c?"]) JSON.parse(await llm_query(p));');
    const retry = cell('await llm_query("b?"); await llm_query("c?");');
    const slowRetry = ' '.repeat(3000) + retry;
    expect(await limitOf([failing, slowRetry], 1)).toBeGreaterThan(after(failing, 'llm_query(p)') + 2 * CALL_MS + 3000);
  });

  test('makes runs on one engine wait for each other', async () => {
    const one = { turns: [{ chars: 400, calls: [], failed: false }], answer: '' };
    expect(await limits([one, one], { ...MODEL, batchSize: 1 }, 16, 50)).toEqual([500, 850]);
  });
});

describe('the scripts', () => {
  const tasks = generateTasks(3);
  const run = (style, task, temperature = 0, seed = 0, language = 'javascript') =>
    plan(
      {
        language,
        turns: trajectory(style, parseQuestion(task.question), language),
        subModel: createSubModel(task.rows, seed),
      },
      task.context,
      temperature,
    );

  test.each(stylesOf('javascript'))('%s computes every answer', async (style) => {
    for (const task of tasks) {
      const { answer, turns } = await run(style, task);
      expect(score(answer, task.gold), task.id).toBe(1);
      expect(turns.filter(({ failed }) => failed)).toHaveLength(style === 'retry' ? 1 : 0);
    }
  });

  // The styles share their last cell, so one of them meets every kind of task, and the others one each.
  test.skipIf(!pythonVersion()).each(stylesOf('python'))('%s in Python computes the answer', async (style) => {
    for (const task of style === 'batched' ? tasks.filter(({ size }) => size === '32K') : tasks.slice(0, 1)) {
      const { answer, turns } = await run(style, task, 0, 0, 'python');
      expect(score(answer, task.gold), task.id).toBe(1);
      expect(turns.filter(({ failed }) => failed)).toHaveLength(style === 'retry' ? 1 : 0);
    }
  });

  test("depend on the sub-model's replies, whose noise is seeded", async () => {
    const task = tasks.find(({ id }) => id.endsWith('131K-pairs-2'));
    const [first, again, other] = await Promise.all(
      [0, 0, 1].map(async (seed) => (await run('batched', task, 0.7, seed)).answer),
    );
    expect(score(first, task.gold)).toBeLessThan(1);
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });
});
