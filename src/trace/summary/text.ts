import { formatDuration } from '../phases.js';
import { amountsText } from '../totals.js';
import type { Summary } from './index.js';

const TOOLS_SHOWN = 5;

/** The summary for a person to read. It holds text from the trace, which the caller must make safe for a terminal. */
export function summaryText(summary: Summary): string {
  const ran = summary.cells.count + summary.calls.count > 0;
  const body = ran ? [timeLines(summary), speculationLines(summary), changeLines(summary)] : [['Nothing ran.']];
  const sections = [heading(summary), ...body];
  return sections.map((lines) => lines.map((line) => line.replaceAll('\n', ' ')).join('\n')).join('\n\n');
}

function heading({ title, ending, totalMs, cells, calls: { count, threw, ...calls }, reported }: Summary): string[] {
  const counts = Object.entries(calls).flatMap(([name, number]) => (number ? [`${number} ${name}`] : []));
  // A call that threw also has one of the endings, which add up to the count.
  const parts = `${counts.join(', ')}${threw ? `; ${threw} of them threw` : ''}`;
  const cost = amountsText(reported);
  return [
    `${title}: ${ending === 'cut short' ? 'at least ' : ''}${formatDuration(totalMs)}, ${ending}`,
    `Cells: ${cells.count}${cells.failed ? ` (${cells.failed} failed)` : ''}. Calls: ${count}${count ? ` (${parts})` : ''}.`,
    ...(cost ? [`Reported: ${cost}.`] : []),
  ];
}

function timeLines({ time, totalMs }: Summary): string[] {
  const line = (ms: number, text: string): string[] => {
    const percent = `${Math.round((100 * ms) / totalMs)}%`;
    return ms > totalMs / 200 ? [`${formatDuration(ms).padStart(10)} ${percent.padStart(4)}  ${text}`] : [];
  };
  return [
    'Where the time went',
    ...line(time.toolsMs, 'waiting for tools'),
    ...time.tools.slice(0, TOOLS_SHOWN).flatMap(({ tool, ms }) => line(ms, `  ${tool}`)),
    ...line(time.queuedMs, 'waiting for authorize or for a slot'),
    ...line(time.runningMs, 'computing or sleeping'),
    ...line(time.streamingMs, 'code streaming'),
    ...line(time.betweenMs, 'no code streaming or running'),
  ];
}

function speculationLines({ totalMs, savedMs, mostSavedMs, wasted, estimate, calls, caveats }: Summary): string[] {
  const lines = ['Speculation (times are estimates, from replaying the trace)'];
  const wasOn = !estimate || calls.claimed + calls.wasted > 0;
  if (wasOn) {
    const cost = amountsText(wasted.reported);
    const waste = `${wasted.calls} ${wasted.calls === 1 ? 'call' : 'calls'}, ${formatDuration(wasted.toolMs)} of tool time`;
    lines.push(
      `  It ${savedMs <= -1 ? 'cost' : 'saved'} ${formatDuration(Math.abs(savedMs))}: at 'off' the run would have taken ${formatDuration(totalMs + savedMs)}.`,
      `  It wasted ${wasted.calls ? waste : 'no calls'}${cost && `, ${cost}`}.`,
    );
  }
  if (estimate) {
    const ratio = estimate.totalMs > 0 ? ` (${(totalMs / estimate.totalMs).toFixed(1)}× sooner)` : '';
    const gain = `save ${formatDuration(estimate.savedMs)}, and the run would take ${formatDuration(estimate.totalMs)}`;
    lines.push(`  It was ${wasOn ? 'off in some cells' : 'off'}. At 'balanced' it would ${gain}${ratio}.`);
  }
  lines.push(
    `  The most that it could have saved is ${formatDuration(Math.max(0, mostSavedMs))}, with the tools as they are declared.`,
  );
  return [...lines, ...caveats.map((caveat) => `  ${caveat}`)];
}

function changeLines({ changes, estimate }: Summary): string[] {
  if (changes.length === 0) return ['No change to the tools or the settings would gain much.'];
  return [
    `Changes that would gain most${estimate ? ' (the others add to turning speculation on)' : ''}`,
    ...changes.map(({ change, gainMs }) => `${formatDuration(gainMs).padStart(10)}  ${change}`),
  ];
}
