// The costs of bash cells.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Repl } from 'sptc';
import { createColdRepl, echo, succeeded, withSandboxOpen } from '../harness/cells.js';
import { elapsedMs, median, repeat } from '../harness/numbers.js';
import { round, under, type Figure, type Measurement } from './measurement.js';

const language = 'bash';
/** Long enough for the last REPL's isolates, or its processes, to have ended. */
const REST_MS = 300;

async function startAndEnd(): Promise<{ createMs: number; cellMs: number }> {
  let repl!: Repl;
  const createMs = await elapsedMs(async () => (repl = await createColdRepl({ language, tools: { ask: echo(0) } })));
  const cellMs = await elapsedMs(() => repl.run('echo 1').then(succeeded));
  await repl.dispose();
  await sleep(REST_MS);
  return { createMs, cellMs };
}

async function startFigure(what: string, boundMs: number): Promise<Figure> {
  const starts = await repeat(5, startAndEnd);
  const detail = `its first cell ${round(median(starts.map(({ cellMs }) => cellMs)))}`;
  return under(`createRepl, ${what}`, median(starts.map(({ createMs }) => createMs)), boundMs, 'ms', detail);
}

async function creation(): Promise<Figure[]> {
  return [
    await startFigure('with new processes', 500),
    await withSandboxOpen(() => startFigure('while another is alive', 100), language),
  ];
}

export const bash: Measurement[] = [{ name: 'bash-create', language, measure: creation }];
