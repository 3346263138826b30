// Streams one program into a REPL at one level, times it, and compares what it did with plain JavaScript.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { createRepl, tool, type Cell, type CellResult, type SpeculationLevel } from 'sptc';
import { sum } from '../harness/numbers.js';
import { stream } from '../harness/stream.js';
import type { Outcome, Reference } from './reference.js';
import type { Program } from './program.js';
import { createWorld, VARIABLES, type Execution } from './world.js';

/** The wait for a model's first token. It is not timed. */
const FIRST_TOKEN_MS = 200;
const WALL_LIMIT_MS = 60_000;

export interface Lap {
  /** From the start of the stream to the last cell's result. */
  wallMs: number;
  /** Executions that plain JavaScript did not need. */
  wasted: number;
  /** How the run differed from plain JavaScript. */
  faults: string[];
}

function countWasted(executions: Execution[], needed: Execution[]): number {
  const count = (list: Execution[], name: string): number => list.filter(({ tool }) => tool === name).length;
  const names = [...new Set(executions.map(({ tool }) => tool))];
  return sum(names.map((name) => Math.max(0, count(executions, name) - count(needed, name))));
}

function differences(outcome: Outcome, reference: Outcome): string[] {
  const writes = ({ executions }: Outcome): Execution[] => executions.filter(({ write }) => write);
  return [
    outcome.output !== reference.output && 'the output differs',
    !isDeepStrictEqual(outcome.value, reference.value) && 'the value differs',
    outcome.error !== reference.error && `the error differs: ${outcome.error}`,
    !isDeepStrictEqual(writes(outcome), writes(reference)) && 'the writes differ',
  ].filter((fault) => fault !== false);
}

export async function race(program: Program, level: SpeculationLevel, reference: Reference): Promise<Lap> {
  const { tools, executions } = createWorld();
  await using repl = await createRepl({
    tools: Object.fromEntries(Object.entries(tools).map(([name, { definition }]) => [name, tool(definition)])),
    variables: VARIABLES,
    speculation: level,
    limits: { wallMs: WALL_LIMIT_MS },
  });
  for (const source of program.earlier) {
    const { error } = await repl.run(source);
    if (error) throw new Error(`${program.name}: an earlier cell failed: ${error.message}`);
  }
  executions.length = 0;
  await sleep(FIRST_TOKEN_MS);

  const start = performance.now();
  const cells: Cell[] = [];
  for (const source of program.cells) {
    const cell = repl.cell();
    await stream(source, (delta) => cell.write(delta));
    cell.end();
    cells.push(cell);
  }
  const wroteEarly = executions.some(({ write }) => write);
  const results: CellResult[] = await Promise.all(cells.map((cell) => cell.run()));
  const wallMs = performance.now() - start;

  const output = results.flatMap((result) => result.output.trimEnd() || []).join('\n');
  const error = results.find((result) => result.error)?.error?.message;
  const faults = differences({ output, value: results.at(-1)?.value, error, executions }, reference);
  if (wroteEarly) faults.push('it wrote before run()');
  return { wallMs, wasted: countWasted(executions, reference.executions), faults };
}
