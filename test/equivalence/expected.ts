// What a case's cells do without sptc, with tools that answer at once.
import type { Dialect, Oracle } from './dialect.js';
import { javascript } from './javascript/index.js';
import { createWorld, type Behaviour } from './world.js';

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

/** One world, and `count` REPLs over it. */
export async function createReference(dialect: Dialect, failing: number, count: number) {
  const world = createWorld(failing);
  let current: { writes: unknown[]; stop?: Stop; controller: AbortController };

  function perform(name: string, { effect, approval, runs, act }: Behaviour, args: unknown[]) {
    approval?.meanwhile(args[0]);
    if (!effect && current.writes.push([name, args]) === current.stop?.write) {
      current.controller.abort();
      return new Promise(() => {});
    }
    if (!runs) return act(...args);
    // The REPLs that serve a call are JavaScript ones, whatever the case's language.
    const served = (javascript.openOracle(tools) as Oracle).run(runs.cell(args[0]), {});
    return served.then((result) => act(args[0], result));
  }

  const tools = Object.fromEntries(
    Object.entries(world.tools).map(([name, behaviour]) => {
      const call = (...args) => perform(name, behaviour, structuredClone(args));
      return [name, { call, blocking: behaviour.blocking }];
    }),
  );
  const repls = await Promise.all(Array.from({ length: count }, () => dialect.openOracle(tools)));

  return {
    world,
    close: () => Promise.all(repls.map((repl) => repl.close?.())),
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
