import type { SpeculationLevel } from '../../../src/index.js';
import { LEVELS, type Run } from '../run.js';

/** The runs of one style at one level in one scenario. Figures are means per run. */
export interface Summary {
  scenario: string;
  style: string;
  level: SpeculationLevel;
  runs: number;
  failed: number;
  wallMs: number;
  /** The sample standard deviation. One run has none. */
  spreadMs?: number;
  /** The time at `off` over the time at this level, for the runs that were made at both. */
  speedUp?: number;
  /** The limit over the wall time. */
  shareOfLimit?: number;
  score: number;
  turns: number;
  calls: number;
  wastedCalls: number;
  wastedTokens: number;
}

export const sum = <Item>(items: readonly Item[], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

/** The same for runs that differ only in level. */
export const pairOf = ({ scenario, style, task, repeat }: Run): string =>
  JSON.stringify([scenario, style, task, repeat]);

/** In the order of the runs' scenarios and styles, then by level. */
export function summarise(all: readonly Run[]): Summary[] {
  const off = new Map(all.filter(({ level }) => level === 'off').map((run) => [pairOf(run), run.wallMs]));
  const groups = groupBy(all, ({ scenario, style }) => JSON.stringify([scenario, style]))
    .flatMap((runs) => LEVELS.map((level) => runs.filter((run) => run.level === level)))
    .filter((runs) => runs.length > 0);
  return groups.map((runs) => {
    const { scenario, style, level, limitMs } = runs[0]!;
    const mean = (of: (run: Run) => number): number => sum(runs, of) / runs.length;
    const wallMs = mean((run) => run.wallMs);
    const paired = runs.filter((run) => off.has(pairOf(run)));
    return {
      scenario,
      style,
      level,
      runs: runs.length,
      failed: runs.filter((run) => run.error !== undefined).length,
      wallMs,
      spreadMs:
        runs.length > 1 ? Math.sqrt(sum(runs, (run) => (run.wallMs - wallMs) ** 2) / (runs.length - 1)) : undefined,
      speedUp:
        paired.length > 0 ? sum(paired, (run) => off.get(pairOf(run))!) / sum(paired, (run) => run.wallMs) : undefined,
      shareOfLimit: limitMs === undefined ? undefined : mean((run) => run.limitMs!) / wallMs,
      score: mean((run) => run.score),
      turns: mean((run) => run.stats.turns),
      calls: mean((run) => run.stats.calls),
      wastedCalls: mean((run) => run.stats.wastedCalls),
      wastedTokens: mean((run) => run.stats.wastedTokens),
    };
  });
}

/** The sets of runs that differ only in level, and yet scored differently. */
export const scoreDifferences = (runs: readonly Run[]): Run[][] =>
  groupBy(runs, pairOf).filter((pair) => new Set(pair.map(({ score }) => score)).size > 1);
