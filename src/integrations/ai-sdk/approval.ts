// The SDK checks approval only for calls that the model makes directly, so calls from a cell are checked here, by the
// SDK's own rules: a `toolApproval` function decides everything, then an entry under the tool's name, then the tool's
// `needsApproval`. Whatever is not a known yes is a no.
import type { Tool as SdkTool } from 'ai';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import type { Call } from '../../index.js';
import { own, toolCallOf, toolOptions, type Step } from './step.js';

type Status = undefined | string | { type: string; reason?: string };

function entryFor(step: Step, name: string): unknown {
  return own(step.toolApproval as Record<string, unknown> | undefined, name);
}

function verdictOf(status: Status): 'yes' | 'ask' | 'no' {
  const type = typeof status === 'object' ? String(status?.type) : status;
  if (type === undefined || type === 'not-applicable' || type === 'approved') return 'yes';
  return type === 'user-approval' ? 'ask' : 'no';
}

async function statusOf(step: Step, tool: SdkTool | undefined, call: Call): Promise<Status> {
  const { id, tool: name, input } = call;
  const { toolApproval, tools, toolsContext = {}, runtimeContext = {}, messages } = step;
  if (typeof toolApproval === 'function') {
    return toolApproval({ toolCall: toolCallOf(call, tool), tools, toolsContext, runtimeContext, messages });
  }
  const options = await toolOptions(step, name, tool, id);
  const entry = entryFor(step, name);
  if (typeof entry === 'function') {
    return entry(input, { toolCallId: id, messages, toolContext: options.context, runtimeContext });
  }
  if (entry != null) return entry as Status;
  const needed =
    typeof tool?.needsApproval === 'function' ? await tool.needsApproval(input, options) : tool?.needsApproval;
  return needed ? 'user-approval' : undefined;
}

/** Whether a call from a cell may run, needs a person's word, or is refused. A refusal with a reason is thrown. */
export async function judge(step: Step, tool: SdkTool | undefined, call: Call): Promise<'yes' | 'ask' | 'no'> {
  const status = await statusOf(step, tool, call);
  const verdict = verdictOf(status);
  if (verdict === 'no' && typeof status === 'object' && status?.reason) throw new Error(status.reason);
  return verdict;
}

/** True only if the REPL tool will run whatever its code turns out to be. A function cannot be asked that yet. */
export function replIsPreapproved(step: Step, needsApproval: SdkTool['needsApproval']): boolean {
  if (needsApproval || typeof step.toolApproval === 'function') return false;
  const entry = entryFor(step, REPL_TOOL) ?? undefined;
  return typeof entry !== 'function' && verdictOf(entry as Status) === 'yes';
}
