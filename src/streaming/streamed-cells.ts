// A framework reports a tool call's JSON as it streams, and later may or may not execute the call, perhaps with other
// arguments. This keeps a cell open for each such call in between.
import type { CellResult, Repl } from '../types.js';
import { Feeder } from './feeder.js';

export interface StreamedCells {
  /** A call has started. If one with the same key had, this is a retry, and takes its place. */
  open(key: string, signal: AbortSignal | undefined): void;
  /** More of the call's JSON. Ignored unless the call is open. */
  write(key: string, json: string): void;
  /** Runs `source`, whatever streamed, and also if nothing did. */
  run(key: string, source: string, signal: AbortSignal | undefined): Promise<CellResult>;
  /** Aborts the cells that were never run, with their early calls. */
  abandon(): void;
}

export function createStreamedCells(repl: Repl): StreamedCells {
  const streaming = new Map<string, Feeder>();
  return {
    open(key, signal) {
      const feeder = new Feeder(repl);
      streaming.get(key)?.abort();
      feeder.open(signal);
      streaming.set(key, feeder);
    },
    write: (key, json) => streaming.get(key)?.writeJson(json),
    run(key, source, signal) {
      const feeder = streaming.get(key) ?? new Feeder(repl);
      streaming.delete(key);
      return feeder.run(source, signal);
    },
    abandon() {
      for (const feeder of streaming.values()) feeder.abort();
      streaming.clear();
    },
  };
}
