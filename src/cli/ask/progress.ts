// Live progress on standard error: the model's words line by line, what its cells gave, and on a terminal a line of
// totals that stays at the bottom.
import { styleText } from 'node:util';
import type { AskEvent, AskStats } from '../../agent/index.js';
import { printable } from '../read-text.js';

export interface Progress {
  onEvent(event: AskEvent): void;
  /** Prints the totals. */
  finish(): void;
}

const RESULT_LINES = 8;
const RESULT_COLUMNS = 200;
const REDRAW_MS = 100;

const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`;

function totals({ turns, calls, inputTokens, outputTokens, wastedCalls, wastedTokens }: AskStats, ms: number): string {
  const tokens = `${count(inputTokens, 'token')} in, ${outputTokens.toLocaleString('en-US')} out`;
  const waste = `wasted ${count(wastedCalls, 'call')}, ${count(wastedTokens, 'token')}`;
  return [`${(ms / 1000).toFixed(1)} s`, count(turns, 'turn'), count(calls, 'sub-call'), tokens, waste].join(' | ');
}

function excerpt(text: string): string {
  const lines = text.split('\n');
  const shown = lines
    .slice(0, RESULT_LINES)
    .map((line) => (line.length > RESULT_COLUMNS ? `${line.slice(0, RESULT_COLUMNS)}…` : line));
  if (lines.length > RESULT_LINES) shown.push(`… ${count(lines.length - RESULT_LINES, 'more line')}`);
  return shown.map((line) => `  > ${line}\n`).join('');
}

export function showProgress(stream: NodeJS.WriteStream): Progress {
  const start = performance.now();
  const colour = stream.isTTY && stream.hasColors();
  let stats: AskStats | undefined;
  /** The model's unfinished line. */
  let pending = '';

  const status = (): string => (stats ? totals(stats, performance.now() - start) : '');
  const clear = (): string => (stream.isTTY ? '\r\x1b[K' : '');
  const redraw = (): unknown => stream.isTTY && stream.write(clear() + status().slice(0, stream.columns - 1));
  const timer = setInterval(redraw, REDRAW_MS).unref();

  function print(lines: string, style: 'dim' | 'cyan' | 'yellow'): void {
    stream.write(clear() + (colour ? styleText(style, printable(lines)) : printable(lines)));
  }

  function flush(): void {
    if (pending) print(`${pending}\n`, 'dim');
    pending = '';
  }

  return {
    onEvent(event) {
      if (event.type === 'stats') {
        stats = event.stats;
      } else if (event.type === 'result') {
        flush();
        print(`${excerpt(event.text)}\n`, 'cyan');
      } else if (event.type === 'note') {
        flush();
        print(`[${event.text}]\n`, 'yellow');
      } else {
        const end = event.text.lastIndexOf('\n') + 1;
        if (end > 0) print(pending + event.text.slice(0, end), 'dim');
        pending = (end > 0 ? '' : pending) + event.text.slice(end);
      }
    },
    finish() {
      clearInterval(timer);
      flush();
      // A run in which the model never spoke has only its error to report.
      stream.write(clear() + (stats?.outputTokens ? `${status()}\n` : ''));
    },
  };
}
