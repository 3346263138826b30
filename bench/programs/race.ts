// Streams one program into a REPL at one level, times it, and compares what it did with what it does without sptc.
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepl, tool, type Cell, type CellResult, type Repl, type SpeculationLevel, type Tracer } from 'sptc';
import type { During } from '../harness/phases.js';
import { stream } from '../harness/stream.js';
import { judge, type Reference, type Verdict } from './reference.js';
import type { Program } from './program.js';
import { createWorld, VARIABLES, type Execution, type World } from './world.js';

/** The wait for a model's first token. It is not timed. */
export const FIRST_TOKEN_MS = 200;
const WALL_LIMIT_MS = 60_000;

export interface Lap extends Verdict {
  /** From the start of the stream to the last cell's result. */
  wallMs: number;
}

async function setUp(program: Program, level: SpeculationLevel, { tools, prelude }: World): Promise<Repl> {
  const repl = await createRepl({
    language: program.language,
    prelude,
    tools: Object.fromEntries(Object.entries(tools).map(([name, { definition }]) => [name, tool(definition)])),
    variables: VARIABLES,
    speculation: level,
    limits: { wallMs: WALL_LIMIT_MS },
  });
  for (const source of program.earlier) {
    const { error } = await repl.run(source);
    if (error) throw new Error(`${program.name}: an earlier cell failed: ${error.message}`);
  }
  return repl;
}

async function time(program: Program, repl: Repl, executions: Execution[], reference: Reference): Promise<Lap> {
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
  const verdict = judge({ output, value: results.at(-1)?.value, error, executions }, reference);
  if (wroteEarly) verdict.faults.push('it wrote before run()');
  return { wallMs, ...verdict };
}

export async function race(
  program: Program,
  level: SpeculationLevel,
  reference: Reference,
  during: During,
  tracer?: Tracer,
): Promise<Lap> {
  const world = createWorld(program.language);
  await using repl = await during('setting up', () => setUp(program, level, world));
  // It is attached only now, so that it sees what is timed and not the earlier cells.
  tracer?.attach(repl, undefined);
  return await during('timed', () => time(program, repl, world.executions, reference));
}
