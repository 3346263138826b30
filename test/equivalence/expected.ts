// What a case's cells do in plain JavaScript, with tools that answer at once.
import { createPlainRepl } from '../support/plain-repl.js';
import { createWorld } from './world.js';

export interface Outcome {
  output: string;
  value?: unknown;
  error?: { name: string; message?: string };
  /** In the order in which they started. */
  writes: unknown[];
}

export function createReference(failing: number, variables: object) {
  const world = createWorld(failing);
  let current: { writes: unknown[]; abortAtWrite?: number; controller: AbortController };

  const tools = Object.fromEntries(
    Object.entries(world.tools).map(([name, { effect, blocking, act }]) => {
      const call = (...given) => {
        const args = structuredClone(given);
        if (effect || current.writes.push([name, args]) !== current.abortAtWrite) return act(...args);
        current.controller.abort();
        return new Promise(() => {});
      };
      return [name, blocking ? call : async (...args) => call(...args)];
    }),
  );
  const plain = createPlainRepl({ tools, globals: { ...structuredClone(variables), setTimeout: setImmediate } });

  return {
    files: world.files,
    has: plain.has,
    /** With `abortAtWrite`, that write (from 1) starts and does nothing, and the cell goes no further. */
    async run(source: string, abortAtWrite?: number): Promise<Outcome> {
      current = { writes: [], abortAtWrite, controller: new AbortController() };
      const { signal } = current.controller;
      const { output, value, error } = await plain.run(source, { signal });
      const failure = signal.aborted ? { name: 'AbortError' } : error;
      return { output, value: structuredClone(value), error: failure, writes: current.writes };
    },
  };
}
