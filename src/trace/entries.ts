// Turns a REPL's events into trace entries: plain JSON, with values in their printed form and cut to a size.
import { languageNamed } from '../languages/index.js';
import type { CallEvent, CellError, CellEvent, Tracer } from '../types.js';
import type { CallEntry, CellEntry, Entry, RecordedFailure, ReplEntry, ReportEntry } from './format.js';

/** How much of each argument list, result and output an entry keeps. */
const PAYLOAD_CHARS = 2_000;

/** Prints a value in its REPL's language. There is none where payloads are left out. */
type Preview = ((value: unknown) => string) | undefined;

/** Makes a tracer that hands `onEntry` every event of its REPLs. */
export function traceEntries(onEntry: (entry: Entry) => void, payloads: boolean): Tracer {
  const began = performance.now();
  let repls = 0;
  return {
    attach(repl, parent) {
      const number = ++repls;
      const emit = (time: number, entry: ReplEntry | CellEntry | CallEntry | ReportEntry): void =>
        onEntry({ time: Math.round((time - began) * 100) / 100, repl: number, ...entry });
      const { name, show } = languageNamed(repl.language);
      const preview = payloads ? (value: unknown): string => clip(show(value, PAYLOAD_CHARS)) : undefined;
      const callEntry = callEntries(preview);
      emit(performance.now(), { kind: 'repl', language: name, parent: parent?.id });
      repl.on('cell', (event) => emit(event.time, cellEntry(event, preview)));
      repl.on('call', (event) => emit(event.time, callEntry(event)));
      repl.on('report', ({ time, id, amounts }) => emit(time, { kind: 'report', id, amounts }));
    },
  };
}

function cellEntry(event: CellEvent, preview: Preview): CellEntry {
  const common = { kind: 'cell', cell: event.cell } as const;
  switch (event.type) {
    case 'written':
      return { ...common, type: event.type, text: event.text };
    case 'started':
      return { ...common, type: event.type, source: event.source };
    case 'finished': {
      const { stats, error, output, value, printed } = event.result;
      const shown = preview && {
        output: clip(output),
        value: value === undefined ? undefined : clip(printed ?? preview(value)),
      };
      return { ...common, type: event.type, stats, error: error && failureOf(error, preview !== undefined), ...shown };
    }
    default:
      return { ...common, type: event.type };
  }
}

/** Events repeat a call's arguments and result, and entries do not, so this remembers what each open call has said. */
function callEntries(preview: Preview): (event: CallEvent) => CallEntry {
  const open = new Map<string, { settled: boolean }>();
  return ({ type, id, cell, tool, line, reason, cause, args, result, error }) => {
    const entry: CallEntry = { kind: 'call', type, id, cell, tool, line, reason, cause };
    const known = open.get(id);
    if (error) entry.error = failureOf(error, preview !== undefined);
    if (preview && !known) entry.args = clip(args.map((arg) => preview(arg)).join(', '));
    if (preview && result !== undefined && !known?.settled) entry.result = preview(result);
    if (type === 'claimed' || type === 'ran' || type === 'wasted') open.delete(id);
    else open.set(id, { settled: known?.settled || type === 'settled' });
    return entry;
  };
}

function failureOf({ name, message, line, column, traceback }: CellError, payloads: boolean): RecordedFailure {
  return { name, line, column, ...(payloads && { message: clip(message), traceback: traceback && clip(traceback) }) };
}

function clip(text: string): string {
  return text.length > PAYLOAD_CHARS ? `${text.slice(0, PAYLOAD_CHARS).toWellFormed()}…` : text;
}
