import { PassThrough } from 'node:stream';
import type { ToolSet } from 'ai';
import type { Repl } from '../../index.js';
import { progressLine } from '../blocks.js';

export function hasGenerator(tools: ToolSet): boolean {
  return Object.values(tools).some(({ execute }) => Object(execute)[Symbol.toStringTag] === 'AsyncGeneratorFunction');
}

/** Gives a line for each report of progress, and then the result. The SDK passes each on as a preliminary result. */
export function withProgress<Result>(repl: Repl, run: () => Promise<Result>): AsyncIterable<Result | string> {
  const results = new PassThrough({ objectMode: true });
  const stop = repl.on('progress', (event) => void results.write(progressLine(event)));
  run()
    .finally(stop)
    .then(
      (result) => results.end(result),
      (error) => results.destroy(error),
    );
  return results;
}
