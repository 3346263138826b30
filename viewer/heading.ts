// A run's title, time and ending, its reported costs, and the counts that filter its rows.
import { isCall, isCell, type Item, type Status } from '../src/trace/outline.js';
import { amountsText, type Totals } from '../src/trace/totals.js';
import { button, element } from './dom.js';
import type { Filter } from './tree.js';
import { counted, timeText } from './words.js';

interface Chip {
  name: Status | 'threw';
  filter: Filter;
  text(count: number): string;
}

const ALWAYS_SHOWN: readonly Status[] = ['claimed', 'missed', 'wasted'];

const CHIPS: readonly Chip[] = [
  { name: 'failed', filter: (item) => isCell(item) && item.threw, text: (n) => `${counted(n, 'cell')} failed` },
  { name: 'threw', filter: (item) => isCall(item) && item.threw, text: (n) => `${counted(n, 'call')} threw` },
  ...[...ALWAYS_SHOWN, ...(['cancelled', 'suspended', 'unfinished'] as const)].map((name): Chip => ({
    name,
    // The cells of a child that was thrown away are wasted too, but this count is of calls.
    filter: (item) => item.status === name && (name !== 'wasted' || isCall(item)),
    text: (count) => `${count.toLocaleString('en')} ${name}`,
  })),
];

export function createHeading(title: string, totals: Totals, baseline: Totals | undefined, chips: Node): HTMLElement {
  const { ms, ending, reported, reportedWasted } = totals;
  const [cost, wasted] = [amountsText(reported), amountsText(reportedWasted)];
  const verdict =
    ending === 'finished' ? baseline && comparison(totals, baseline) : element('span', 'verdict failed', ending);
  return element(
    'div',
    'summary',
    Object.assign(element('h2', '', title), { title }),
    element('span', 'time', element('strong', '', timeText(ms, ending === 'cut short')), verdict),
    chips,
    cost && element('p', 'cost', `Reported: ${cost}.${wasted && ` Wasted: ${wasted}.`}`),
  );
}

export function createChips(items: readonly Item[], onChange: (filter: Filter | undefined) => void): HTMLElement {
  const made = element('span', 'chips');
  for (const { name, filter, text } of CHIPS) {
    const count = items.filter(filter).length;
    if (count === 0 && !ALWAYS_SHOWN.some((shown) => shown === name)) continue;
    const toggle = (): void => {
      const pressed = chip.ariaPressed !== 'true';
      for (const other of made.children) other.ariaPressed = String(pressed && other === chip);
      onChange(pressed ? filter : undefined);
    };
    const chip = button(`chip ${name}`, toggle, text(count));
    made.append(Object.assign(chip, { disabled: count === 0, ariaPressed: 'false', title: 'Show only these' }));
  }
  return made;
}

/** Times can be compared only if both runs did the same work. */
function comparison(run: Totals, baseline: Totals): HTMLElement | undefined {
  if (baseline.ending !== 'finished') return undefined;
  if (run.setbacks !== baseline.setbacks) return element('span', 'hint', 'not compared: their failures differ');
  const ratio = baseline.ms / run.ms;
  if (!Number.isFinite(ratio) || ratio === 0) return undefined;
  if (ratio >= 1.05) return element('span', 'ratio claimed', `${ratio.toFixed(1)}× sooner`);
  return element('span', 'ratio', ratio > 0.95 ? 'about the same' : `${(1 / ratio).toFixed(1)}× as long`);
}
