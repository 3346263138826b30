// What a program does in plain JavaScript, python3 or bash, which every other run of it must match.
import { isDeepStrictEqual } from 'node:util';
import { transform } from 'sucrase';
import { openPlainBash } from '../../test/support/plain-bash.js';
import { startPlainPython, type PlainPython } from '../../test/support/plain-python.js';
import { createPlainRepl, type PlainResult } from '../../test/support/plain-repl.js';
import { sum } from '../harness/numbers.js';
import type { Program } from './program.js';
import { createWorld, VARIABLES, type Execution, type World } from './world.js';

/** What a program did, with or without sptc. */
export interface Outcome {
  output: string;
  value: unknown;
  error: string | undefined;
  executions: Execution[];
}

export interface Reference extends Outcome {
  /** How long the streamed cells ran before they first waited. */
  computeMs: number;
}

export interface Verdict {
  /** Executions that the reference did not need. */
  wasted: number;
  /** How the run differed from the reference. */
  faults: string[];
}

/** Runs cells as one. `last` says that no others will follow. */
type RunCells = (cells: string[], last: boolean) => Promise<PlainResult>;

function inJavaScript({ tools }: World): RunCells {
  const plain = createPlainRepl({
    tools: Object.fromEntries(Object.entries(tools).map(([name, { call }]) => [name, call])),
    globals: structuredClone(VARIABLES),
  });
  return (cells, last) => {
    const { code } = transform(cells.join('\n;'), { transforms: ['typescript'], disableESTransforms: true });
    return plain.run(code, { last });
  };
}

async function inPython({ tools }: World, python: PlainPython): Promise<RunCells> {
  const entries = Object.entries(tools).map(([name, { call, definition }]) => [
    name,
    { call, blocking: definition.blocking },
  ]);
  const plain = await python.open({ tools: Object.fromEntries(entries), variables: VARIABLES });
  return (cells) => plain.run(cells.join('\n'));
}

async function inBash({ tools }: World): Promise<RunCells> {
  const entries = Object.entries(tools).map(([name, { call }]) => [name, call]);
  const plain = await openPlainBash({ tools: Object.fromEntries(entries), variables: VARIABLES });
  return (cells, last) => plain.run(cells.join('\n')).finally(() => last && plain.close());
}

async function runPlain({ name, language, earlier, cells }: Program, python?: PlainPython): Promise<Reference> {
  const world = createWorld(language);
  const run =
    language === 'python'
      ? await inPython(world, python!)
      : language === 'bash'
        ? await inBash(world)
        : inJavaScript(world);
  const setUp = await run([world.prelude, ...earlier], false);
  if (setUp.error) throw new Error(`${name}: an earlier cell failed: ${setUp.error.message}`);
  world.executions.length = 0;

  const { output, value, error, computeMs } = await run(cells, true);
  return { output, value, error: error?.message, executions: world.executions, computeMs };
}

export async function runAllPlain(programs: readonly Program[]): Promise<Reference[]> {
  using python = programs.some(({ language }) => language === 'python') ? startPlainPython() : undefined;
  return await Promise.all(programs.map((program) => runPlain(program, python)));
}

function countWasted(executions: Execution[], needed: Execution[]): number {
  const count = (list: Execution[], name: string): number => list.filter(({ tool }) => tool === name).length;
  const names = [...new Set(executions.map(({ tool }) => tool))];
  return sum(names.map((name) => Math.max(0, count(executions, name) - count(needed, name))));
}

export function judge(outcome: Outcome, reference: Outcome): Verdict {
  const writes = ({ executions }: Outcome): Execution[] => executions.filter(({ write }) => write);
  const faults = [
    outcome.output !== reference.output && 'the output differs',
    !isDeepStrictEqual(outcome.value, reference.value) && 'the value differs',
    outcome.error !== reference.error && `the error differs: ${outcome.error}`,
    !isDeepStrictEqual(writes(outcome), writes(reference)) && 'the writes differ',
  ].filter((fault) => fault !== false);
  return { wasted: countWasted(outcome.executions, reference.executions), faults };
}
