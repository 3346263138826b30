// Turns a REPL's events into trace entries: plain JSON, with values in their printed form and cut to a size.
import { inspect } from 'node:util';
import type { CallEvent, CellError, CellEvent, Tracer } from '../types.js';
import type { CallEntry, CellEntry, Entry, RecordedFailure, ReplEntry } from './format.js';

/** How much of each argument list, result and output an entry keeps. */
const PAYLOAD_CHARS = 2_000;

/** Makes a tracer that hands `onEntry` every event of its REPLs. */
export function traceEntries(onEntry: (entry: Entry) => void, payloads: boolean): Tracer {
  const began = performance.now();
  let repls = 0;
  return {
    attach(repl, parent) {
      const number = ++repls;
      const emit = (time: number, entry: ReplEntry | CellEntry | CallEntry): void =>
        onEntry({ time: Math.round((time - began) * 100) / 100, repl: number, ...entry });
      const callEntry = callEntries(payloads);
      emit(performance.now(), { kind: 'repl', parent: parent?.id });
      repl.on('cell', (event) => emit(event.time, cellEntry(event, payloads)));
      repl.on('call', (event) => emit(event.time, callEntry(event)));
    },
  };
}

function cellEntry(event: CellEvent, payloads: boolean): CellEntry {
  const common = { kind: 'cell', cell: event.cell } as const;
  switch (event.type) {
    case 'written':
      return { ...common, type: event.type, text: event.text };
    case 'started':
      return { ...common, type: event.type, source: event.source };
    case 'finished': {
      const { stats, error, output, value } = event.result;
      const shown = payloads && { output: clip(output), value: value === undefined ? undefined : preview(value) };
      return { ...common, type: event.type, stats, error: error && failureOf(error, payloads), ...shown };
    }
    default:
      return { ...common, type: event.type };
  }
}

/** Events repeat a call's arguments and result, and entries do not, so this remembers what each open call has said. */
function callEntries(payloads: boolean): (event: CallEvent) => CallEntry {
  const open = new Map<string, { settled: boolean }>();
  return ({ type, id, cell, tool, line, reason, cause, args, result, error }) => {
    const entry: CallEntry = { kind: 'call', type, id, cell, tool, line, reason, cause };
    const known = open.get(id);
    if (error) entry.error = failureOf(error, payloads);
    if (payloads && !known) entry.args = clip(args.map(preview).join(', '));
    if (payloads && result !== undefined && !known?.settled) entry.result = preview(result);
    if (type === 'claimed' || type === 'ran' || type === 'wasted') open.delete(id);
    else open.set(id, { settled: known?.settled || type === 'settled' });
    return entry;
  };
}

function failureOf({ name, message, line, column }: CellError, payloads: boolean): RecordedFailure {
  return { name, message: payloads ? clip(message) : undefined, line, column };
}

function preview(value: unknown): string {
  return clip(inspect(value, { depth: 4, maxArrayLength: 50, maxStringLength: PAYLOAD_CHARS, customInspect: false }));
}

function clip(text: string): string {
  return text.length > PAYLOAD_CHARS ? `${text.slice(0, PAYLOAD_CHARS).toWellFormed()}…` : text;
}
