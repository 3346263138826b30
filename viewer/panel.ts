// One trace: its totals, the overview chart, the rows, and below them the code and details of the selected row.
import { formatDuration, phasesOf } from '../src/trace/phases.js';
import { type CallSpan, callsIn, type CellSpan, type SpanOutcome, type Trace } from '../src/trace/timeline.js';
import { createCode } from './code.js';
import { describe } from './details.js';
import { button, element } from './dom.js';
import { createOverview } from './overview.js';
import { createRows } from './rows.js';
import type { Row } from './tree.js';
import type { View } from './view.js';

const OUTCOMES: readonly SpanOutcome[] = ['claimed', 'missed', 'wasted', 'unfinished'];

export function createPanel(trace: Trace, view: View, peak: number, baseline: Trace | undefined): HTMLElement {
  const calls = callsIn(trace.spans);
  const details = element('div', 'details');
  const rows = createRows(trace, view, select);
  const code = createCode(view, rows.selectNext);
  let outcome: SpanOutcome | undefined;

  function select(row: Row | undefined): void {
    details.replaceChildren(...(row ? describe(row.span, trace) : []));
    if (!row) return;
    const { span, cell } = row;
    code.show(cell, span.kind === 'call' ? span.line : span.error?.line);
    // At a call's start, the code shows how much had been written when it was made.
    const phases = phasesOf(span, trace.duration);
    view.seek((span.kind === 'call' ? phases[0]?.from : phases.at(-1)?.to) ?? view.time);
  }

  function filter(): void {
    for (const [name, chip] of chips) chip.ariaPressed = String(name === outcome);
    const matches = (call: CallSpan): boolean =>
      (!outcome || call.outcome === outcome) &&
      [call.tool, call.reason, call.args, call.result].some((text) => text?.toLowerCase().includes(view.search));
    rows.filter(outcome || view.search ? matches : undefined);
  }

  const chips = new Map<SpanOutcome, HTMLElement>();
  for (const name of OUTCOMES) {
    const count = calls.filter((call) => call.outcome === name).length;
    if (name === 'unfinished' && count === 0) continue;
    const toggle = (): void => {
      outcome = outcome === name ? undefined : name;
      filter();
    };
    const chip = button(`chip ${name}`, toggle, `${count.toLocaleString('en')} ${name}`);
    chips.set(name, Object.assign(chip, { disabled: count === 0, title: `Show only the ${name} calls` }));
  }
  view.on('search', filter);
  filter();
  code.show(trace.spans.find((span): span is CellSpan => span.kind === 'cell'));

  const summary = element(
    'div',
    'summary',
    element('h2', '', trace.title),
    element('strong', '', formatDuration(trace.duration)),
    baseline && comparison(baseline.duration / trace.duration),
    element('span', 'chips', ...chips.values()),
  );
  const inspector = element('div', 'inspector', code.element, details);
  return element('section', '', summary, createOverview(trace, view, peak), rows.element, inspector);
}

function comparison(ratio: number): HTMLElement | undefined {
  if (!Number.isFinite(ratio) || ratio === 0) return undefined;
  if (ratio >= 1.05) return element('span', 'ratio claimed', `${ratio.toFixed(1)}× sooner`);
  return element('span', 'ratio', ratio > 0.95 ? 'about the same' : `${(1 / ratio).toFixed(1)}× as long`);
}
