// What `balanced` should reach on the simulated server. Each target is judged by its worst style.
import type { Run } from '../run.js';
import type { Scenario } from '../simulated/scenarios.js';
import { groupBy, pairOf, scoreDifferences, type Summary } from './summary.js';

export interface Target {
  name: string;
  measured: string;
  met: boolean;
}

interface Rule {
  name: string;
  /** Default: every scenario. */
  kind?: Scenario['kind'];
  worse: 'lower' | 'higher';
  bound: number;
  of(summary: Summary): number | undefined;
  format(value: number): string;
}

const ratio = (value: number): string => value.toFixed(3);

const RULES: Rule[] = [
  {
    name: 'At least 0.95 of the limit, unloaded',
    kind: 'unloaded',
    worse: 'lower',
    bound: 0.95,
    of: ({ shareOfLimit }) => shareOfLimit,
    format: ratio,
  },
  {
    name: 'At least 0.97 of the speed of `off`, saturated',
    kind: 'saturated',
    worse: 'lower',
    bound: 0.97,
    of: ({ speedUp }) => speedUp,
    format: ratio,
  },
  {
    name: 'Under 2% of calls wasted',
    worse: 'higher',
    bound: 0.02,
    of: ({ wastedCalls, calls }) => wastedCalls / calls,
    format: (value) => `${(value * 100).toFixed(1)}%`,
  },
];

export function checkTargets(
  scenarios: readonly Scenario[],
  runs: readonly Run[],
  summaries: readonly Summary[],
): Target[] {
  const kinds = new Map(scenarios.map(({ name, kind }) => [name, kind]));
  const targets = RULES.flatMap(({ name, kind, worse, bound, of, format }) => {
    const [worst] = summaries
      .filter((summary) => summary.level === 'balanced' && of(summary) !== undefined)
      .filter(({ scenario }) => !kind || kinds.get(scenario) === kind)
      .sort((a, b) => (worse === 'lower' ? of(a)! - of(b)! : of(b)! - of(a)!));
    if (!worst) return [];
    const value = of(worst)!;
    const place = value === 0 ? '' : ` (${worst.style}, ${worst.scenario})`;
    return [{ name, measured: format(value) + place, met: worse === 'lower' ? value >= bound : value < bound }];
  });
  const differing = scoreDifferences(runs).length;
  const measured = `${differing} of ${groupBy(runs, pairOf).length} trajectories differ`;
  return [...targets, { name: 'The same score as `off`', measured, met: differing === 0 }];
}
