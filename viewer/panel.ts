// One trace: its heading, the overview chart, the rows, and below them the code and details of the selected row.
import { flatten, isCall, isCell, type Item } from '../src/trace/outline.js';
import { phasesOf } from '../src/trace/phases.js';
import type { Trace } from '../src/trace/timeline.js';
import type { Totals } from '../src/trace/totals.js';
import { createCode } from './code.js';
import { describe } from './details.js';
import { button, element } from './dom.js';
import { createChips, createHeading } from './heading.js';
import { createOverview } from './overview.js';
import { createRows } from './rows.js';
import { type Filter, Tree } from './tree.js';
import type { View } from './view.js';
import { searchText } from './words.js';

export interface Run {
  trace: Trace;
  roots: Item[];
  totals: Totals;
}

export function createPanel({ trace, roots, totals }: Run, view: View, peak: number, baseline?: Run): HTMLElement {
  const items = flatten(roots);
  const calls = new Map(items.filter(isCall).map((item) => [item.span.id, item]));
  const details = element('div', 'details');
  const rows = createRows(new Tree(roots, trace, view), select);
  const code = createCode(items.filter(isCell), view, rows.selectNext);
  let texts: Map<Item, string> | undefined;
  let chosen: Filter | undefined;

  function select(item: Item | undefined): void {
    details.replaceChildren(...(item ? describe(item, trace, linkToCause(item)) : []));
    details.scrollTop = 0;
    if (!item) return;
    const { span } = item;
    // At a call's start, the code shows how much had been written when it was made.
    const phases = phasesOf(span, trace.duration);
    view.seek((span.kind === 'call' ? phases[0]?.from : phases.at(-1)?.to) ?? view.time);
    const cell = isCell(item) ? item : item.parent;
    code.show(cell && isCell(cell) ? cell : undefined, span.kind === 'call' ? span.line : span.error?.line);
  }

  function linkToCause(item: Item): HTMLElement | undefined {
    const other = isCall(item) ? calls.get(item.span.cause?.call ?? '') : undefined;
    if (!other || other === item) return undefined;
    return button('link', () => rows.selectNext([other]), `Go to that call of ${other.span.tool}`);
  }

  function matches(item: Item): boolean {
    if (chosen && !chosen(item)) return false;
    if (!view.search) return true;
    texts ??= new Map(items.map((each) => [each, searchText(each, trace)]));
    return texts.get(item)!.includes(view.search);
  }

  const filter = (): void => rows.filter(chosen || view.search ? matches : undefined);
  view.on('search', filter);
  const chips = createChips(items, (next) => {
    chosen = next;
    filter();
  });

  const heading = createHeading(trace.title, totals, baseline?.totals, chips);
  const inspector = element('div', 'inspector', code.element, details);
  return element('section', '', heading, createOverview(items, trace, view, peak), rows.element, inspector);
}
