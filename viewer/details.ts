// Everything that the trace knows about the selected row, in words. An error comes first, then how it ended and why.
import { explain } from '../src/trace/causes.js';
import { isCall, isCell, type Item } from '../src/trace/outline.js';
import { formatDuration, PHASES, phasesOf } from '../src/trace/phases.js';
import type { CallSpan, CellSpan, Trace } from '../src/trace/timeline.js';
import { amountsText, endOf } from '../src/trace/totals.js';
import { element } from './dom.js';
import { counted, failureText, timeText } from './words.js';

type Facts = Record<string, string | undefined>;

/** `link` leads to the call that this one waited for. */
export function describe(item: Item, trace: Trace, link: HTMLElement | undefined): HTMLElement[] {
  const { span, name, status, thrownAwayWith } = item;
  const story = thrownAwayWith
    ? `Thrown away. It served an early call to ${thrownAwayWith.tool}, which the program never claimed.`
    : span.kind === 'cell'
      ? cellStory(span, item, trace)
      : callStory(span, item, trace);
  const explained = isCall(item) && !thrownAwayWith && (status === 'missed' || status === 'wasted');
  const change = explained ? explain(item.span)?.change : undefined;
  const phases = phasesOf(span, trace.duration).map(({ name, from, to, open }) => [
    PHASES[name],
    `${timeText(to - from, open)}, from ${formatDuration(from)}`,
  ]);
  const facts = [...phases, ...Object.entries(span.kind === 'cell' ? cellFacts(span) : callFacts(span))];
  const place = isCall(item) && item.span.line ? `, line ${item.span.line} of ${item.parent?.name ?? 'its cell'}` : '';
  return [
    element('h3', '', name + place),
    span.error && element('pre', 'error', [failureText(span.error), span.error.traceback].join('\n').trimEnd()),
    element('p', '', story, link),
    change && element('p', 'change', element('b', '', 'What to change: '), change),
    element(
      'dl',
      '',
      ...facts.flatMap(([term, text]) => (text ? [element('dt', '', term), element('dd', '', text)] : [])),
    ),
    !trace.payloads && element('p', 'hint', 'This trace leaves out arguments and results.'),
  ].filter((part) => part instanceof HTMLElement);
}

function cellStory({ times, stats }: CellSpan, { status, children }: Item, trace: Trace): string {
  const waiting = children.filter(isCall).find((call) => call.status === status && 'requested' in call.span.times);
  const wait = waiting ? ` It had waited ${waitOf(waiting.span, trace)} for ${waiting.span.tool}.` : '';
  if (status === 'unfinished') return `Unfinished: the trace ends before this cell does.${wait}`;
  if (status === 'cancelled') return `Cancelled ${times.started === undefined ? 'before' : 'while'} it ran.${wait}`;
  if (status === 'suspended') {
    const resumed = waiting?.span.resumed ? 'A later cell resumed it.' : 'It is not resumed in this trace.';
    return `Suspended until ${waiting?.span.tool ?? 'a call'} is approved. ${resumed}`;
  }
  const saved = stats?.savedMs
    ? `Its claimed calls had run for ${formatDuration(stats.savedMs)} in all before the program asked for them.`
    : 'No call had a head start.';
  return stats?.burst ? `${saved} The code came all at once, so no call could overlap its generation.` : saved;
}

function callStory(call: CallSpan, { status, parent }: Item, trace: Trace): string {
  const { times, claimedBy, resumed } = call;
  const waited = times.requested === undefined ? '' : ` The program had waited ${waitOf(call, trace)} for it.`;
  switch (status) {
    case 'unfinished':
      return `Unfinished: the trace ends before this call does.${waited}`;
    case 'cancelled': {
      const ended = parent && isCell(parent) && parent.status !== 'cancelled';
      return `Cancelled after ${waitOf(call, trace)} of waiting${ended ? ', because its cell ended' : ''}.`;
    }
    case 'suspended':
      return `Suspended: authorize put its answer off. ${resumed ? 'It was asked again when the cell resumed.' : ''}`;
    case 'claimed': {
      const lead = formatDuration((times.requested ?? times.claimed!) - (times.launched ?? times.claimed!));
      const retry = claimedBy === undefined ? '' : ` It was kept for a retry, and cell ${claimedBy} took it.`;
      return `Claimed. It launched ${lead} before the program asked for it.${retry}`;
    }
    case 'missed':
      return `Missed: no early result was used. ${explain(call)?.why ?? ''}`;
    default: {
      // What a failed cell leaves is kept for a retry, so the recorded cause is only what ended that wait.
      const leftOver = parent && isCell(parent) && parent.threw && call.cause?.kind === 'cell' && !waited;
      const why = leftOver ? 'Its cell failed before asking for it, and no retry claimed it.' : explain(call)?.why;
      return `Wasted. ${why ?? ''}${waited}`;
    }
  }
}

function waitOf(call: CallSpan, trace: Trace): string {
  return timeText(endOf(call, trace) - call.times.requested!, call.outcome === 'unfinished');
}

function cellFacts({ language, speculation, stats, output, value }: CellSpan): Facts {
  const costs = { reported: amountsText(stats?.reported), 'of it wasted': amountsText(stats?.reportedWasted) };
  return { language, level: speculation?.level, ...costs, output, value };
}

function callFacts({ reported, args, result, progress }: CallSpan): Facts {
  const left = progress ? progress.count - progress.latest.length : 0;
  const reports = progress?.latest.map(([time, data = '']) => `${formatDuration(time)}  ${data}`) ?? [];
  if (left > 0) reports.unshift(`(${counted(left, 'earlier report')})`);
  return { reported: amountsText(reported), arguments: args, result, progress: reports.join('\n') };
}
