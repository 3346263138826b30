// The docs' chart: a panel for each scenario, and in it a bar of wall time for each style and level.
import type { Scenario } from '../simulated/scenarios.js';
import { groupBy, type Summary } from './summary.js';
import { describeScenario } from './tables.js';

const COLOURS = { off: '#a3a9b1', cautious: '#8fc1e3', balanced: '#1769aa', aggressive: '#e08a2e' };
const [LABEL_WIDTH, BARS_WIDTH, PANEL_WIDTH, ROW_HEIGHT, BAR_HEIGHT, TOP] = [95, 290, 470, 62, 12, 105];

const text = (x: number, y: number, content: string, attributes = ''): string =>
  `<text x="${x.toFixed(1)}" y="${y}"${attributes}>${content}</text>`;
const box = (x: number, y: number, width: number, fill: string): string =>
  `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT - 1}" fill="${fill}"/>`;

function panel(scenario: Scenario, summaries: Summary[], left: number): string[] {
  const scale = BARS_WIDTH / Math.max(...summaries.map(({ wallMs }) => wallMs));
  const x = left + LABEL_WIDTH;
  const rows = groupBy(summaries, ({ style }) => style).flatMap((levels, row) => {
    const middle = TOP + (row + 0.5) * ROW_HEIGHT;
    const bars = levels.flatMap(({ level, wallMs, speedUp, shareOfLimit = 0 }, index) => {
      const y = middle + (index - levels.length / 2) * BAR_HEIGHT;
      const label = level === 'off' ? `${(wallMs / 1000).toFixed(1)} s` : `${speedUp?.toFixed(2)}×`;
      return [
        box(x, y, wallMs * scale, COLOURS[level]),
        box(x + wallMs * shareOfLimit * scale - 0.75, y, 1.5, '#000'),
        text(x + wallMs * Math.max(1, shareOfLimit) * scale + 5, y + 9.5, label, ' font-size="11"'),
      ];
    });
    return [text(x - 8, middle + 4, levels[0]!.style, ' text-anchor="end"'), ...bars];
  });
  const [name, settings] = [`Server ${scenario.kind}`, describeScenario(scenario)];
  return [text(left + 10, TOP - 24, name, ' font-weight="bold"'), text(left + 10, TOP - 7, settings), ...rows];
}

export function chart(scenarios: readonly Scenario[], summaries: Summary[]): string {
  const width = scenarios.length * PANEL_WIDTH;
  const height = TOP + new Set(summaries.map(({ style }) => style)).size * ROW_HEIGHT + 10;
  const title = 'Wall time and speed-up over off: simulated server, scripted trajectories';
  const legend = Object.entries({ ...COLOURS, limit: '#000' }).flatMap(([name, colour], index) => {
    const [x, size] = [10 + index * 105, name === 'limit' ? 1.5 : 14];
    return [box(x, 39, size, colour), text(x + size + 6, 49, name)];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(10, 25, title, ' font-size="16" font-weight="bold"'),
    ...legend,
    ...scenarios.flatMap((scenario, index) =>
      panel(
        scenario,
        summaries.filter((summary) => summary.scenario === scenario.name),
        index * PANEL_WIDTH,
      ),
    ),
    '</svg>\n',
  ].join('\n');
}
