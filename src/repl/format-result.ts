import { inspect } from 'node:util';
import { clip } from '../../sandbox/process/clip.js';
import { withoutOwnFrames } from '../../sandbox/process/own-frames.js';
import { readableInspection } from '../../sandbox/process/readable.js';
import type { CellError, CellResult, TextLimits } from '../types.js';
import { DEFAULT_TEXT_LIMITS } from './text-limits.js';
import { untoldWrites } from './write-report.js';

function formatError({ name, message, line, column, toolName }: CellError): string {
  const origin = [toolName && `tool ${toolName}`, line && `line ${line}`, column && `column ${column}`].filter(Boolean);
  return `${name}: ${message}${origin.length > 0 ? ` (${origin.join(', ')})` : ''}`;
}

function formatValue(value: unknown, { valueDepth, valueItems }: TextLimits): string {
  if (typeof value === 'string') return value;
  return readableInspection(inspect(value, { depth: valueDepth, maxArrayLength: valueItems, maxStringLength: null }));
}

/**
 * Joins the parts within `outputChars`. Short parts stay whole, and long ones share what is left equally, so that no
 * amount of output can push out the error or a note.
 */
function fit(parts: string[], outputChars: number): string {
  const fitted = [...parts];
  const shortestFirst = [...parts.keys()].sort((a, b) => parts[a]!.length - parts[b]!.length);
  let room = outputChars - (parts.length - 1);
  for (const [done, place] of shortestFirst.entries()) {
    fitted[place] = clip(parts[place]!, Math.floor(room / (parts.length - done)), outputChars);
    room -= fitted[place].length;
  }
  return fitted.filter(Boolean).join('\n');
}

/**
 * A cell's result as text for the model: its output, then its value or its error and writes, then any notes. The text
 * is never longer than the `limits.outputChars` of the result's REPL.
 */
export function formatResult(result: CellResult): string {
  const { output, value, printed, error, attachments = [], notes } = result;
  const limits = { ...DEFAULT_TEXT_LIMITS, ...result.limits };
  const parts = [
    output.trimEnd(),
    value === undefined ? '' : withoutOwnFrames(formatValue(printed ?? value, limits)),
    attachments.map(({ mimeType, data }, i) => `[Attachment ${i + 1}: ${mimeType}, ${data.length} bytes]`).join('\n'),
    error?.traceback ?? '',
    ...(error ? [formatError(error), ...untoldWrites(error, notes, limits)] : []),
    ...notes.map((note) => `Note: ${note}`),
  ].filter(Boolean);
  return fit(parts.length > 0 ? parts : ['(no output)'], limits.outputChars).toWellFormed();
}
