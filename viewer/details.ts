// Everything that the trace knows about the selected row, in words.
import type { Amounts, CallReason } from '../src/types.js';
import type { RecordedFailure } from '../src/trace/format.js';
import { formatDuration, PHASES, phasesOf } from '../src/trace/phases.js';
import type { CallSpan, CellSpan, Span, Trace } from '../src/trace/timeline.js';
import { element } from './dom.js';

const REASONS: Record<CallReason, string> = {
  write: 'The tool writes, so it never runs early.',
  off: 'Speculation was off.',
  'not-foreseen': 'The program asked for it before the shadow could tell that it would.',
  guess: 'It hung on something undecided, and this level does not guess.',
  budget: 'A speculation budget was used up.',
  'back-off': 'Speculation on this tool was backing off after a failure.',
  'not-authorized': '`authorize` said no.',
  'invalid-input': "The arguments did not match the tool's input schema.",
  'after-write': 'It reads what an earlier write or timer might change.',
  stale: 'What the early read had seen may have changed before its claim.',
  failed: 'The early call failed, and such a failure is never delivered.',
  preempted: "The tool's own limit had no room for it beside the real calls.",
  retracted: 'More code or results showed that the program would not make the early call.',
  unclaimed: 'The cell ended without asking for the early call.',
  aborted: 'The cell was aborted, or its REPL disposed.',
};

type Fact = [name: string, text: string | undefined];

export function describe(span: Span, trace: Trace): HTMLElement[] {
  const phases = phasesOf(span, trace.duration).map(({ name, from, to }): Fact => {
    return [PHASES[name], `${formatDuration(to - from)}, from ${formatDuration(from)}`];
  });
  const [title, story, payloads] = span.kind === 'cell' ? aboutCell(span) : aboutCall(span);
  const failure: Fact[] = Object.entries({
    error: span.error && failureText(span.error),
    traceback: span.error?.traceback,
  });
  const facts = [...phases, ...payloads, ...failure].flatMap(([name, text]) =>
    text ? [element('dt', '', name), element('dd', '', text)] : [],
  );
  const note = trace.payloads ? [] : [element('p', 'hint', 'This trace leaves out arguments and results.')];
  return [element('h3', '', title), element('p', '', story), element('dl', '', ...facts), ...note];
}

function aboutCell({ number, language, stats, output, value }: CellSpan): [string, string, Fact[]] {
  const story = stats
    ? `Its claimed calls had run for ${formatDuration(stats.savedMs)} in all before the program asked for them.`
    : 'The trace ends before this cell does.';
  const burst = stats?.burst ? ' The code came all at once, so no call could overlap its generation.' : '';
  const costs = { reported: amountsText(stats?.reported), 'of it wasted': amountsText(stats?.reportedWasted) };
  return [`Cell ${number}`, story + burst, Object.entries({ language, ...costs, output, value })];
}

function aboutCall(call: CallSpan): [string, string, Fact[]] {
  const title = call.line === undefined ? call.tool : `${call.tool}, line ${call.line}`;
  const facts = { reported: amountsText(call.reported), arguments: call.args, result: call.result };
  return [title, storyOf(call), Object.entries(facts)];
}

/** Sums of fractions are rounded, so that 0.1 and 0.2 make 0.3. */
function amountsText(amounts: Amounts = {}): string {
  return Object.entries(amounts)
    .map(([name, amount]) => `${name}: ${Number(amount.toPrecision(12))}`)
    .join(', ');
}

function storyOf({ outcome, reason, times, claimedBy }: CallSpan): string {
  if (outcome === 'unfinished') return 'The trace ends before this call does.';
  if (outcome === 'claimed') {
    const lead = formatDuration((times.requested ?? times.claimed!) - (times.launched ?? times.claimed!));
    const retry = claimedBy === undefined ? '' : ` It was kept for a retry, and cell ${claimedBy} took it.`;
    return `Claimed. It launched ${lead} before the program asked for it.${retry}`;
  }
  const why = reason && Object.hasOwn(REASONS, reason) ? REASONS[reason] : (reason ?? '');
  return `${outcome === 'missed' ? 'Missed: it ran normally.' : 'Wasted.'} ${why}`;
}

function failureText({ name, message, line }: RecordedFailure): string {
  return `${name}${message ? `: ${message}` : ''}${line ? ` (line ${line})` : ''}`;
}
