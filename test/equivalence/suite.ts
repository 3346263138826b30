// Speculation never changes a program: generated cases give the same output, value, error, writes and later state as
// the language without sptc. EQUIVALENCE_CASES and EQUIVALENCE_SEED choose a longer or a different run, and EQUIVALENCE_KINDS
// gives every case the same kinds.
import { inspect } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, test } from 'vitest';
import { createRepl, tool, type Repl, type SpeculationLevel } from '../../src/index.js';
import { needsRedis, startRedis } from '../support/redis-server.js';
import { cases, featuredCases, type Case } from './cases.js';
import type { Dialect } from './dialect.js';
import type { Kind } from './kinds.js';
import { createPlayer } from './replay.js';
import type { Setting } from './stage.js';
import { expectedSteps } from './steps.js';

function wholeNumber(name: string, otherwise: number): number {
  const text = process.env[name] ?? `${otherwise}`;
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${name} must be a whole number from 1, not "${text}"`);
  return Number(text);
}

function chosenKinds(possible: Kind[]): Kind[] | undefined {
  const kinds = process.env.EQUIVALENCE_KINDS?.split(',') as Kind[] | undefined;
  const unknown = kinds?.find((kind) => !possible.includes(kind));
  if (unknown !== undefined)
    throw new Error(`EQUIVALENCE_KINDS has "${unknown}". The kinds are ${possible.join(', ')}.`);
  return kinds;
}

/** A failure that depends on timing could be shrunk for hours. */
const SHRINK_MS = 30_000;
const SEED = wholeNumber('EQUIVALENCE_SEED', 1);
const ONE_LINE = { breakLength: Infinity, compact: true, depth: null };

async function describeCase(dialect: Dialect, given: Case): Promise<string> {
  const steps = await expectedSteps(dialect, given);
  const cells = steps.map(({ source, ...delivery }) => `// ${inspect(delivery, ONE_LINE)}\n${source}`);
  return [inspect({ ...given, cells: cells.length }, ONE_LINE), ...cells].join('\n\n');
}

/** How many cases had each feature. */
const counts = new Map<string, number>();

/** Returns how many of the cases claimed a call. */
async function check(
  dialect: Dialect,
  arbitrary: fc.Arbitrary<Case>,
  setting: Setting,
  seed: number,
  numRuns: number,
): Promise<number> {
  const player = createPlayer(setting);
  let claiming = 0;
  let failedAt: number | undefined;
  const property = fc.asyncProperty(arbitrary, async (given) => {
    if (failedAt !== undefined && performance.now() - failedAt > SHRINK_MS) return;
    const seen = await player.replay(given, await expectedSteps(dialect, given)).catch((error) => {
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
  const message = `This case differs at ${setting.level}:\n\n${await describeCase(dialect, counterexample![0])}\n`;
  throw new Error(message, { cause: errorInstance });
}

interface Size {
  cases: number;
  /** So that even a short run has each kind. */
  casesPerKind: number;
  /** The cases are shared evenly between lanes, which run at once. */
  lanes: Record<SpeculationLevel, number>;
  /** The kinds that also run with their scope and limits on Redis. */
  onRedis?: Kind[];
}

export function testEquivalence(dialect: Dialect, size: Size) {
  const { language, oracleName } = dialect;
  const chosen = chosenKinds(dialect.kinds);
  const total = wholeNumber('EQUIVALENCE_CASES', size.cases);
  const timeout = 300_000 + total * 1000;
  const lanes = Object.entries(size.lanes)
    .flatMap(([level, count]) => Array(count).fill(level))
    .map((level, lane) => ({ language, level, sharing: lane % 2 === 0 ? 'tools' : 'scope', seed: SEED * 100 + lane }));

  // Holds the shared sandbox processes open between cases.
  let resident: Repl;
  const tools = { idle: tool({ effect: 'pure', execute() {} }) };
  beforeAll(async () => void (resident = await createRepl({ language, tools })));
  afterAll(async () => {
    await resident.dispose();
    const rows = [...counts].sort().map(([feature, count]) => `${`${count}`.padStart(8)}  ${feature}\n`);
    process.stdout.write(`\nGenerated ${language} cases that passed:\n${rows.join('')}`);
  });

  test.concurrent.for(lanes)(
    `$level matches ${oracleName}, sharing $sharing, seed $seed`,
    { timeout },
    async ({ seed, ...setting }, { expect }) => {
      const numRuns = Math.ceil(total / lanes.length);
      const claiming = await check(
        dialect,
        chosen ? featuredCases(dialect, chosen) : cases(dialect),
        setting,
        seed,
        numRuns,
      );
      // A run in which no early call was ever claimed would have shown nothing.
      if (setting.level === 'off') expect(claiming).toBe(0);
      else if (numRuns >= 20) expect(claiming).toBeGreaterThan(0);
    },
  );

  test.concurrent.for(chosen ? [] : dialect.kinds)(
    `cases of the kind %s match ${oracleName}`,
    { timeout },
    async (kind) => {
      const setting = { language, level: 'balanced', sharing: 'scope' } as const;
      await check(dialect, featuredCases(dialect, [kind]), setting, SEED, size.casesPerKind);
    },
  );

  const acrossHosts = (size.onRedis ?? []).filter((kind) => chosen?.includes(kind) ?? true);
  test.runIf(acrossHosts.length > 0 && needsRedis('generated cases on Redis')).concurrent.for(acrossHosts)(
    `cases of the kind %s match ${oracleName} on Redis`,
    { timeout },
    async (kind, { onTestFinished }) => {
      const { url, stop } = await startRedis();
      onTestFinished(stop);
      const redis = { url, timeoutMs: 60_000, leaseMs: 120_000 };
      const setting = { language, level: 'balanced', sharing: 'redis', redis } as const;
      await check(
        dialect,
        featuredCases(dialect, [kind]),
        setting,
        SEED,
        chosen ? Math.ceil(total / lanes.length) : size.casesPerKind,
      );
    },
  );
}
