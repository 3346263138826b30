// The report as Markdown, padded so that it reads in a terminal too.
import type { Scenario } from '../simulated/scenarios.js';
import { groupBy, type Summary } from './summary.js';
import type { Target } from './targets.js';

/** The first `textColumns` are set left, and the rest right. */
function table(head: string[], rows: string[][], textColumns: number): string {
  const widths = head.map((name, column) => Math.max(3, name.length, ...rows.map((row) => row[column]!.length)));
  const rule = widths.map((width, column) => '-'.repeat(width - 1) + (column < textColumns ? '-' : ':'));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return [head, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`).join('\n');
}

const fixed = (value: number | undefined): string => value?.toFixed(2) ?? '-';
const short = (value: number): string => String(Number(value.toFixed(1)));

function levelTable(summaries: Summary[]): string {
  const head = [
    'Style',
    'Level',
    'Runs',
    'Wall, s',
    'Speed-up',
    'Of limit',
    'Score',
    'Turns',
    'Sub-calls',
    'Wasted calls/tokens',
  ];
  const rows = summaries.map((summary) => [
    summary.style,
    summary.level,
    `${summary.runs}${summary.failed > 0 ? ` (${summary.failed} failed)` : ''}`,
    `${fixed(summary.wallMs / 1000)}${summary.spreadMs === undefined ? '' : ` ± ${fixed(summary.spreadMs / 1000)}`}`,
    ...[summary.speedUp, summary.shareOfLimit, summary.score].map(fixed),
    ...[summary.turns, summary.calls].map(short),
    `${short(summary.wastedCalls)} / ${Math.round(summary.wastedTokens)}`,
  ]);
  return table(head, rows, 2);
}

/** A row for each scenario and level, and a column for each style. */
function sweepTable(summaries: Summary[]): string {
  const styles = [...new Set(summaries.map(({ style }) => style))];
  const speculating = summaries.filter(({ level }) => level !== 'off');
  const rows = groupBy(speculating, ({ scenario, level }) => `${scenario} ${level}`).map((group) => {
    const cells = styles.map((style) => group.find((summary) => summary.style === style));
    return [
      group[0]!.scenario,
      group[0]!.level,
      ...cells.map((cell) => `${fixed(cell?.speedUp)} (${fixed(cell?.shareOfLimit)})`),
    ];
  });
  return table(['Scenario', 'Level', ...styles], rows, 2);
}

function targetTable(targets: Target[]): string {
  const verdicts = targets.map(({ name, measured, met }) => [name, measured, met ? 'met' : 'MISSED']);
  return table(['At `balanced`', 'Worst case', 'Result'], verdicts, 3);
}

export function describeScenario({ size, concurrency, engine, temperature }: Scenario): string {
  const runs = concurrency === 1 ? 'one run' : `${concurrency} runs at once`;
  return `${size} tokens, ${runs}, batch of ${engine.batchSize}, temperature ${temperature}`;
}

export function simulatedTables(scenarios: readonly Scenario[], summaries: Summary[], targets: Target[]): string {
  const sections = scenarios.flatMap((scenario) => {
    const own = summaries.filter((summary) => summary.scenario === scenario.name);
    if (scenario.kind === 'sweep' || own.length === 0) return [];
    return [`### Simulated, ${scenario.kind}: ${describeScenario(scenario)}`, levelTable(own)];
  });
  const sweeps = summaries.filter((summary) =>
    scenarios.some(({ name, kind }) => kind === 'sweep' && name === summary.scenario),
  );
  if (sweeps.length > 0)
    sections.push('### Simulated sweeps: speed-up over `off` (share of the limit)', sweepTable(sweeps));
  return [...sections, '### Simulated targets', targetTable(targets)].join('\n\n');
}

/** What the manual shows of a simulated run. */
export function briefTables(summaries: Summary[], targets: Target[]): string {
  return `${sweepTable(summaries.filter(({ level }) => level === 'balanced'))}\n\n${targetTable(targets)}`;
}

export function liveTables(title: string, summaries: Summary[]): string {
  return groupBy(summaries, ({ scenario }) => scenario)
    .flatMap((own) => [`### ${title}: ${own[0]!.scenario}`, levelTable(own)])
    .join('\n\n');
}
