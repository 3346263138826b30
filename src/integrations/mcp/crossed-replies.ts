// A client that gives up on a request cancels it, which aborts its cell, and the REPL's next result then says what that
// cell had written. But the cancellation may cross the reply on its way. The client then throws the reply away, while
// the REPL believes that it was heard. This covers that case.
import { CancelledNotificationSchema, type JSONRPCMessage, type RequestId } from '@modelcontextprotocol/sdk/types.js';
import { abridge } from '../../common/abridge.js';
import type { Cell, CellResult, Repl } from '../../index.js';
import { listCalls, type NamedCall } from '../../repl/call-list.js';
import { DEFAULT_TEXT_LIMITS } from '../../repl/text-limits.js';
import type { McpRequest } from './reply.js';

/** A cancellation that crosses a reply comes just after it. */
const REPLIES_KEPT = 16;

export class CrossedReplies {
  /** What to say of each recent reply, should it prove to be lost. */
  readonly #recent = new Map<RequestId | undefined, string[]>();
  readonly #untold: string[] = [];

  /** Runs a request's cell, and adds to its result the notes on any replies that were lost. */
  async run(repl: Repl, cell: Cell, source: string, request: McpRequest): Promise<CellResult> {
    const writes: NamedCall[] = [];
    const stop = repl.on('call', ({ type, cell: of, reason, tool, args, error }) => {
      if (of !== cell.id || type !== 'ran' || reason !== 'write') return;
      writes.push({ tool, args: abridge(args) as unknown[], failure: error?.message });
    });
    const result = await cell.run({ source }).finally(stop);
    if (request.signal.aborted) return result;

    const notes = [...this.#untold.splice(0), ...result.notes];
    const { writeListChars } = { ...DEFAULT_TEXT_LIMITS, ...result.limits };
    const list = listCalls(writes, (write) => write, writeListChars);
    const own = `An earlier cell ended just as you cancelled it, so its result never reached you. Its writes were: ${list}.`;
    this.#recent.set(request.requestId, writes.length > 0 ? [...notes, own] : notes);
    if (this.#recent.size > REPLIES_KEPT) this.#recent.delete(this.#recent.keys().next().value);
    return { ...result, notes };
  }

  /** Hears every message from the client. */
  hear(message: JSONRPCMessage): void {
    const cancelled = CancelledNotificationSchema.safeParse(message).data;
    if (!cancelled) return;
    this.#untold.push(...(this.#recent.get(cancelled.params.requestId) ?? []));
    this.#recent.delete(cancelled.params.requestId);
  }
}
