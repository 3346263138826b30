// What a case's cells do in plain JavaScript, with tools that answer at once.
import { createPlainRepl } from '../support/plain-repl.js';
import { createWorld, VARIABLES, type Behaviour } from './world.js';

export interface Outcome {
  output: string;
  value?: unknown;
  error?: { name: string; message?: string };
  /** In the order in which they started, with those of the REPLs that served the cell's calls. */
  writes: unknown[];
}

/** The write of a cell, from 1, that starts and does nothing, and the name of the error that ends the cell there. */
export interface Stop {
  write: number;
  name: string;
}

/** One world, and two REPLs over it. */
export function createReference(failing: number) {
  const world = createWorld(failing);
  let current: { writes: unknown[]; stop?: Stop; controller: AbortController };

  function perform(name: string, { effect, approval, runs, act }: Behaviour, args: unknown[]) {
    approval?.meanwhile(args[0]);
    if (!effect && current.writes.push([name, args]) === current.stop?.write) {
      current.controller.abort();
      return new Promise(() => {});
    }
    if (!runs) return act(...args);
    const served = createPlainRepl({ tools }).run(runs.cell(args[0]));
    return served.then((result) => act(args[0], result));
  }

  const tools = Object.fromEntries(
    Object.entries(world.tools).map(([name, behaviour]) => {
      const call = (...args) => perform(name, behaviour, structuredClone(args));
      return [name, behaviour.blocking ? call : async (...args) => call(...args)];
    }),
  );
  const open = () => createPlainRepl({ tools, globals: { ...structuredClone(VARIABLES), setTimeout: setImmediate } });
  const repls = [open(), open()];

  return {
    world,
    has: (owner: number, name: string) => repls[owner].has(name),
    async run(owner: number, source: string, stop?: Stop): Promise<Outcome> {
      current = { writes: [], stop, controller: new AbortController() };
      const { signal } = current.controller;
      const { output, value, error } = await repls[owner].run(source, { signal });
      const failure = signal.aborted ? { name: stop!.name } : error;
      return { output, value: structuredClone(value), error: failure, writes: current.writes };
    },
  };
}
