// Turns a REPL's events into trace entries: plain JSON, with values in their printed form and cut to a size.
import { languageNamed } from '../languages/index.js';
import type { CallEvent, CellError, CellEvent, Tool, Tracer } from '../types.js';
import {
  type CallEntry,
  type CellEntry,
  type Declaration,
  type Entry,
  type EntryBody,
  isCancellation,
  type RecordedFailure,
} from './format.js';

/** How much of each argument list, result and output an entry keeps. */
const PAYLOAD_CHARS = 2_000;

/** Prints a value in its REPL's language. There is none where payloads are left out. */
type Preview = ((value: unknown) => string) | undefined;

export interface EntryTracer extends Tracer {
  /** Gives an `end` entry for each REPL that has not had one. */
  end(): void;
}

/** Makes a tracer that hands `onEntry` every event of its REPLs. */
export function traceEntries(onEntry: (entry: Entry) => void, payloads: boolean): EntryTracer {
  const began = performance.now();
  const open = new Set<number>();
  let repls = 0;

  function emit(repl: number, time: number, entry: EntryBody): void {
    onEntry({ time: Math.round((time - began) * 100) / 100, repl, ...entry });
  }

  function end(repl: number): void {
    if (open.delete(repl)) emit(repl, performance.now(), { kind: 'end' });
  }

  return {
    attach(repl, parent) {
      const number = ++repls;
      const { name, show } = languageNamed(repl.language);
      const preview = payloads ? (value: unknown): string => clip(show(value, PAYLOAD_CHARS)) : undefined;
      const callEntry = callEntries(preview);
      const described = new Map<string, Tool>();
      open.add(number);
      emit(number, performance.now(), { kind: 'repl', language: name, parent: parent?.id });
      repl.on('cell', (event) => emit(number, event.time, cellEntry(event, preview)));
      repl.on('call', (event) => {
        const tool = Object.hasOwn(repl.tools, event.tool) ? repl.tools[event.tool] : undefined;
        if (tool && tool !== described.get(event.tool)) {
          described.set(event.tool, tool);
          emit(number, event.time, { kind: 'tool', name: event.tool, declared: declarationOf(tool) });
        }
        emit(number, event.time, callEntry(event));
      });
      repl.on('report', ({ time, id, amounts }) => emit(number, time, { kind: 'report', id, amounts }));
      repl.on('disposed', () => end(number));
    },
    end: () => open.forEach(end),
  };
}

function declarationOf(tool: Tool): Declaration {
  const { concurrency, rateLimit } = tool.limiter ?? tool;
  const effect = tool.effectDeclared ? tool.effect : undefined;
  return { effect, resources: tool.resources !== undefined, concurrency, rateLimit };
}

function cellEntry(event: CellEvent, preview: Preview): CellEntry {
  const common = { kind: 'cell', cell: event.cell } as const;
  switch (event.type) {
    case 'opened':
      return { ...common, type: event.type, speculation: event.speculation };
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
  return ({ type, id, cell, tool, line, after, reason, cause, args, data, result, error }) => {
    const entry: CallEntry = { kind: 'call', type, id, cell, tool, line, after, reason, cause };
    const known = open.get(id);
    if (error) entry.error = failureOf(error, preview !== undefined);
    if (preview && !known) entry.args = clip(args.map((arg) => preview(arg)).join(', '));
    if (preview && data !== undefined) entry.data = preview(data);
    if (preview && result !== undefined && !known?.settled) entry.result = preview(result);
    if (type === 'claimed' || type === 'ran' || type === 'wasted') open.delete(id);
    else open.set(id, { settled: known?.settled || type === 'settled' });
    return entry;
  };
}

function failureOf({ name, message, line, column, traceback }: CellError, payloads: boolean): RecordedFailure {
  const cancelled = name === 'AbortError' ? isCancellation({ name, message }) : undefined;
  const texts = payloads && { message: clip(message), traceback: traceback && clip(traceback) };
  return { name, line, column, cancelled, ...texts };
}

function clip(text: string): string {
  return text.length > PAYLOAD_CHARS ? `${text.slice(0, PAYLOAD_CHARS).toWellFormed()}…` : text;
}
