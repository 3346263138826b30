// The chart above the rows: how many calls were running at each moment of the whole trace. Dragging on it zooms.
import { isCall, type Item } from '../src/trace/outline.js';
import { type Phase, type PhaseName } from '../src/trace/phases.js';
import type { Trace } from '../src/trace/timeline.js';
import { element, place } from './dom.js';
import { drawnPhases } from './row.js';
import type { View } from './view.js';

const SVG = 'http://www.w3.org/2000/svg';
/** The phases in which a tool is at work, from the top of the stack down. */
const LAYERS: readonly PhaseName[] = ['wasted', 'early', 'waiting'];
/** A pointer that moves less than this share of the chart has clicked, not dragged. */
const MIN_DRAG = 0.005;

/** The number of calls in the given phases, at each time that it changes. */
function counts(phases: readonly Phase[], names: readonly PhaseName[]): [time: number, count: number][] {
  let count = 0;
  return phases
    .filter(({ name, from, to }) => names.includes(name) && from < to)
    .flatMap(({ from, to }) => [[from, 1] as const, [to, -1] as const])
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
    .map(([time, change]) => [time, (count += change)]);
}

function callPhases(items: readonly Item[], trace: Trace): Phase[] {
  return items.filter(isCall).flatMap((call) => drawnPhases(call, trace));
}

export function peakCalls(items: readonly Item[], trace: Trace): number {
  return counts(callPhases(items, trace), LAYERS).reduce((peak, [, count]) => Math.max(peak, count), 0);
}

export function createOverview(items: readonly Item[], trace: Trace, view: View, peak: number): HTMLElement {
  const phases = callPhases(items, trace);
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', `0 ${-peak} ${view.duration} ${peak}`);
  svg.setAttribute('preserveAspectRatio', 'none');
  for (const [index, name] of LAYERS.entries()) {
    if (counts(phases, [name]).length === 0) continue;
    // Each layer is drawn as high as itself and those below it, which then cover their part.
    const steps = counts(phases, LAYERS.slice(index)).map(([time, count]) => `H${time}V${-count}`);
    const path = svg.appendChild(document.createElementNS(SVG, 'path'));
    path.setAttribute('d', `M0 0${steps.join('')}Z`);
    path.classList.add(name);
  }

  const shown = element('div', 'shown');
  const chart = element('div', 'track', svg, shown);
  view.on('range', () => place(shown, view.from / view.duration, view.to / view.duration));

  const timeAt = ({ clientX }: PointerEvent): number => {
    const { left, width } = chart.getBoundingClientRect();
    return ((clientX - left) / width) * view.duration;
  };
  chart.onpointerdown = (down) => {
    const anchor = timeAt(down);
    const dragged = (event: PointerEvent): boolean => Math.abs(timeAt(event) - anchor) > MIN_DRAG * view.duration;
    chart.setPointerCapture(down.pointerId);
    chart.onpointermove = (move) => {
      if (dragged(move)) view.show(Math.min(anchor, timeAt(move)), Math.max(anchor, timeAt(move)));
    };
    chart.onpointerup = (up) => {
      if (!dragged(up)) view.seek(anchor);
    };
  };
  chart.onlostpointercapture = () => (chart.onpointermove = chart.onpointerup = null);

  const label = element('div', 'label', 'Calls running', element('small', '', `at most ${peakCalls(items, trace)}`));
  return element('div', 'overview', label, chart);
}
