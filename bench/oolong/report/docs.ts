import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import type { Scenario } from '../simulated/scenarios.js';
import { chart } from './chart.js';
import type { Summary } from './summary.js';

const PAGE = new URL('../../../docs/oolong.md', import.meta.url);
const CHART = new URL('../../../docs/oolong.svg', import.meta.url);
const RESULTS = /(?<=<!-- results -->\n).*(?=<!-- \/results -->)/s;

export const machine = (): string =>
  `${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.versions.node}`;

/** Replaces the results on the docs page, and its chart. */
export function writeDocs(scenarios: readonly Scenario[], summaries: Summary[], tables: string): void {
  const source = `Measured by \`npm run bench:oolong -- --write-docs\` on ${machine()}.`;
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(RESULTS, () => `\n${source}\n\n${tables}\n\n`),
  );
  writeFileSync(
    CHART,
    chart(
      scenarios.filter(({ name }) => name === '32K' || name === 'saturated'),
      summaries,
    ),
  );
}
