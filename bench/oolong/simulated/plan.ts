// Finds a trajectory's calls by running it as plain JavaScript or in python3, with no part of sptc involved.
import { type CallExpression, parse } from 'acorn';
import { simple } from 'acorn-walk';
import { startPlainPython } from '../../../test/support/plain-python.js';
import { createPlainRepl, type PlainResult } from '../../../test/support/plain-repl.js';
import type { Script } from './serve.js';
import { childTurns } from './styles.js';

export interface PlannedCall {
  /** The length of the turn's text up to the call's closing parenthesis. */
  at: number;
  prompt: string;
  reply: string;
  /** The calls of the same turn whose replies the prompt quotes. */
  needs: PlannedCall[];
  /** For `rlm_query`. */
  child?: Plan;
}

export interface Plan {
  turns: { chars: number; calls: PlannedCall[]; failed: boolean }[];
  answer: string;
}

/** The agent's functions. A tool's first argument is the place of the call, as `PlannedCall.at` counts it. */
type Functions = Record<string, (...args: never[]) => unknown>;

interface Player extends Disposable {
  /** Runs a turn's code, which begins at `start` in its text. */
  run(code: string, start: number): Promise<PlainResult>;
}

const TOOLS = ['llm_query', 'llm_query_batched', 'rlm_query'];
const OPENER = '```repl\n';

/** Each call learns its own place: `llm_query(p)` becomes `llm_query.bind(null, 120)(p)`. */
function inJavaScript(context: string, functions: Functions): Player {
  const plain = createPlainRepl({ globals: { context, ...functions } });
  function run(code: string, start: number): Promise<PlainResult> {
    const sites: CallExpression[] = [];
    simple(parse(code, { ecmaVersion: 'latest', allowAwaitOutsideFunction: true }), {
      CallExpression: (node) =>
        node.callee.type === 'Identifier' && TOOLS.includes(node.callee.name) && sites.push(node),
    });
    for (const { callee, end } of sites.sort((a, b) => b.start - a.start)) {
      code = `${code.slice(0, callee.end)}.bind(null, ${start + end})${code.slice(callee.end)}`;
    }
    return plain.run(code);
  }
  return { run, [Symbol.dispose]() {} };
}

/** A call's place is the end of its line, since a comprehension's loop comes after the call. */
async function inPython(context: string, functions: Functions): Promise<Player> {
  // A child is planned while its parent's cell waits, so each needs a process of its own.
  const python = startPlainPython();
  const plain = await python.open({ tools: functions, variables: { context } });
  await plain.run('from functools import partial');
  const mention = new RegExp(`\\b(${TOOLS.join('|')})\\b`, 'g');
  const locate = (code: string, start: number): string =>
    code.replace(mention, (name, _, index: number) => `partial(${name}, ${start + code.indexOf('\n', index)})`);
  return { run: (code, start) => plain.run(locate(code, start)), [Symbol.dispose]: () => python[Symbol.dispose]() };
}

export async function plan(script: Script, context: string, temperature: number): Promise<Plan> {
  const result: Plan = { turns: [], answer: '' };
  let calls: PlannedCall[] = [];

  function record(at: number, prompt: string, reply: string, child?: Plan): string {
    calls.push({
      at,
      prompt,
      reply,
      child,
      needs: calls.filter((call) => call.at < at && prompt.includes(call.reply)),
    });
    return reply;
  }

  const llm_query = (at: number, prompt: string): string => record(at, prompt, script.subModel(prompt, temperature));
  const functions = {
    llm_query,
    llm_query_batched: (at: number, prompts: string[]) => prompts.map((prompt) => llm_query(at, prompt)),
    async rlm_query(at: number, question: string, part: string) {
      const child = await plan({ ...script, turns: childTurns(script.language) }, part, temperature);
      return record(at, question, child.answer, child);
    },
    final_answer: (answer: string) => (result.answer = answer),
  };

  using player = await (script.language === 'python' ? inPython : inJavaScript)(context, functions);
  for (const turn of script.turns) {
    calls = [];
    const start = turn.indexOf(OPENER) + OPENER.length;
    const { error } = await player.run(turn.slice(start, turn.lastIndexOf('```')), start);
    result.turns.push({ chars: turn.length, calls, failed: error !== undefined });
  }
  return result;
}
