import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import type { LanguageName } from '../../../src/index.js';
import type { Scenario } from '../simulated/scenarios.js';
import { chart } from './chart.js';
import type { Summary } from './summary.js';

const PAGE = new URL('../../../docs/oolong.md', import.meta.url);
const CHART = new URL('../../../docs/oolong.svg', import.meta.url);

export const machine = (): string =>
  `${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.versions.node}`;

/** Replaces one language's results on the docs page. The chart is of JavaScript's. */
export function writeDocs(
  language: LanguageName,
  scenarios: readonly Scenario[],
  summaries: Summary[],
  tables: string,
): void {
  const source = `Simulated, by \`--language ${language} --write-docs\` on ${machine()}.`;
  const results = new RegExp(`(?<=<!-- ${language} results -->\n).*(?=<!-- /${language} results -->)`, 's');
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(results, () => `\n${source}\n\n${tables}\n\n`),
  );
  if (language !== 'javascript') return;
  writeFileSync(
    CHART,
    chart(
      scenarios.filter(({ name }) => name === '32K' || name === 'saturated'),
      summaries,
    ),
  );
}
