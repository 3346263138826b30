// A framework reports a tool call's JSON as it streams, and later may or may not execute the call, perhaps with other
// arguments. This keeps a cell open for each such call in between.
import type { Cell, CellResult, Repl } from '../index.js';
import { codeArgumentReader } from './code-argument.js';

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
  const streaming = new Map<string, { cell: Cell; read(json: string): string }>();
  return {
    open(key, signal) {
      streaming.get(key)?.cell.abort();
      streaming.set(key, { cell: repl.cell({ signal }), read: codeArgumentReader() });
    },
    write(key, json) {
      const call = streaming.get(key);
      const code = call?.read(json);
      if (code) call?.cell.write(code);
    },
    run(key, source, signal) {
      const cell = streaming.get(key)?.cell;
      if (!cell) return repl.run(source, { signal });
      streaming.delete(key);
      // This signal may be a stricter one than the stream's, with the tool's timeout in it.
      const abort = (): void => cell.abort();
      if (signal?.aborted) abort();
      signal?.addEventListener('abort', abort);
      return cell.run({ source }).finally(() => signal?.removeEventListener('abort', abort));
    },
    abandon() {
      for (const { cell } of streaming.values()) cell.abort();
      streaming.clear();
    },
  };
}
