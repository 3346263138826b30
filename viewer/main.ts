// The script of the page that `sptc trace` writes. It runs in a browser, and takes only pure modules from src/.
import type { Trace } from '../src/trace/timeline.js';
import { element } from './dom.js';
import { peakCalls } from './overview.js';
import { createPanel } from './panel.js';
import { createLegend, createToolbar } from './toolbar.js';
import { View } from './view.js';

const traces = JSON.parse(document.getElementById('traces')!.textContent) as Trace[];
const view = new View(Math.max(1, ...traces.map((trace) => trace.duration)));
const peak = Math.max(1, ...traces.map(peakCalls));
const panels = traces.map((trace, index) => createPanel(trace, view, peak, traces[index - 1]));

document.title = `${traces.map((trace) => trace.title).join(' and ')} · sptc timeline`;
document.body.append(createToolbar(view), element('main', '', ...panels), createLegend());
view.showAll();
view.seek(view.duration);
