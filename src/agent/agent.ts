// A recursive agent. Its context is a variable in a REPL, and its cells can ask a model about any part of it, or hand
// a part to another agent like itself.
import { setImmediate } from 'node:timers/promises';
import { type Call, createRepl } from '../index.js';
import { Spending } from './spending.js';
import { converse } from './converse.js';
import { firstMessage, RESERVED_NAMES, systemPrompt } from './prompt.js';
import { Headroom } from './headroom.js';
import { Inquiry } from './inquiry.js';
import { queryTools, withHeadroom } from './query-tools.js';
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

async function runAgent(inquiry: Inquiry, { question, context, depth, account, signal, parent }: Job): Promise<string> {
  const { model, language, packages, tools, speculation, limits, caller, trace, onEvent } = inquiry.options;
  const dialect = inquiry.language.agent;
  const accounts = new Map<string, Spending>();
  const accountFor = ({ id }: { id: string }): Spending =>
    accounts.get(id) ?? accounts.set(id, new Spending(account)).get(id)!;
  const runChild = (question: string, context: unknown, call: Call): Promise<string> =>
    runAgent(inquiry, {
      question,
      context,
      depth: depth + 1,
      account: accountFor(call),
      signal: call.signal,
      parent: call,
    });
  const headroom = new Headroom();
  const allTools = { ...tools, ...queryTools(inquiry, { depth, headroom, accountFor, runChild }) };
  const starting = createRepl({
    language,
    packages,
    tools: allTools,
    variables: { context },
    prelude: dialect.prelude,
    speculation,
    limits,
    authorize: withHeadroom(inquiry.options, headroom),
    caller,
    parent,
    trace,
  });
  // A wrong option is refused at once, and then no request is made.
  await Promise.race([starting, setImmediate()]);
  const watched = starting.then((repl) => {
    repl.on('call', (event) => event.type === 'wasted' && accountFor(event).writeOff());
    return repl;
  });
  // This closes the first request if the REPL does not start.
  const ended = new AbortController();
  try {
    return await converse({
      starting: watched,
      answerName: dialect.answer,
      systemPrompt: systemPrompt(dialect, inquiry.language.describe(allTools)),
      firstMessage: firstMessage(dialect, question, context),
      maxTurns: inquiry.maxTurns,
      signal,
      beforeTurn: () => inquiry.count(account),
      reply: (messages) =>
        headroom.watch(inquiry.request(model, messages, account, AbortSignal.any([signal, ended.signal]))),
      onEvent: parent ? undefined : onEvent,
    });
  } finally {
    ended.abort();
    await (await watched).dispose();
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
