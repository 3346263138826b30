// A cell's code as it stood at the playhead: what had streamed is solid, and the rest is faint. The text is two nodes
// whatever its length, and the marks for lines with calls are laid over it.
import type { CallSpan, CellSpan } from '../src/trace/timeline.js';
import { button, element } from './dom.js';
import type { View } from './view.js';

const LINE_PIXELS = 17;

export interface Code {
  element: HTMLElement;
  show(cell: CellSpan | undefined, line?: number): void;
}

export function createCode(view: View, onPick: (calls: readonly CallSpan[]) => void): Code {
  const written = element('span', 'written');
  const unwritten = element('span', 'unwritten');
  const numbers = element('pre', 'numbers');
  const marks = element('div', 'marks');
  const current = element('div', 'current');
  const sheet = element('div', 'sheet', current, marks, numbers, element('pre', 'text', written, unwritten));
  const pane = Object.assign(element('div', 'code', sheet), { tabIndex: 0 });
  let cell: CellSpan | undefined;
  // What is on the screen, so that a playhead that moves while no text arrives costs nothing.
  let drawn: { text: string; length: number } | undefined;

  function draw(): void {
    const { text, length } = cell ? textAt(cell, view.time) : { text: '', length: 0 };
    if (drawn?.text === text && drawn.length === length) return;
    drawn = { text, length };
    const withPlainBreaks = (part: string): string => part.replace(lineBreaksOf(cell), '\n');
    written.textContent = withPlainBreaks(text.slice(0, length));
    unwritten.textContent = withPlainBreaks(text.slice(length));
    const lines = text ? withPlainBreaks(text).trimEnd().split('\n') : [];
    numbers.textContent = lines.map((_, index) => index + 1).join('\n');
  }

  function mark(line: number, calls: CallSpan[]): HTMLElement {
    const outcome = calls.every((call) => call.outcome === calls[0]!.outcome) ? calls[0]!.outcome : 'mixed';
    const made = button(`mark ${outcome}`, () => onPick(calls), `${calls.length}×`);
    made.title = `Step through the calls from line ${line}`;
    return atLine(made, line);
  }

  view.on('time', draw);
  return {
    element: pane,
    show(next, line) {
      if (next !== cell) {
        const byLine = Map.groupBy(next?.children ?? [], (call) => call.line);
        marks.replaceChildren(...[...byLine].flatMap(([number, calls]) => (number ? [mark(number, calls)] : [])));
      }
      cell = next;
      draw();
      atLine(current, line ?? 1).hidden = line === undefined;
      if (line === undefined) return;
      const top = (line - 1) * LINE_PIXELS - pane.scrollTop;
      if (top < 0 || top > pane.clientHeight - 2 * LINE_PIXELS) pane.scrollTop += top - pane.clientHeight / 2;
    },
  };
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
