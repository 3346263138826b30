import { formatDuration, phasesOf } from '../src/trace/phases.js';
import type { Span, Trace } from '../src/trace/timeline.js';
import { element, place } from './dom.js';
import type { View } from './view.js';

/** The three columns of a row: what it is, when it happened, and how it ended. */
export function rowParts(span: Span, twisty: HTMLElement, trace: Trace, view: View): HTMLElement[] {
  return [label(span, twisty), bars(span, trace, view), status(span)];
}

function label(span: Span, twisty: HTMLElement): HTMLElement {
  if (span.kind === 'cell') return element('div', 'label', twisty, element('b', '', `Cell ${span.number}`));
  const line = span.line !== undefined && element('span', 'line', `L${span.line}`);
  const args = span.args !== undefined && element('bdi', '', span.args.slice(0, 120));
  return element('div', 'label', twisty, line, element('b', '', span.tool), args);
}

function bars(span: Span, trace: Trace, view: View): HTMLElement {
  const track = element('div', 'track');
  for (const { name, from, to } of phasesOf(span, trace.duration)) {
    if (to < view.from || from > view.to) continue;
    const [left, right] = [Math.max(0, view.position(from)), Math.min(1, view.position(to))];
    track.append(
      Object.assign(place(element('i', `phase ${name}`), left, right), { title: formatDuration(to - from) }),
    );
  }
  const claimed = span.kind === 'call' ? span.times.claimed : undefined;
  if (claimed !== undefined) track.append(place(element('i', 'claim'), view.position(claimed)));
  return track;
}

function status(span: Span): HTMLElement {
  if (span.kind === 'cell') return element('div', 'status failed', span.error?.name);
  const { outcome, reason, error } = span;
  const threw = outcome === 'missed' && error && element('b', 'failed', ' threw');
  return element('div', `status ${outcome}`, outcome, reason && element('span', '', ` ${reason}`), threw);
}
