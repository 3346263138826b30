// Finds a trajectory's calls by running it as plain JavaScript, with no part of sptc involved.
import { parse } from 'acorn';
import { simple } from 'acorn-walk';
import { createPlainRepl } from '../../../test/support/plain-repl.js';
import type { Script } from './serve.js';
import { CHILD_TURNS } from './styles.js';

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

const TOOLS = ['llm_query', 'llm_query_batched', 'rlm_query'];

/** Each tool call learns its own place: `llm_query(p)` becomes `toolsAt(120).llm_query(p)`. */
function locateCalls(turn: string): string {
  const start = turn.indexOf('```repl\n') + '```repl\n'.length;
  let code = turn.slice(start, turn.lastIndexOf('```'));
  const sites: { start: number; end: number }[] = [];
  simple(parse(code, { ecmaVersion: 'latest', allowAwaitOutsideFunction: true }), {
    CallExpression: (node) => node.callee.type === 'Identifier' && TOOLS.includes(node.callee.name) && sites.push(node),
  });
  for (const site of sites.sort((a, b) => b.start - a.start)) {
    code = `${code.slice(0, site.start)}toolsAt(${start + site.end}).${code.slice(site.start)}`;
  }
  return code;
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

  function toolsAt(at: number): object {
    const llm_query = (prompt: string): string => record(at, prompt, script.subModel(prompt, temperature));
    return {
      llm_query,
      llm_query_batched: (prompts: string[]) => prompts.map(llm_query),
      async rlm_query(question: string, part: string) {
        const child = await plan({ ...script, turns: CHILD_TURNS }, part, temperature);
        return record(at, question, child.answer, child);
      },
    };
  }

  const final_answer = (answer: string): string => (result.answer = answer);
  const plain = createPlainRepl({ globals: { context, toolsAt, final_answer } });
  for (const turn of script.turns) {
    calls = [];
    const { error } = await plain.run(locateCalls(turn));
    result.turns.push({ chars: turn.length, calls, failed: error !== undefined });
  }
  return result;
}
