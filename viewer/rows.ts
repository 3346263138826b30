// The waterfall: a row for each cell and call. Only the rows in sight exist as elements, so scrolling, zooming and
// selecting cost the same with thirty calls as with thirty thousand.
import { phasesOf, roundInterval } from '../src/trace/phases.js';
import type { Span, Trace } from '../src/trace/timeline.js';
import { element, place } from './dom.js';
import { rowParts } from './row.js';
import { type Filter, listRows, type Row } from './tree.js';
import type { View } from './view.js';

const ROW_PIXELS = 20;
const INDENT_PIXELS = 10;
const TICK_PIXELS = 55;

export interface Rows {
  element: HTMLElement;
  filter(filter: Filter | undefined): void;
  /** Selects the next of these spans after the selected row, going round. */
  selectNext(spans: readonly Span[]): void;
}

export function createRows(trace: Trace, view: View, onSelect: (row: Row | undefined) => void): Rows {
  const folded = new Set<Span>();
  const ticks = element('div', 'track');
  const playhead = element('div', 'playhead');
  const content = element('div', 'content');
  const scroller = Object.assign(element('div', 'scroller', content), { role: 'tree', tabIndex: 0 });
  scroller.ariaLabel = 'Cells and calls';
  let filter: Filter | undefined;
  let rows: Row[] = [];
  let selected: Span | undefined;

  const selectedIndex = (): number => rows.findIndex((row) => row.span === selected);

  function relist(): void {
    rows = listRows(trace.spans, folded, filter);
    content.style.height = `${rows.length * ROW_PIXELS}px`;
    draw();
  }

  function draw(): void {
    const first = Math.floor(scroller.scrollTop / ROW_PIXELS);
    const inSight = rows.slice(first, first + Math.ceil(scroller.clientHeight / ROW_PIXELS) + 1);
    content.style.paddingTop = `${first * ROW_PIXELS}px`;
    content.replaceChildren(...inSight.map(drawRow));
    if (rows.length === 0) content.append(element('p', 'empty', filter ? 'No call matches.' : 'Nothing ran.'));
  }

  function drawRow(row: Row): HTMLElement {
    const { span, depth } = row;
    const twisty = element('span', 'twisty');
    twisty.style.marginLeft = `${depth * INDENT_PIXELS}px`;
    const made = element('div', `row ${span.kind}`, ...rowParts(span, twisty, trace, view));
    Object.assign(made, { role: 'treeitem', ariaLevel: depth + 1, ariaSelected: span === selected });
    if (span.children.length > 0) made.ariaExpanded = String(!folded.has(span));
    made.onclick = ({ target, detail }) => {
      if (target === twisty) fold(span, !folded.has(span));
      else if (detail === 2) zoomTo(span);
      else select(row);
    };
    return made;
  }

  function fold(span: Span, shut: boolean): void {
    if (shut) folded.add(span);
    else folded.delete(span);
    relist();
  }

  function zoomTo(span: Span): void {
    const phases = phasesOf(span, trace.duration);
    if (phases.length === 0) return;
    const [from, to] = [phases[0]!.from, phases.at(-1)!.to];
    view.show(from - (to - from) / 10, to + (to - from) / 10);
  }

  function select(row: Row | undefined): void {
    selected = row?.span;
    onSelect(row);
    if (row) {
      const top = selectedIndex() * ROW_PIXELS;
      scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + ROW_PIXELS - scroller.clientHeight));
    }
    draw();
  }

  function redraw(): void {
    const step = roundInterval(((view.to - view.from) * TICK_PIXELS) / Math.max(ticks.clientWidth, TICK_PIXELS));
    ticks.replaceChildren(playhead);
    for (let count = Math.ceil(view.from / step); count * step < view.to; count++) {
      ticks.append(place(element('span', 'tick', tickText(count * step, step)), view.position(count * step)));
    }
    movePlayhead();
    draw();
  }

  function movePlayhead(): void {
    place(playhead, view.position(view.time)).hidden = view.time < view.from || view.time >= view.to;
  }

  const move = (index: number): void => select(rows[Math.max(0, Math.min(index, rows.length - 1))]);
  const keys: Record<string, () => void> = {
    ArrowDown: () => move(selectedIndex() + 1),
    ArrowUp: () => move(selectedIndex() - 1),
    Home: () => move(0),
    End: () => move(Infinity),
    ArrowLeft: () => selected && fold(selected, true),
    ArrowRight: () => selected && fold(selected, false),
    Enter: () => selected && zoomTo(selected),
    Escape: () => select(undefined),
  };
  scroller.onkeydown = (event) => {
    if (event.key in keys) event.preventDefault();
    keys[event.key]?.();
  };
  scroller.onscroll = draw;
  new ResizeObserver(redraw).observe(scroller);
  view.on('range', redraw);
  view.on('time', movePlayhead);

  return {
    element: element('div', 'rows', element('div', 'axis', element('div', 'label'), ticks), scroller),
    filter(next) {
      filter = next;
      scroller.scrollTop = 0;
      relist();
    },
    selectNext(spans) {
      const wanted = new Set(spans);
      const after = selectedIndex() + 1;
      const row = [...rows.slice(after), ...rows.slice(0, after)].find(({ span }) => wanted.has(span));
      if (row) select(row);
    },
  };
}

function tickText(time: number, step: number): string {
  if (time === 0) return '0';
  return step >= 100 ? `${time / 1000} s` : `${Number(time.toFixed(2))} ms`;
}
