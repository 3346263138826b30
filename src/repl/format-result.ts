import { inspect } from 'node:util';
import type { CellError, CellResult } from '../types.js';

const MAX_VALUE_CHARS = 20_000;

function formatError({ name, message, line, column, toolName }: CellError): string {
  const origin = [toolName && `tool ${toolName}`, line && `line ${line}`, column && `column ${column}`].filter(Boolean);
  return `${name}: ${message}${origin.length > 0 ? ` (${origin.join(', ')})` : ''}`;
}

function formatValue(value: unknown): string {
  const text =
    typeof value === 'string' ? value : inspect(value, { depth: 6, maxArrayLength: 1000, maxStringLength: null });
  if (text.length <= MAX_VALUE_CHARS) return text;
  const half = MAX_VALUE_CHARS / 2;
  return `${text.slice(0, half)}\n[… ${text.length - MAX_VALUE_CHARS} characters left out …]\n${text.slice(-half)}`;
}

/** A cell's result as text for the model: its output, then its value or error, then any notes. */
export function formatResult({ output, value, printed, error, notes }: CellResult): string {
  const parts = [
    output.trimEnd(),
    value === undefined ? '' : formatValue(printed ?? value),
    error?.traceback,
    error ? formatError(error) : '',
    ...notes.map((note) => `Note: ${note}`),
  ];
  return parts.filter(Boolean).join('\n').toWellFormed() || '(no output)';
}
