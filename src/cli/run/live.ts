// Redraws the chart in place while a cell streams and runs. A frame never outgrows the terminal, since lines that
// have scrolled away cannot be erased.
import { Writable } from 'node:stream';
import { roundInterval } from '../../trace/phases.js';
import type { Timeline } from '../../trace/timeline.js';
import { divertConsole } from '../output.js';
import { chartLines, heading, paint, rowsOf } from './chart.js';
import type { ProgressLines } from './progress-lines.js';

const FRAME_MS = 80;
// Line by line, since some terminals copy a screen that is cleared whole into their history.
const ERASE_LINE_ABOVE = '\x1b[A\x1b[2K';
// With wrapping off, a line takes one row however wide its characters turn out to be.
const NO_WRAP = '\x1b[?7l';
const WRAP = '\x1b[?7h';

export function canDrawLive(): boolean {
  return process.stdout.isTTY && process.env.TERM !== 'dumb';
}

/** Returns a function that stops drawing and erases the chart. Progress goes below it, in at most a third of the rows. */
export function drawLive(level: string, timeline: Timeline, progress: ProgressLines, leastScale = 0): () => void {
  const { stdout, stderr } = process;
  const began = performance.now();
  let height = 0;

  function replace(lines: string[]): void {
    stdout.write(ERASE_LINE_ABOVE.repeat(height) + NO_WRAP + lines.map((line) => `${line}\n`).join('') + WRAP);
    height = lines.length;
  }

  // What a tool logs goes above the chart. Below it, the next frame would erase the log and leave the old chart.
  divertConsole(
    new Writable({
      write(chunk: Buffer, _encoding, done): void {
        replace([]);
        stderr.write(chunk);
        done();
      },
    }),
  );

  const timer = setInterval(() => {
    const now = Math.max(performance.now() - began, timeline.duration);
    const scale = now < leastScale ? leastScale : roundInterval(Math.max(now, 2000));
    const rows = rowsOf(timeline.spans);
    const below = [...progress.latest.values()].slice(0, Math.floor(stdout.rows / 3)).map((line) => paint('dim', line));
    const hidden = Math.max(0, rows.length - Math.max(2, stdout.rows - 4 - below.length));
    // The cell's own row stays, above the newest calls.
    rows.splice(1, hidden);
    const more = hidden > 0 ? `  (${hidden} earlier calls not shown)` : '';
    replace([heading(level, now) + more, ...chartLines(rows, { scale, now }), ...below]);
  }, FRAME_MS).unref();

  return () => {
    clearInterval(timer);
    divertConsole();
    replace([]);
  };
}
