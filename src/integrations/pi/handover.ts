import { createStreamedCells, type StreamedCells } from '../../streaming/streamed-cells.js';
import { createRepl, type Repl, type ReplOptions } from '../../index.js';

export interface ReplSession {
  repl: Repl;
  cells: StreamedCells;
}

/** Starts a REPL that takes over the variables of `previous`, which it disposes. A REPL's tools cannot change. */
export async function openSession(options: ReplOptions, previous: ReplSession | undefined): Promise<ReplSession> {
  const carried = previous && { snapshot: await previous.repl.snapshot(), variables: undefined };
  const repl = await createRepl({ ...options, ...carried });
  await previous?.repl.dispose();
  return { repl, cells: createStreamedCells(repl) };
}
