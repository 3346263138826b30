// Speculation never changes a program: generated cases give the same output, value, error, writes and later state as
// plain JavaScript. EQUIVALENCE_CASES and EQUIVALENCE_SEED choose a longer or a different run.
import { inspect } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, test } from 'vitest';
import { createRepl, tool, type Repl } from '../../src/index.js';
import { cases, expectedSteps, type Case } from './cases.js';
import { createPlayer } from './replay.js';

function wholeNumber(name: string, otherwise: number): number {
  const text = process.env[name] ?? `${otherwise}`;
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${name} must be a whole number from 1, not "${text}"`);
  return Number(text);
}

const CASES = wholeNumber('EQUIVALENCE_CASES', 300);
const SEED = wholeNumber('EQUIVALENCE_SEED', 1);
/** Each level has as many cases as it has shares. */
const SHARES = [
  ['off', 1],
  ['cautious', 2],
  ['balanced', 4],
  ['aggressive', 3],
] as const;
const LANES = SHARES.flatMap(([level, shares]) => Array(shares).fill(level)).map((level, lane) => ({
  level,
  seed: SEED * 100 + lane,
}));

const ONE_LINE = { breakLength: Infinity, compact: true, depth: null };

async function describeCase(given: Case): Promise<string> {
  const steps = await expectedSteps(given);
  const cells = steps.map(({ source, ...delivery }) => `// ${inspect(delivery, ONE_LINE)}\n${source}`);
  return [inspect({ ...given, cells: cells.length }, ONE_LINE), ...cells].join('\n\n');
}

// Holds the shared sandbox processes open between cases.
let resident: Repl;
beforeAll(async () => void (resident = await createRepl({ tools: { idle: tool({ effect: 'pure', execute() {} }) } })));
afterAll(() => resident.dispose());

test.concurrent.for(LANES)(
  '$level matches plain JavaScript, seed $seed',
  { timeout: 120_000 + CASES * 200 },
  async ({ level, seed }, { expect }) => {
    const numRuns = Math.ceil(CASES / LANES.length);
    const player = createPlayer(level);
    let claimed = 0;
    const property = fc.asyncProperty(cases, async (given) => {
      for (const stats of await player.replay(given, await expectedSteps(given))) claimed += stats.claimed;
    });
    const { failed, counterexample, errorInstance } = await fc.check(property, { seed, numRuns });
    await player.dispose();
    if (failed)
      throw new Error(`This case differs at ${level}:\n\n${await describeCase(counterexample![0])}\n`, {
        cause: errorInstance,
      });
    // A run in which no early call was ever claimed would have shown nothing.
    if (level === 'off') expect(claimed).toBe(0);
    else if (numRuns >= 20) expect(claimed).toBeGreaterThan(0);
  },
);
