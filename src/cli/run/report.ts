import { inspect, isDeepStrictEqual } from 'node:util';
import { formatResult } from '../../repl/format-result.js';
import type { CellResult, SpeculationLevel } from '../../types.js';
import { formatDuration } from '../../trace/phases.js';
import { callsIn, type Timeline } from '../../trace/timeline.js';
import { printable } from '../read-text.js';
import { chartLines, heading, legend, paint, rowsOf } from './chart.js';

export interface PlayedCell {
  level: SpeculationLevel;
  /** From the first token to the result. */
  wallMs: number;
  result: CellResult;
  timeline: Timeline;
}

export function sameResult(a: CellResult, b: CellResult): boolean {
  return isDeepStrictEqual([a.output, a.value, a.error, a.attachments], [b.output, b.value, b.error, b.attachments]);
}

/** The chart, on the baseline's scale if there is one, then the totals and what the model would be told. */
export function runText({ level, wallMs, result, timeline }: PlayedCell, baseline: PlayedCell | undefined): string {
  const { claimed, missed, wasted, savedMs } = result.stats;
  const rows = rowsOf(timeline.spans);
  const now = timeline.duration;
  const scale = Math.max(1, now, baseline?.timeline.duration ?? 0);
  const counts = `${claimed} claimed, ${missed} missed, ${wasted} wasted`;
  return [
    `${heading(level, wallMs)}  ${paint('dim', `${counts}, ${formatDuration(savedMs)} of waiting avoided`)}`,
    ...chartLines(rows, { scale, now }),
    legend(rows, now),
    '',
    printable(formatResult(result)),
    '',
  ].join('\n');
}

export function comparisonText(run: PlayedCell, baseline: PlayedCell): string {
  const verdict = sameResult(run.result, baseline.result) ? 'Same result' : paint('red', 'Different results');
  const times = `off ${formatDuration(baseline.wallMs)}, ${run.level} ${formatDuration(run.wallMs)}`;
  return `${verdict}: ${times}, a speed-up of ${paint('bold', `${(baseline.wallMs / run.wallMs).toFixed(1)}×`)}`;
}

export function jsonReport(run: PlayedCell, baseline: PlayedCell | undefined): string {
  const comparison = baseline && {
    off: jsonRun(baseline),
    same: sameResult(run.result, baseline.result),
    speedUp: baseline.wallMs / run.wallMs,
  };
  return JSON.stringify({ ...jsonRun(run), ...comparison }, undefined, 2);
}

function jsonRun({ level, wallMs, result, timeline }: PlayedCell): object {
  const calls = callsIn(timeline.spans).map(({ tool, line, outcome, reason, cause, times }) => {
    return { tool, line, outcome, reason, cause, times };
  });
  const attachments = result.attachments?.map(({ mimeType, data }) => ({
    mimeType,
    data: Buffer.from(data).toString('base64'),
  }));
  return { speculation: level, wallMs, ...result, value: jsonValue(result.value), attachments, calls };
}

/** The value itself where JSON can hold it without loss, and its printed form otherwise. */
function jsonValue(value: unknown): unknown {
  try {
    if (value === undefined || isDeepStrictEqual(JSON.parse(JSON.stringify(value)), value)) return value;
  } catch {
    // A cycle or a BigInt.
  }
  return inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null });
}
