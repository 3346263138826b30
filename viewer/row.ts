import type { Item } from '../src/trace/outline.js';
import { type Phase, phasesOf } from '../src/trace/phases.js';
import type { Trace } from '../src/trace/timeline.js';
import { element, place } from './dom.js';
import type { Row } from './tree.js';
import type { View } from './view.js';
import { lengthText, noteOf, timeText } from './words.js';

const INDENT_PIXELS = 10;

/** A row has three columns: what it is, when it happened, and how long it took and how it ended. */
export function createRow(row: Row, trace: Trace, view: View): HTMLElement {
  const { item, depth, expanded } = row;
  const ending = element('div', 'ending', element('span', 'length', lengthText(item, trace)), status(item));
  const made = element('div', `row ${item.span.kind}`, label(row), bars(item, trace, view), ending);
  return Object.assign(made, { role: 'treeitem', ariaLevel: depth + 1, ariaExpanded: expanded });
}

function label({ item: { span, name, failuresBelow }, depth, expanded }: Row): HTMLElement {
  const twisty = element('span', 'twisty');
  twisty.style.marginLeft = `${depth * INDENT_PIXELS}px`;
  const hidden = expanded === false && failuresBelow > 0 && element('span', 'badge', `${failuresBelow} failed`);
  const line = span.kind === 'call' && span.line !== undefined && element('span', 'line', `L${span.line}`);
  const rest =
    span.kind === 'cell'
      ? element('span', 'language', span.language)
      : span.args !== undefined && element('bdi', '', span.args.slice(0, 120));
  return element('div', 'label', twisty, hidden, line, element('b', '', name), rest);
}

/** All the work of a call that was thrown away is drawn as wasted. */
export function drawnPhases({ span, thrownAwayWith }: Item, trace: Trace): Phase[] {
  return phasesOf(span, trace.duration).map((phase) =>
    thrownAwayWith && (phase.name === 'early' || phase.name === 'waiting') ? { ...phase, name: 'wasted' } : phase,
  );
}

function bars(item: Item, trace: Trace, view: View): HTMLElement {
  const { span } = item;
  const track = element('div', 'track');
  for (const { name, from, to, open } of drawnPhases(item, trace)) {
    if (to < view.from || from > view.to) continue;
    const bar = element('i', `phase ${name}${open ? ' open' : ''}`);
    bar.title = timeText(to - from, open);
    track.append(place(bar, Math.max(0, view.position(from)), Math.min(1, view.position(to))));
  }
  if (span.kind === 'cell') return track;
  for (const [time] of span.progress?.latest ?? []) track.append(place(element('i', 'progress'), view.position(time)));
  if (item.status === 'claimed') track.append(place(element('i', 'claim'), view.position(span.times.claimed!)));
  return track;
}

function status(item: Item): HTMLElement {
  const note = noteOf(item);
  const threw = item.threw && item.span.kind === 'call' && element('b', 'failed', 'threw ');
  const word = item.status !== 'finished' && item.status;
  const made = element('div', `status ${item.status}`, threw, word, note && element('span', '', ` ${note}`));
  return Object.assign(made, { title: made.textContent });
}
