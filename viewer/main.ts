// The script of the page that `sptc trace` writes. It runs in a browser, and takes only pure modules from src/.
import { flatten, outline } from '../src/trace/outline.js';
import type { Trace } from '../src/trace/timeline.js';
import { totalsOf } from '../src/trace/totals.js';
import { element } from './dom.js';
import { peakCalls } from './overview.js';
import { createPanel, type Run } from './panel.js';
import { createLegend, createToolbar } from './toolbar.js';
import { View } from './view.js';

const traces = JSON.parse(document.getElementById('traces')!.textContent) as Trace[];
const runs = traces.map((trace): Run => {
  const roots = outline(trace.spans);
  return { trace, roots, totals: totalsOf(trace, roots) };
});
const view = new View(Math.max(1, ...traces.map((trace) => trace.duration)));
const peak = Math.max(1, ...runs.map(({ roots, trace }) => peakCalls(flatten(roots), trace)));
const panels = runs.map((run, index) => createPanel(run, view, peak, runs[index - 1]));

document.title = `${traces.map((trace) => trace.title).join(' and ')} · sptc timeline`;
document.body.append(createToolbar(view), element('main', '', ...panels), createLegend());
view.showAll();
view.seek(view.duration);
