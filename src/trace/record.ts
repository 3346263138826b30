import { closeSync, openSync, writeFileSync } from 'node:fs';
import { inspect } from 'node:util';
import type { CallEvent, CellError, CellEvent, Tracer } from '../core/types.js';
import {
  type CallEntry,
  type CellEntry,
  type Entry,
  type Failure,
  FORMAT,
  type Header,
  type ReplEntry,
  VERSION,
} from './format.js';

/** How much of each argument list, result and output a trace keeps. */
const PAYLOAD_CHARS = 2_000;

export interface TraceOptions {
  /** Names the run on its page. Default: the file's name. */
  title?: string;
  /** Record arguments, results, output and error messages. The code is always recorded. Default: true. */
  payloads?: boolean;
}

export interface TraceRecorder extends Tracer, Disposable {
  /** Stops recording and closes the file. Throws if a write had failed. */
  close(): void;
}

/**
 * Makes a tracer, for the REPL's `trace` option, that writes every event to `file` as it happens.
 * Several REPLs may share it, and REPLs with a `parent` join their parent's.
 */
export function recordTrace(file: string, { title, payloads = true }: TraceOptions = {}): TraceRecorder {
  const began = performance.now();
  let descriptor: number | undefined = openSync(file, 'w');
  // A full disk must not fail a cell, so the failure waits for `close`.
  let failure: unknown;
  let repls = 0;

  function write(line: Header | Entry): void {
    if (descriptor === undefined || failure) return;
    try {
      writeFileSync(descriptor, `${JSON.stringify(line)}\n`);
    } catch (error) {
      failure = error;
    }
  }

  function close(): void {
    if (descriptor === undefined) return;
    closeSync(descriptor);
    descriptor = undefined;
    if (failure) throw new Error(`The trace in ${file} is incomplete: ${String(failure)}`, { cause: failure });
  }

  write({ format: FORMAT, version: VERSION, title, payloads });
  return {
    attach(repl, parent) {
      const number = ++repls;
      const record = (time: number, entry: ReplEntry | CellEntry | CallEntry): void =>
        write({ time: Math.round((time - began) * 100) / 100, repl: number, ...entry });
      const callEntry = callEntries(payloads);
      record(performance.now(), { kind: 'repl', parent: parent?.id });
      repl.on('cell', (event) => record(event.time, cellEntry(event, payloads)));
      repl.on('call', (event) => record(event.time, callEntry(event)));
    },
    close,
    [Symbol.dispose]: close,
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
  return ({ type, id, cell, tool, line, reason, args, result, error }) => {
    const entry: CallEntry = { kind: 'call', type, id, cell, tool, line, reason };
    const known = open.get(id);
    if (error) entry.error = failureOf(error, payloads);
    if (payloads && !known) entry.args = clip(args.map(preview).join(', '));
    if (payloads && result !== undefined && !known?.settled) entry.result = preview(result);
    if (type === 'claimed' || type === 'ran' || type === 'wasted') open.delete(id);
    else open.set(id, { settled: known?.settled || type === 'settled' });
    return entry;
  };
}

function failureOf({ name, message, line, column }: CellError, payloads: boolean): Failure {
  return { name, message: payloads ? clip(message) : undefined, line, column };
}

function preview(value: unknown): string {
  return clip(inspect(value, { depth: 4, maxArrayLength: 50, maxStringLength: PAYLOAD_CHARS, customInspect: false }));
}

function clip(text: string): string {
  return text.length > PAYLOAD_CHARS ? `${text.slice(0, PAYLOAD_CHARS).toWellFormed()}…` : text;
}
