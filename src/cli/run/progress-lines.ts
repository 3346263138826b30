import { inspect } from 'node:util';
import type { CallEvent, Tracer } from '../../types.js';
import { fit, oneLine } from './chart.js';

const MAX_CHARS = 200;

function lineOf({ tool, line, data }: CallEvent): string {
  const text = typeof data === 'string' ? data : inspect(data, { breakLength: Infinity, maxStringLength: MAX_CHARS });
  return fit(oneLine(`${tool}${line ? `:${line}` : ''}  ${text.slice(0, 4 * MAX_CHARS)}`), MAX_CHARS).trimEnd();
}

/** Follows what the running calls say of their progress, those of child REPLs included. */
export class ProgressLines implements Tracer {
  /** The latest line of each call that is still running, by its id. */
  readonly latest = new Map<string, string>();
  readonly #onLine: ((line: string) => void) | undefined;

  constructor(onLine?: (line: string) => void) {
    this.#onLine = onLine;
  }

  attach: Tracer['attach'] = (repl) =>
    void repl.on('call', (event) => {
      if (event.type === 'requested') return;
      if (event.type !== 'progress') return void this.latest.delete(event.id);
      const line = lineOf(event);
      this.latest.set(event.id, line);
      this.#onLine?.(line);
    });
}
