// A recursive agent. Its context is a variable in a REPL, and its cells can ask a model about any part of it, or hand
// a part to another agent like itself. Both are ordinary tools, so they launch early like any other.
import { type Call, createRepl, type Effect, type Tool, tool } from '../index.js';
import { Spending } from './spending.js';
import { textOf } from './chat.js';
import { converse } from './converse.js';
import { firstMessage, PRELUDE, RESERVED_NAMES } from './prompt.js';
import { Inquiry } from './inquiry.js';
import type { AskOptions, AskResult } from './types.js';

interface Job {
  question: string;
  context: unknown;
  depth: number;
  account: Spending;
  signal: AbortSignal;
  /** The `rlm_query` that a child serves. */
  parent?: Call;
}

const TEXT = { type: 'string' };

function strongestEffect(tools: Record<string, Tool> = {}): Effect {
  const effects = Object.values(tools).map(({ effect }) => effect);
  return (['write', 'read'] as const).find((effect) => effects.includes(effect)) ?? 'pure';
}

function queryTools(inquiry: Inquiry, depth: number, accountFor: (call: Call) => Spending): Record<string, Tool> {
  const { model, subModel = model, tools } = inquiry.options;
  const llm_query = tool({
    description: 'Asks a language model, which sees this prompt and nothing else.',
    inputSchema: TEXT,
    outputSchema: TEXT,
    effect: 'pure',
    limiter: inquiry.subModelLimiter,
    execute: (content: string, call) =>
      textOf(inquiry.request(subModel, [{ role: 'user', content }], accountFor(call), call.signal)),
  });
  if (depth === inquiry.maxDepth) return { llm_query };

  const rlm_query = tool({
    description: `\
rlm_query(question: string, context?: unknown) hands a question to an agent like you, with its own REPL, and returns its answer.
It sees only the context that you pass. It is slower than llm_query: use it for a part that needs code or several steps.`,
    outputSchema: TEXT,
    effect: strongestEffect(tools),
    limiter: inquiry.childLimiter(depth + 1),
    execute(question: unknown, call) {
      if (typeof question !== 'string')
        throw new TypeError('rlm_query takes a question, as a string, and then a context');
      const [, context = ''] = call.args;
      return runAgent(inquiry, {
        question,
        context,
        depth: depth + 1,
        account: accountFor(call),
        signal: call.signal,
        parent: call,
      });
    },
  });
  return { llm_query, rlm_query };
}

async function runAgent(inquiry: Inquiry, { question, context, depth, account, signal, parent }: Job): Promise<string> {
  const { model, tools, speculation, limits, authorize, caller, trace, onEvent } = inquiry.options;
  const accounts = new Map<string, Spending>();
  const accountFor = ({ id }: { id: string }): Spending =>
    accounts.get(id) ?? accounts.set(id, new Spending(account)).get(id)!;
  const repl = await createRepl({
    tools: { ...tools, ...queryTools(inquiry, depth, accountFor) },
    variables: { context },
    prelude: PRELUDE,
    speculation,
    limits,
    authorize,
    caller,
    parent,
    trace,
  });
  repl.on('call', (event) => event.type === 'wasted' && accountFor(event).writeOff());
  try {
    return await converse({
      repl,
      firstMessage: firstMessage(question, context),
      maxTurns: inquiry.maxTurns,
      signal,
      reply: (messages) => inquiry.request(model, messages, account, signal),
      onEvent: parent ? undefined : onEvent,
    });
  } finally {
    await repl.dispose();
  }
}

/** Answers a question about a context. Rejects if the model cannot be reached or runs out of turns. */
export async function ask(question: string, options: AskOptions): Promise<AskResult> {
  if (typeof question !== 'string' || !question.trim())
    throw new TypeError('The question must be a string that is not empty');
  const inquiry = new Inquiry(options);
  const { context = '', tools = {}, signal = new AbortController().signal } = options;
  const taken = RESERVED_NAMES.find((name) => name in tools);
  if (taken) throw new TypeError(`A tool cannot be called ${taken}: the agent uses that name`);

  // Calls kept for a retry are wasted only when the REPL is disposed, so the totals are final after that.
  const answer = await runAgent(inquiry, { question, context, depth: 0, account: inquiry.account, signal }).finally(
    () => inquiry.report(),
  );
  return { answer, stats: inquiry.stats() };
}
