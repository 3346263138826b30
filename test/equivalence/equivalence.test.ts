// Speculation never changes a program: generated cases give the same output, value, error, writes and later state as
// plain JavaScript. EQUIVALENCE_CASES and EQUIVALENCE_SEED choose a longer or a different run, and EQUIVALENCE_KINDS
// gives every case the same kinds.
import { inspect } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, test } from 'vitest';
import { createRepl, tool, type Repl } from '../../src/index.js';
import { cases, featuredCases, type Case } from './cases.js';
import { KINDS, type Kind } from './kinds.js';
import { createPlayer } from './replay.js';
import type { Setting } from './stage.js';
import { expectedSteps } from './steps.js';

function wholeNumber(name: string, otherwise: number): number {
  const text = process.env[name] ?? `${otherwise}`;
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${name} must be a whole number from 1, not "${text}"`);
  return Number(text);
}

function chosenKinds(): Kind[] | undefined {
  const kinds = process.env.EQUIVALENCE_KINDS?.split(',') as Kind[] | undefined;
  const unknown = kinds?.find((kind) => !KINDS.includes(kind));
  if (unknown !== undefined) throw new Error(`EQUIVALENCE_KINDS has "${unknown}". The kinds are ${KINDS.join(', ')}.`);
  return kinds;
}

const CHOSEN = chosenKinds();
/** So that even a short run has each kind. */
const CASES_PER_KIND = 5;
/** A failure that depends on timing could be shrunk for hours. */
const SHRINK_MS = 30_000;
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
  sharing: lane % 2 === 0 ? 'tools' : 'scope',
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

/** How many cases had each feature. */
const counts = new Map<string, number>();

afterAll(() => {
  const rows = [...counts].sort().map(([feature, count]) => `${`${count}`.padStart(8)}  ${feature}\n`);
  process.stdout.write(`\nGenerated cases that passed:\n${rows.join('')}`);
});

/** Returns how many of the cases claimed a call. */
async function check(arbitrary: fc.Arbitrary<Case>, setting: Setting, seed: number, numRuns: number): Promise<number> {
  const player = createPlayer(setting);
  let claiming = 0;
  let failedAt: number | undefined;
  const property = fc.asyncProperty(arbitrary, async (given) => {
    if (failedAt !== undefined && performance.now() - failedAt > SHRINK_MS) return;
    const seen = await player.replay(given, await expectedSteps(given)).catch((error) => {
      failedAt ??= performance.now();
      throw error;
    });
    if (failedAt !== undefined) return;
    if (seen.has('a claimed call')) claiming++;
    const kinds = given.kinds.map((kind) => (kind === 'neighbours' ? `${kind}, sharing ${setting.sharing}` : kind));
    const features = [
      'in all',
      ...kinds.map((kind) => `of the kind ${kind}`),
      ...[...seen].map((what) => `with ${what}`),
    ];
    for (const feature of features) counts.set(feature, (counts.get(feature) ?? 0) + 1);
  });
  const { failed, counterexample, errorInstance } = await fc.check(property, { seed, numRuns });
  await player.dispose();
  if (!failed) return claiming;
  const message = `This case differs at ${setting.level}:\n\n${await describeCase(counterexample![0])}\n`;
  throw new Error(message, { cause: errorInstance });
}

const timeout = 300_000 + CASES * 500;

test.concurrent.for(LANES)(
  '$level matches plain JavaScript, sharing $sharing, seed $seed',
  { timeout },
  async ({ seed, ...setting }, { expect }) => {
    const numRuns = Math.ceil(CASES / LANES.length);
    const claiming = await check(CHOSEN ? featuredCases(CHOSEN) : cases, setting, seed, numRuns);
    // A run in which no early call was ever claimed would have shown nothing.
    if (setting.level === 'off') expect(claiming).toBe(0);
    else if (numRuns >= 20) expect(claiming).toBeGreaterThan(0);
  },
);

test.concurrent.for(CHOSEN ? [] : KINDS)('cases of the kind %s match plain JavaScript', { timeout }, async (kind) => {
  await check(featuredCases([kind]), { level: 'balanced', sharing: 'scope' }, SEED, CASES_PER_KIND);
});
