import { closeSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { check, checkOptions, ofType } from '../common/check.js';
import type { Tracer } from '../types.js';
import { traceEntries } from './entries.js';
import { type Entry, FORMAT, type Header, VERSION } from './format.js';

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

/** Enough of a file to hold a header, in whatever order its fields stand. */
const HEADER_BYTES = 65_536;

/** What writing to `file` would destroy, if anything. */
export function contentsOf(file: string): 'trace' | 'other' | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const start = Buffer.alloc(HEADER_BYTES);
  const descriptor = openSync(file, 'r');
  try {
    if (readSync(descriptor, start) === 0) return undefined;
    return new RegExp(`^\\s*\\{.*"format"\\s*:\\s*"${FORMAT}"`).test(start.toString()) ? 'trace' : 'other';
  } finally {
    closeSync(descriptor);
  }
}

/** Whether recording to `file` would destroy something that is not an earlier trace. */
export function holdsOtherData(file: string): boolean {
  return contentsOf(file) === 'other';
}

/**
 * Makes a tracer, for the REPL's `trace` option, that writes every event to `file` as it happens.
 * Several REPLs may share it, and REPLs with a `parent` join their parent's.
 */
export function recordTrace(file: string, options: TraceOptions = {}): TraceRecorder {
  check("recordTrace's file", file, { test: Boolean, expected: 'a path' });
  // A mistyped `payloads` would put private data in a file that its owner believes has none.
  checkOptions('recordTrace', options, { title: ofType('string'), payloads: ofType('boolean') });
  const { title, payloads = true } = options;

  let descriptor: number | undefined = openSync(file, 'w');
  // A full disk must not fail a cell, so the failure waits for `close`.
  let failure: unknown;
  const { attach, end } = traceEntries(write, payloads);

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
    end();
    closeSync(descriptor);
    descriptor = undefined;
    if (failure) throw new Error(`The trace in ${file} is incomplete: ${String(failure)}`, { cause: failure });
  }

  write({ format: FORMAT, version: VERSION, title, payloads });
  return { attach, close, [Symbol.dispose]: close };
}
