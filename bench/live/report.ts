import { table } from '../harness/command.js';
import { mean, sum } from '../harness/numbers.js';
import type { LiveRun, Pair } from './pairs.js';

/** Student's t at 97.5%, for 1 to 10 degrees of freedom. */
const T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];
/** Past the table, this is within 0.01 of the true value. */
const tFor = (freedom: number): number => T[freedom - 1] ?? 1.96 + 2.6 / freedom;

export interface Ratio {
  /** The geometric mean. */
  value: number;
  /** The 95% confidence interval. One sample has none. */
  interval?: [number, number];
}

export function meanRatio(ratios: number[]): Ratio {
  const logs = ratios.map(Math.log);
  const centre = mean(logs);
  if (logs.length < 2) return { value: Math.exp(centre) };
  const variance = sum(logs.map((log) => (log - centre) ** 2)) / (logs.length - 1);
  const margin = tFor(logs.length - 1) * Math.sqrt(variance / logs.length);
  return { value: Math.exp(centre), interval: [Math.exp(centre - margin), Math.exp(centre + margin)] };
}

/** Means per run. */
type Means = Record<'seconds' | 'score' | 'failed' | 'calls' | 'tokens' | 'wastedCalls' | 'wastedTokens', number>;

export interface Summary {
  name: string;
  pairs: number;
  off: Means;
  on: Means;
  /** The time with speculation over the time without. */
  time: Ratio;
  cells: number;
  cellsWithGain: number;
}

function meansOf(runs: LiveRun[]): Means {
  const of = (figure: (run: LiveRun) => number): number => mean(runs.map(figure));
  return {
    seconds: of(({ wallMs }) => wallMs / 1000),
    score: of(({ score }) => score),
    failed: of(({ error }) => Number(error !== undefined)),
    calls: of(({ stats }) => stats.calls),
    tokens: of(({ stats }) => stats.inputTokens + stats.outputTokens),
    wastedCalls: of(({ stats }) => stats.wastedCalls),
    wastedTokens: of(({ stats }) => stats.wastedTokens),
  };
}

function summary(name: string, pairs: Pair[]): Summary {
  const runs = pairs.flatMap(({ off, on }) => [off, on]);
  return {
    name,
    pairs: pairs.length,
    off: meansOf(pairs.map(({ off }) => off)),
    on: meansOf(pairs.map(({ on }) => on)),
    time: meanRatio(pairs.map(({ off, on }) => on.wallMs / off.wallMs)),
    cells: sum(runs.map(({ cells }) => cells)),
    cellsWithGain: sum(runs.map(({ cellsWithGain }) => cellsWithGain)),
  };
}

/** One for each task in each language, and then one for all. A run that failed counts like any other. */
export function summarise(pairs: Pair[]): Summary[] {
  const nameOf = ({ off }: Pair): string => `${off.style}, ${off.language}`;
  const own = (name: string): Pair[] => pairs.filter((pair) => nameOf(pair) === name);
  return [...[...new Set(pairs.map(nameOf))].map((name) => summary(name, own(name))), summary('all', pairs)];
}

function formatRatio({ value, interval }: Ratio): string {
  return value.toFixed(3) + (interval ? ` (${interval.map((end) => end.toFixed(3)).join('-')})` : '');
}

export function printSummaries(summaries: Summary[], level: string): void {
  console.log(`Means per run, as off / ${level}. A ratio of times under 1 is a gain.\n`);
  const row = table([-18, 5, 13, 22, 11, 11, 13, 20, 19]);
  row(
    'Task',
    'Pairs',
    'Seconds',
    'Ratio (95% interval)',
    'Score',
    'No answer',
    'Tokens',
    'Wasted calls, tokens',
    'Cells that can gain',
  );
  for (const { name, pairs, off, on, time, cells, cellsWithGain } of summaries) {
    const both = (figure: keyof Means, digits: number): string =>
      `${off[figure].toFixed(digits)} / ${on[figure].toFixed(digits)}`;
    const waste = `${on.wastedCalls.toFixed(1)}, ${on.wastedTokens.toFixed(0)}`;
    const share = cells > 0 ? `${Math.round((100 * cellsWithGain) / cells)}% of ${cells}` : 'no cells';
    row(
      name,
      pairs,
      both('seconds', 2),
      formatRatio(time),
      both('score', 2),
      both('failed', 2),
      both('tokens', 0),
      waste,
      share,
    );
  }
}
