// How a use of a tool ends: what it returned or threw, as the cell and the events get it.
import { limitFailure, toFailure } from '../../sandbox/process/failure.js';
import type { Failure, Outcome, SandboxLimits } from '../../sandbox/process/protocol.js';
import type { CallEvent } from '../types.js';
import { packHostValue } from './host-values.js';

export type Ending = Outcome & {
  /** The tool's own result, for the events. */
  result?: unknown;
  /** The tool returned, though its result may have been refused. */
  returned?: boolean;
  /** Its limiter or its scope would not let the tool be called. */
  refused?: boolean;
};

export const ABORTED_CALL: Failure = { name: 'AbortError', message: 'The call was aborted.' };

const UNANSWERED: readonly unknown[] = ['TimeoutError', 'NetworkError', 'ETIMEDOUT', 'ECONNRESET'];

/** The tool gave up waiting, or lost its connection. What it had asked for may have been done, or may be yet. */
export function wentUnanswered(error: Failure | undefined): boolean {
  return UNANSWERED.includes(error?.name) || UNANSWERED.includes(error?.details?.code);
}

export function removedTool(name: string): Failure {
  return { name: 'Error', message: `The tool ${name} has been removed from this REPL.`, toolName: name };
}

export function endingOf(result: unknown, name: string, wrote: boolean, limits: SandboxLimits): Ending {
  let error: Failure;
  try {
    const value = packHostValue(result);
    if (value.size <= limits.resultBytes) return { value, result, returned: true };
    error = limitFailure('resultBytes', limits);
  } catch (cause) {
    // V8's message quotes the source of a function that it cannot clone, and that is the host's code.
    const { message } = toFailure(cause);
    const safe = /^(#<\w+>|Symbol\(.*\)) could not|^Maximum call stack/.test(message);
    error = { name: 'TypeError', message: safe ? message : 'It holds a function or a host object.' };
  }
  // Otherwise the model would take the write to have failed, and make it again.
  const made = wrote ? ' The call itself succeeded.' : '';
  const message = `The result of ${name} cannot be copied: ${error.message}${made}`;
  return { error: { name: error.name, message, toolName: name }, returned: true };
}

/** An ending without anything of the host's. */
export function bare(ending: Ending): Outcome {
  return ending.error ? { error: ending.error } : { value: ending.value };
}

export function sizeOf(outcome: Outcome): number {
  return outcome.error
    ? outcome.error.message.length + JSON.stringify(outcome.error.details ?? '').length
    : outcome.value.size;
}

/** The parts of an ending that go into an event. */
export function detailsOf({ error, result }: Ending): Pick<CallEvent, 'result' | 'error'> {
  return error ? { error: { name: error.name, message: error.message } } : { result };
}
