// The reference: a program's cells as the body of one ordinary async function, with no sptc involved.
import { setTimeout as sleep } from 'node:timers/promises';
import { format } from 'node:util';
import { compileFunction } from 'node:vm';
import { parse } from 'acorn';
import { transform } from 'sucrase';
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

/** Returns the last expression as a REPL does, and calls it if it is a function that makes up the whole cell. */
function returningLast(typescript: string): string {
  const source = transform(typescript, { transforms: ['typescript'], disableESTransforms: true }).code;
  const options = { ecmaVersion: 'latest', allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true } as const;
  const last = parse(source, options).body.at(-1);
  if (last?.type !== 'ExpressionStatement') return source;
  const { start, end, type } = last.expression;
  const call = type === 'ArrowFunctionExpression' ? '()' : '';
  return `${source.slice(0, last.start)};return (${source.slice(start, end)})${call}`;
}

export async function runPlain({ earlier, cells }: Program): Promise<Reference> {
  const world = createWorld();
  const lines: string[] = [];
  const pending = new Set<Promise<unknown>>();
  const track = (result: unknown): unknown => {
    if (!(result instanceof Promise)) return result;
    pending.add(result);
    return result.finally(() => pending.delete(result));
  };
  const tools = Object.fromEntries(
    Object.entries(world.tools).map(([name, { call }]) => [name, (input: unknown) => track(call(input))]),
  );
  const print = (...parts: unknown[]): void => void lines.push(format(...parts));
  const globals = {
    ...structuredClone(VARIABLES),
    ...Object.fromEntries(Object.entries(tools).filter(([name]) => !name.includes('-'))),
    tools,
    console: { log: print, error: print },
  };
  const body = `${earlier.join('\n;')}\n;return async () => {${returningLast(cells.join('\n;'))}\n}`;
  const setUp = compileFunction(`return (async () => {${body}})()`, Object.keys(globals));
  const main: () => Promise<unknown> = await setUp(...Object.values(globals));
  lines.length = world.executions.length = 0;

  const start = performance.now();
  const running = main();
  const computeMs = performance.now() - start;
  const ending = await running.then(
    (value) => ({ value, error: undefined }),
    (error: Error) => ({ value: undefined, error: error.message }),
  );
  // Calls that the program did not await, and the calls that follow from them.
  while (pending.size > 0) await Promise.allSettled(pending).then(() => sleep(0));
  return { ...ending, output: lines.join('\n').trimEnd(), executions: world.executions, computeMs };
}
