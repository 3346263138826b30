// What a program does in plain JavaScript, which every run of it in a REPL must match.
import { transform } from 'sucrase';
import { createPlainRepl } from '../../test/support/plain-repl.js';
import type { Program } from './program.js';
import { createWorld, VARIABLES, type Execution } from './world.js';

/** What a program did, in plain JavaScript or in a REPL. */
export interface Outcome {
  output: string;
  value: unknown;
  error: string | undefined;
  executions: Execution[];
}

export interface Reference extends Outcome {
  /** How long the streamed cells ran before their first `await`. */
  computeMs: number;
}

function asOneCell(cells: string[]): string {
  return transform(cells.join('\n;'), { transforms: ['typescript'], disableESTransforms: true }).code;
}

export async function runPlain({ name, earlier, cells }: Program): Promise<Reference> {
  const { tools, executions } = createWorld();
  const plain = createPlainRepl({
    tools: Object.fromEntries(Object.entries(tools).map(([name, { call }]) => [name, call])),
    globals: structuredClone(VARIABLES),
  });
  const setUp = await plain.run(asOneCell(earlier));
  if (setUp.error) throw new Error(`${name}: an earlier cell failed: ${setUp.error.message}`);
  executions.length = 0;

  const { output, value, error, computeMs } = await plain.run(asOneCell(cells), { last: true });
  return { output, value, error: error?.message, executions, computeMs };
}
