// A wrong shadow costs only speed and waste, so no equivalence test can see it. This one compares it with the program.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { pack } from '../../sandbox/process/pack.js';
import { startPlainPython } from '../support/plain-python.js';
import { pythonVersion } from '../support/python-link.js';
import { useShadow } from './shadow-passes.js';
import { generateProgram } from './shadow-programs.js';

const RUNS = Number(process.env.FIDELITY_CASES ?? 40);
const SEED = Number(process.env.FIDELITY_SEED ?? 1);
const MAX_CALLS = 150;

const keyOf = (tool, args) => JSON.stringify([tool, args]);
const answer = (key) => String(createHash('sha1').update(key).digest()[0] % 100);

describe.skipIf(!pythonVersion())('generated programs', () => {
  const openCell = useShadow();
  const python = startPlainPython();
  afterAll(() => python[Symbol.dispose]());

  async function callsMadeBy(source) {
    const keys = [];
    const call =
      (tool) =>
      (...args) =>
        answer(keys[keys.push(keyOf(tool, args)) - 1]);
    const repl = await python.open({ tools: { f: call('f'), g: { call: call('g'), blocking: false } } });
    const { error } = await repl.run(source);
    await repl.close();
    expect(error, source).toBeUndefined();
    return keys;
  }

  test('at cautious, a pass is sure only of calls that are made, and with every result it finds them all', async () => {
    const property = fc.asyncProperty(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()))), async (numbers) => {
      const draw = (below) => numbers.next().value % below;
      const source = generateProgram(draw);
      const made = await callsMadeBy(source);
      fc.pre(made.length <= MAX_CALLS);

      const pass = openCell({ level: 'cautious', maxAhead: 1000 });
      const answered = new Map();
      for (let input = { text: source, ended: true }; ;) {
        const { wants, stops = [] } = await pass(input);
        const sure = wants.filter(({ guess }) => !guess).map((want) => ({ ...want, key: keyOf(want.tool, want.args) }));
        const known = `\n${source}\nwith the results of ${[...answered.keys()]}`;
        expect(stops, known).toEqual([]);
        for (const { key, line, occurrence } of sure)
          expect(made.filter((each) => each === key).length, `${key} on line ${line} of${known}`).toBeGreaterThan(
            occurrence,
          );
        const open = sure.filter(({ key, occurrence }) => occurrence >= (answered.get(key) ?? 0));
        if (open.length === 0) return void expect(sure.map(({ key }) => key).sort(), known).toEqual(made.sort());
        const outcomes = open
          .filter((_, index) => index === open.length - 1 || draw(2) === 0)
          .map(({ key, number }) => {
            const from = answered.get(key) ?? 0;
            answered.set(key, from + 1);
            return { call: number, from, outcomes: [{ value: pack(answer(key)) }] };
          });
        input = { ended: true, outcomes };
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS });
  }, 600_000);

  test('a cell that has streamed wants what it would have wanted whole', async () => {
    const property = fc.asyncProperty(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()))), async (numbers) => {
      const draw = (below) => numbers.next().value % below;
      const text = generateProgram(draw);
      const whole = await openCell()({ text, ended: true });
      const pass = openCell();
      for (let at = 0; at < text.length;) await pass({ text: text.slice(at, (at += 1 + draw(80))) });
      expect((await pass({ ended: true })).calls, text).toBe(whole.calls);
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS / 4 });
  }, 600_000);
});
