import type { SpeculationLevel } from '../../../src/index.js';
import { LEVELS } from '../run.js';
import type { Size } from '../tasks/task.js';
import type { EngineModel } from './engine.js';

export interface Scenario {
  name: string;
  /** Sweeps vary one setting of the `32K` scenario, and are reported side by side. */
  kind: 'unloaded' | 'shared' | 'saturated' | 'sweep';
  size: Size;
  engine: EngineModel;
  levels: readonly SpeculationLevel[];
  temperature: number;
  /** Runs that share the engine. */
  concurrency: number;
  /** How often that many runs are made, for each style and level. */
  repeats: number;
  maxInFlight?: number;
}

/** Runs that share an engine start this far apart, so that they do not move in step. */
export const START_GAP_MS = 250;

/**
 * The root's rate is the median of ten published live runs at 131K (brainqub3/RLM), in which its generation was 16% of
 * the time. Here sub-calls are far quicker, so there is more to overlap. The `sub-30` sweep shows which way that goes.
 */
const ENGINE: EngineModel = {
  firstTokenMs: 250,
  prefillTokensPerSecond: 6000,
  tokensPerSecond: 63,
  subTokensPerSecond: 125,
  batchSize: 32,
  slowdown: 0.03,
};

function scenario(
  name: string,
  kind: Scenario['kind'],
  engine: Partial<EngineModel>,
  rest: Partial<Scenario> = {},
): Scenario {
  const defaults = { size: '32K', levels: ['off', 'balanced'], temperature: 0, concurrency: 1, repeats: 1 } as const;
  return { name, kind, engine: { ...ENGINE, ...engine }, ...defaults, ...rest };
}

export const FULL: readonly Scenario[] = [
  scenario('32K', 'unloaded', {}, { levels: LEVELS, repeats: 3 }),
  scenario('131K', 'unloaded', {}, { size: '131K', levels: LEVELS, repeats: 2 }),
  scenario('root-30', 'sweep', { tokensPerSecond: 30 }),
  scenario('root-250', 'sweep', { tokensPerSecond: 250 }),
  scenario('sub-30', 'sweep', { subTokensPerSecond: 30 }),
  scenario('sub-2000', 'sweep', { subTokensPerSecond: 2000 }),
  scenario('batch-1', 'sweep', { batchSize: 1 }),
  scenario('batch-4', 'sweep', { batchSize: 4 }),
  scenario('in-flight-1', 'sweep', {}, { maxInFlight: 1 }),
  scenario('in-flight-4', 'sweep', {}, { maxInFlight: 4 }),
  scenario('shared', 'shared', {}, { concurrency: 4, temperature: 0.7 }),
  scenario('saturated', 'saturated', { batchSize: 8 }, { concurrency: 8 }),
];

/** What a Python run covers, unless it names other scenarios. */
export const BRIEF: readonly Scenario[] = [
  scenario('32K', 'unloaded', {}, { repeats: 2 }),
  scenario('131K', 'unloaded', {}, { size: '131K' }),
];

export const QUICK: readonly Scenario[] = [{ ...FULL[0]!, repeats: 1 }];
