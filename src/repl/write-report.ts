// What the model is told of a cell's writes when the cell was cut off before it could deal with them.
import { inspect } from 'node:util';
import { unpack } from '../../sandbox/process/pack.js';
import type { Journal, JournalEntry } from '../calls/journal.js';
import type { CellError } from '../types.js';

const MAX_WRITES_NAMED = 20;
const MAX_WRITE_CHARS = 80;

function clip(text: string): string {
  return text.length > MAX_WRITE_CHARS ? `${text.slice(0, MAX_WRITE_CHARS)}…`.toWellFormed() : text;
}

function argumentsOf({ args }: JournalEntry): unknown[] {
  return args ? (unpack(args) as unknown[]) : [];
}

/** A call as the program might have written it, clipped, and its failure if it had one. */
export function spell(entry: JournalEntry): string {
  const options = { breakLength: Infinity, compact: true, maxStringLength: MAX_WRITE_CHARS / 2 };
  const args = entry.args
    ? clip(
        argumentsOf(entry)
          .map((argument) => inspect(argument, options))
          .join(', '),
      )
    : '…';
  const error = entry.outcome?.error;
  return `${entry.tool}(${args})${error && entry.write !== 'completed' ? ` (${clip(error.message)})` : ''}`;
}

function list(entries: JournalEntry[]): string {
  const more = entries.length - MAX_WRITES_NAMED;
  return entries.slice(0, MAX_WRITES_NAMED).map(spell).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Call it before the calls in progress are aborted. */
export function failedWrites({ entries }: Pick<Journal, 'entries'>): string[] {
  const failed = entries.filter(({ write }) => write === 'failed' || write === 'refused');
  return failed.length > 0 ? [`These writes had failed: ${list(failed)}.`] : [];
}

/** Call it before the calls in progress are aborted. A tool need not obey its signal. */
export function unfinishedWrites({ entries }: Journal): string[] {
  const running = entries.filter(({ write }) => write === 'running');
  return running.length > 0
    ? [`These writes had started, and may or may not have taken effect: ${list(running)}.`]
    : [];
}

/** The error of a cell that did not get to deal with its writes. They are named after the `reasons`. */
export function cutOffError(name: string, reasons: string[], journal: Pick<Journal, 'entries'>): CellError {
  const completed = journal.entries.filter(({ write }) => write === 'completed');
  const running = journal.entries.filter(({ write }) => write === 'running').length;
  const sentences = [
    ...reasons,
    completed.length > 0 ? `These writes had completed: ${list(completed)}.` : 'No write had completed.',
    ...(running > 0 ? [`${running} more had started, and may have taken effect.`] : []),
    ...failedWrites(journal),
  ];
  const writes = completed.map((entry) => ({ tool: entry.tool, args: argumentsOf(entry) }));
  return { name, message: sentences.join(' '), writes };
}

/** The error of a cell whose sandbox was lost. */
export function crashError(message: string, journal: Journal): CellError {
  return cutOffError('SandboxError', [message, 'What this cell did to variables is lost.'], journal);
}
