// How a suspended cell stands in a conversation's messages, which are all that the next request is sure to have.
//
//   repl(code)                  ->  { key, output, waiting }     the cell is suspended, and its bytes are stored by key
//   repl_approval(key, call, …) ->  'approved', or denied        one for each waiting call; the SDK asks a person
//   repl_resume(key)            ->  the rest of the result, or { key, output, waiting } again
//
// The model is shown none of that, but one call to `repl` and its whole result.
import type { ModelMessage, ToolResultPart } from 'ai';
import { isRecord } from '../../common/check.js';
import type { Image } from '../../providers/images.js';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import { withImages, withoutImages } from './images.js';

export const APPROVAL_TOOL = 'repl_approval';
export const RESUME_TOOL = 'repl_resume';
export const APPROVED = 'approved';

const UNANSWERED = 'The cell stopped at a call that needs approval, and was not resumed.';

/** What a person is asked: whether `tool` may be called with `input`. */
export interface Question {
  tool: string;
  input: unknown;
  call: string;
  key: string;
}

/** The output of a cell that was suspended. Any other cell's is text, so no cell can pass for one. */
export interface SuspendedOutput {
  key: string;
  output: string;
  waiting: Question[];
  /** In the model's messages only: what the cell had displayed. */
  images?: Image[];
}

export interface Interruption extends SuspendedOutput {
  /** `over` if the conversation has gone on without it. */
  stage: 'suspended' | 'asked' | 'over';
  /** By call id. */
  answers: Map<string, boolean>;
  /** What resuming it gave. */
  rest?: ToolResultPart['output'];
}

type Part = Exclude<ModelMessage['content'], string>[number];

export function isOwnTool(name: string): boolean {
  return name === APPROVAL_TOOL || name === RESUME_TOOL;
}

function partsOf({ content }: ModelMessage): Part[] {
  return typeof content === 'string' ? [] : content;
}

function asSuspended(output: ToolResultPart['output']): SuspendedOutput | undefined {
  const value = output.type === 'json' ? output.value : undefined;
  return isRecord(value) && Array.isArray(value.waiting) ? (value as unknown as SuspendedOutput) : undefined;
}

/** Every suspension in the messages, by key. */
export function interruptionsIn(messages: ModelMessage[]): Map<string, Interruption> {
  const found = new Map<string, Interruption>();
  const inputs = new Map<string, Partial<Question>>();
  for (const message of messages) {
    if (message.role === 'user') for (const interruption of found.values()) interruption.stage = 'over';
    for (const part of partsOf(message)) {
      if (part.type !== 'tool-call' && part.type !== 'tool-result') continue;
      if (part.type === 'tool-call' && isOwnTool(part.toolName)) inputs.set(part.toolCallId, Object(part.input));
      const { key = '', call = '' } = inputs.get(part.toolCallId) ?? {};
      const about = found.get(key);
      if (about && about.stage !== 'over') about.stage = part.toolName === APPROVAL_TOOL ? 'asked' : 'over';
      if (part.type === 'tool-call') continue;

      const { toolName, output } = part;
      if (toolName === APPROVAL_TOOL) about?.answers.set(call, output.type === 'text' && output.value === APPROVED);
      if (toolName === RESUME_TOOL && about) about.rest = output;
      const suspended = (toolName === REPL_TOOL || toolName === RESUME_TOOL) && asSuspended(output);
      if (suspended && !found.has(suspended.key))
        found.set(suspended.key, { ...suspended, stage: 'suspended', answers: new Map() });
    }
  }
  return found;
}

function endingOf(rest: Interruption['rest']): { text: string; images: Image[] } {
  if (rest?.type === 'content') return withoutImages(rest);
  return { text: rest?.type === 'text' || rest?.type === 'error-text' ? rest.value : UNANSWERED, images: [] };
}

function wholeResult(first: SuspendedOutput, interruptions: Map<string, Interruption>): ToolResultPart['output'] {
  const pieces: { text: string; images: Image[] }[] = [];
  const keys = new Set([first.key]);
  for (const key of keys) {
    const { output, images = [], rest } = interruptions.get(key)!;
    const next = rest && asSuspended(rest);
    pieces.push({ text: output, images });
    if (next) keys.add(next.key);
    else pieces.push(endingOf(rest));
  }
  return withImages(
    pieces.map(({ text }) => text).join(''),
    pieces.flatMap(({ images }) => images),
  );
}

/** The messages as the model is to see them. */
export function forModel(messages: ModelMessage[]): ModelMessage[] {
  const interruptions = interruptionsIn(messages);
  /** The ids of our own calls, and of the approvals that were asked for them. */
  const hidden = new Set<string>();
  const rewrite = (part: Part): Part[] => {
    if ('toolName' in part && isOwnTool(part.toolName)) hidden.add(part.toolCallId);
    if (part.type === 'tool-approval-request' && hidden.has(part.toolCallId)) hidden.add(part.approvalId);
    if (hidden.has('approvalId' in part ? part.approvalId : 'toolCallId' in part ? part.toolCallId : '')) return [];
    const suspended = part.type === 'tool-result' && part.toolName === REPL_TOOL && asSuspended(part.output);
    return [suspended ? { ...part, output: wholeResult(suspended, interruptions) } : part];
  };
  return messages.flatMap((message) => {
    if (partsOf(message).length === 0) return [message];
    const content = partsOf(message).flatMap(rewrite);
    return content.length > 0 ? [{ ...message, content } as ModelMessage] : [];
  });
}
