// Runs an SDK tool for a cell as the SDK runs it for the model, with the request's limits and callbacks.
import type { Tool as SdkTool } from 'ai';
import type { Call } from '../../index.js';
import { valueOfBlocks } from '../blocks.js';
import { blockOf } from './images.js';
import { own, toolCallOf, toolOptions, type Step } from './step.js';

type Ending = { success: true; output: unknown } | { success: false; error: unknown };

/** A tool may yield preliminary results, which are its progress. The last one is its result too. */
async function finalValue(result: unknown, call: Call): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>) call.progress(last);
  return last;
}

/** As in the SDK, a timeout only aborts the tool's signal. */
async function withTimeout(step: Step, call: Call, work: (signal: AbortSignal) => unknown): Promise<Ending> {
  const { tools, toolMs } = typeof step.timeout === 'object' ? step.timeout : {};
  const ms = own(tools, `${call.tool}Ms`) ?? toolMs;
  const late = new AbortController();
  const expire = (): void => late.abort(new DOMException(`${call.tool} took over ${ms} ms`, 'TimeoutError'));
  const timer = ms === undefined ? undefined : setTimeout(expire, ms);
  try {
    return { success: true, output: await work(timer ? AbortSignal.any([call.signal, late.signal]) : call.signal) };
  } catch (error) {
    return { success: false, error };
  } finally {
    clearTimeout(timer);
  }
}

/** The SDK waits for a callback, and ignores its failure. */
async function notify(callback: ((event: never) => unknown) | undefined, event: object): Promise<void> {
  await (async () => callback?.(event as never))().catch(() => {});
}

/** What a tool's `toModelOutput` would show the model of its result, as a value for a cell. */
export async function shownBy(source: SdkTool, { id: toolCallId, input }: Call, output: unknown): Promise<unknown> {
  const shown = await source.toModelOutput!({ toolCallId, input, output } as never);
  if (shown.type === 'text' || shown.type === 'json') return shown.value;
  if (shown.type === 'content') return valueOfBlocks(shown.value.map(blockOf));
  if (shown.type === 'execution-denied') throw new Error(shown.reason ?? 'The call was denied.');
  throw new Error(shown.type === 'error-text' ? shown.value : JSON.stringify(shown.value));
}

async function execute(step: Step, source: SdkTool, call: Call): Promise<unknown> {
  const { id: toolCallId, input, signal } = call;
  signal.throwIfAborted();
  const options = { ...(await toolOptions(step, call.tool, source, toolCallId)), abortSignal: signal };
  await source.onInputStart?.(options as never);
  await source.onInputAvailable?.({ ...options, input } as never);

  // The events have the fields of both majors.
  const { callId, stepNumber, model, functionId, metadata, messages, experimental_context } = step;
  const toolCall = toolCallOf(call, source);
  const about = { callId, stepNumber, model, functionId, metadata, messages, experimental_context };
  const event = { ...about, toolCall, toolContext: options.context, abortSignal: signal };
  await notify(step.onToolExecutionStart ?? step.experimental_onToolCallStart, event);

  const startedAt = performance.now();
  const ending = await withTimeout(step, call, (abortSignal) => {
    signal.throwIfAborted();
    return finalValue(source.execute!(input as never, { ...options, abortSignal } as never), call);
  });
  const durationMs = performance.now() - startedAt;
  const { success, ...outcome } = ending;
  const toolOutput = { ...toolCall, ...outcome, type: success ? 'tool-result' : 'tool-error' };
  const ended = { ...event, ...ending, toolOutput, durationMs, toolExecutionMs: durationMs };
  await notify(step.onToolExecutionEnd ?? step.experimental_onToolCallFinish, ended);

  if (!ending.success) throw ending.error;
  return ending.output;
}

/** `toolCallConcurrency` holds across all the tools. Calls keep their order in its queue, so that no write passes a read. */
export function executeInStep(step: Step, source: SdkTool, call: Call): Promise<unknown> {
  return step.queue ? step.queue.add(() => execute(step, source, call)) : execute(step, source, call);
}
