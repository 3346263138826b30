// `llm_query` and `rlm_query`. Both are ordinary tools, so they launch early like any other.
import { type Call, type Effect, type Tool, tool } from '../index.js';
import { textOf } from './chat.js';
import type { Headroom } from './headroom.js';
import type { Inquiry } from './inquiry.js';
import type { Spending } from './spending.js';
import type { AskOptions } from './types.js';

/** The agent that has the tools. */
export interface Owner {
  depth: number;
  headroom: Headroom;
  accountFor(call: Call): Spending;
  runChild(question: string, context: unknown, call: Call): Promise<string>;
}

const TEXT = { type: 'string' };

function strongestEffect(tools: Record<string, Tool> = {}): Effect {
  const effects = Object.values(tools).map(({ effect }) => effect);
  return (['write', 'read'] as const).find((effect) => effects.includes(effect)) ?? 'pure';
}

export function queryTools(inquiry: Inquiry, { depth, headroom, accountFor, runChild }: Owner): Record<string, Tool> {
  const { model, subModel = model, tools } = inquiry.options;
  const llm_query = tool({
    description: 'Asks a language model, which sees this prompt and nothing else.',
    inputSchema: TEXT,
    outputSchema: TEXT,
    effect: 'pure',
    limiter: inquiry.subModelLimiter,
    execute(content: string, call) {
      inquiry.count(accountFor(call));
      const events = inquiry.request(subModel, [{ role: 'user', content }], accountFor(call), call.signal);
      return textOf(events).finally(() => headroom.callEnded());
    },
  });
  if (depth === inquiry.maxDepth) return { llm_query };

  const { childSignature, childInput } = inquiry.language.agent;
  const rlm_query = tool({
    description: `\
${childSignature} hands a question to an agent like you, with its own REPL, and returns its answer.
It sees only the context that you pass. It is slower than llm_query: use it for a part that needs code or several steps.`,
    inputSchema: childInput,
    outputSchema: TEXT,
    effect: strongestEffect(tools),
    limiter: inquiry.childLimiter(depth + 1),
    execute(input: unknown, call) {
      const { question, context = '' } = childInput
        ? (input as { question?: unknown; context?: unknown })
        : { question: input, context: call.args[1] };
      if (typeof question !== 'string')
        throw new TypeError('rlm_query takes a question, as a string, and then a context');
      return runChild(question, context, call).finally(() => headroom.callEnded());
    },
  });
  return { llm_query, rlm_query };
}

/**
 * Makes early calls wait for headroom where one model does all the work. They wait in `authorize`, because a call that
 * has not started can still be retracted for free.
 */
export function withHeadroom(options: AskOptions, headroom: Headroom): AskOptions['authorize'] {
  const { model, subModel = model, authorize } = options;
  // `createRepl` refuses an `authorize` that is no function.
  if (subModel !== model || (authorize !== undefined && typeof authorize !== 'function')) return authorize;
  const decide = authorize ?? (() => true);
  return (call) => {
    const usesModel = call.tool === 'llm_query' || call.tool === 'rlm_query';
    const admitted = usesModel && call.speculative ? headroom.admit() : undefined;
    return admitted ? admitted.then(() => !call.signal.aborted && decide(call)) : decide(call);
  };
}
