// Which of a message's blocks may go back to Anthropic, and in what form.
import { parseArguments, type ToolCall } from '../tool-calls.js';

export interface Block {
  type: string;
  id?: string;
  name?: string;
  input?: unknown;
  text?: string;
  thinking?: string;
  signature?: string;
  citations?: unknown[] | null;
  /** In the result of a call that Anthropic runs itself. */
  tool_use_id?: string;
}

export interface Entry {
  block: Block;
  call?: ToolCall;
  /** The input of a call that Anthropic runs itself. */
  json: string;
  stopped: boolean;
}

const THINKING = ['thinking', 'redacted_thinking'];
const SERVER_CALLS = ['server_tool_use', 'mcp_tool_use'];

/** The API refuses blank text, and thinking or a server's call that was cut off. */
function toBlock({ block, call, json, stopped }: Entry): Block | undefined {
  if (call) return call.discarded ? undefined : { ...block, id: call.id, input: call.input ?? {} };
  if (block.type === 'text') return block.text?.trim() ? block : undefined;
  if (!stopped && !block.signature) return undefined;
  if (!json) return block;
  const input = parseArguments(json);
  return input && { ...block, input };
}

export function blocksToSend(entries: Entry[], rawReason: string | undefined): Block[] {
  const blocks = entries.flatMap((entry) => toBlock(entry) ?? []);
  const paused = rawReason === 'pause_turn';
  const goesOn = paused || blocks.some(({ type }) => type === 'tool_use');
  const answered = new Set(blocks.map(({ tool_use_id }) => tool_use_id));
  const fallback = blocks.findLastIndex(({ type }) => type === 'fallback');
  const kept = blocks.filter(({ type, id }, index) => {
    // Of a model that declined, only what it said and what the server has finished may stay.
    const declined = index < fallback;
    if (SERVER_CALLS.includes(type)) return answered.has(id) || (goesOn && !declined);
    return !declined || !(THINKING.includes(type) || type === 'connector_text');
  });
  // Only a message that is to be continued may end in thinking.
  return paused ? kept : kept.slice(0, kept.findLastIndex(({ type }) => !THINKING.includes(type)) + 1);
}
