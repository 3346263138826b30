import { ask, type AskOptions } from '../../agent/index.js';
import type { Tool } from '../../index.js';
import { codingTools } from '../../tools/index.js';
import {
  languageFrom,
  type LanguageFlags,
  loadTools,
  speculationFrom,
  type SpeculationFlags,
  traceFrom,
  type TraceFlags,
} from '../flags.js';
import { printable, readText } from '../read-text.js';
import { connect } from './endpoint.js';
import { showProgress } from './progress.js';

type AgentFlags = Pick<
  AskOptions,
  'model' | 'subModel' | 'temperature' | 'maxDepth' | 'maxTurns' | 'maxCalls' | 'concurrency'
>;

export interface AskFlags extends AgentFlags, LanguageFlags, SpeculationFlags, TraceFlags {
  baseUrl: string;
  context?: string;
  root?: string;
  readOnly?: boolean;
  shell?: boolean;
  tools?: string;
  quiet?: boolean;
  thinkTags?: 'opened' | 'off';
}

const INTERRUPTED = 130;

function rootTools({ root, readOnly, shell }: AskFlags): Record<string, Tool> {
  if (root === undefined) {
    if (shell || readOnly) throw new Error(`${shell ? '--shell' : '--read-only'} needs --root`);
    return {};
  }
  const tools = Object.entries(codingTools({ root, shell }));
  return Object.fromEntries(tools.filter(([, { effect }]) => !readOnly || effect !== 'write'));
}

export async function runAsk(question: string, flags: AskFlags): Promise<void> {
  const { client, explain } = await connect(flags.baseUrl);
  const context = flags.context === undefined ? undefined : readText(flags.context);
  const tools = { ...rootTools(flags), ...(await loadTools(flags.tools)) };
  const trace = traceFrom(flags, question);
  const progress = flags.quiet ? undefined : showProgress(process.stderr);
  const interrupt = new AbortController();
  process.once('SIGINT', () => interrupt.abort());

  try {
    const { answer } = await ask(question, {
      ...flags,
      ...languageFrom(flags),
      thinkTags: flags.thinkTags === 'off' ? false : flags.thinkTags,
      client,
      context,
      tools,
      trace,
      speculation: speculationFrom(flags),
      signal: interrupt.signal,
      onEvent: progress?.onEvent,
    }).finally(() => {
      progress?.finish();
      trace?.close();
    });
    console.log(process.stdout.isTTY ? printable(answer) : answer);
  } catch (error) {
    // The client may be waiting to retry, on a timer that nothing can cancel.
    if (interrupt.signal.aborted) process.exit(INTERRUPTED);
    throw explain(error);
  }
}
