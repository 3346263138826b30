// A cell's code as it stood at the playhead: what had streamed is solid, and the rest is faint. The text is two nodes
// whatever its length, and the marks for lines with calls are laid over it.
import { isCall, type Item } from '../src/trace/outline.js';
import { phasesOf } from '../src/trace/phases.js';
import type { CallSpan, CellSpan } from '../src/trace/timeline.js';
import { beginningOf, endOf } from '../src/trace/totals.js';
import { button, element } from './dom.js';
import type { View } from './view.js';

const LINE_PIXELS = 17;

type Cell = Item<CellSpan>;

export interface Code {
  element: HTMLElement;
  show(cell: Cell | undefined, line?: number): void;
}

export function createCode(cells: readonly Cell[], view: View, onPick: (calls: readonly Item[]) => void): Code {
  const caption = element('span', '');
  const written = element('span', 'written');
  const unwritten = element('span', 'unwritten');
  const numbers = element('pre', 'numbers');
  const marks = element('div', 'marks');
  const current = element('div', 'current');
  const sheet = element('div', 'sheet', current, marks, numbers, element('pre', 'text', written, unwritten));
  const pane = Object.assign(element('div', 'code', element('div', 'caption', caption), sheet), { tabIndex: 0 });
  let cell: Cell | undefined;
  // What is on the screen, so that a playhead that moves while no text arrives costs nothing.
  let drawn: { text: string; length: number } | undefined;

  function draw(): void {
    const { text, length } = cell ? textAt(cell.span, view.time) : { text: '', length: 0 };
    if (drawn?.text === text && drawn.length === length) return;
    drawn = { text, length };
    const withPlainBreaks = (part: string): string => part.replace(lineBreaksOf(cell?.span), '\n');
    written.textContent = withPlainBreaks(text.slice(0, length));
    unwritten.textContent = withPlainBreaks(text.slice(length));
    const lines = text ? withPlainBreaks(text).trimEnd().split('\n') : [];
    numbers.textContent = lines.map((_, index) => index + 1).join('\n');
    if (length < text.length) scrollTo(written.textContent.split('\n').length);
  }

  function scrollTo(line: number): void {
    const top = (line - 1) * LINE_PIXELS - pane.scrollTop;
    if (top < 0 || top > pane.clientHeight - 2 * LINE_PIXELS) pane.scrollTop += top - pane.clientHeight / 2;
  }

  function mark(line: number, calls: Item<CallSpan>[]): HTMLElement {
    const status = calls.every((call) => call.status === calls[0]!.status) ? calls[0]!.status : 'mixed';
    const made = button(`mark ${status}`, () => onPick(calls), `${calls.length}×`);
    made.title = `Step through the calls from line ${line}`;
    return atLine(made, line);
  }

  function show(next: Cell | undefined, line?: number): void {
    if (next !== cell) {
      const byLine = Map.groupBy(next?.children.filter(isCall) ?? [], (call) => call.span.line);
      marks.replaceChildren(...[...byLine].flatMap(([number, calls]) => (number ? [mark(number, calls)] : [])));
      caption.textContent = next ? `${next.name}${next.parent ? ` of ${next.parent.name}` : ''}` : '';
    }
    cell = next;
    draw();
    atLine(current, line ?? 1).hidden = line === undefined;
    if (line !== undefined) scrollTo(line);
  }

  current.hidden = true;
  view.on('time', () => {
    const next = cellAt(cells, cell, view);
    if (next === cell) draw();
    else show(next);
  });
  return { element: pane, show };
}

/** The cell that is streaming at the playhead. If none is, the one that is `shown` while it lasts, and then the latest. */
function cellAt(cells: readonly Cell[], shown: Cell | undefined, view: View): Cell | undefined {
  const { time, duration } = view;
  const streams = ({ span }: Cell): boolean =>
    phasesOf(span, duration).some(({ name, from, to }) => name === 'writing' && from <= time && time <= to);
  const begun = ({ span }: Cell): boolean => beginningOf(span) <= time;
  if (shown && streams(shown)) return shown;
  const lasting = shown && begun(shown) && time <= endOf(shown.span, view) ? shown : undefined;
  return cells.find(streams) ?? lasting ?? cells.findLast((cell) => !cell.parent && begun(cell)) ?? cells[0];
}

function textAt({ streamed, writes, source, times }: CellSpan, time: number): { text: string; length: number } {
  if (source !== undefined && time >= times.started!) return { text: source, length: source.length };
  return { text: streamed || (source ?? ''), length: writes.findLast(([at]) => at <= time)?.[1] ?? 0 };
}

/** What ends a line in the cell's language, apart from the line feed, which is all that `<pre>` counts. */
function lineBreaksOf(cell: CellSpan | undefined): RegExp {
  return cell?.language === 'javascript' ? /\r\n?|[\u2028\u2029]/g : /\r\n?/g;
}

function atLine(placed: HTMLElement, line: number): HTMLElement {
  placed.style.top = `${(line - 1) * LINE_PIXELS}px`;
  return placed;
}
