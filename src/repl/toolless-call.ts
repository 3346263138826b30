import { toFailure } from '../../sandbox/process/failure.js';
import { pack, unpack, type Packed } from '../../sandbox/process/pack.js';
import type { Outcome } from '../../sandbox/process/protocol.js';
import { removedTool } from '../calls/ending.js';
import type { Attachments } from './attachments.js';
import type { RunContext } from './run-context.js';

/**
 * Answers a call that names no tool: one to `display`, or to a tool that has been removed. It has no events and needs no
 * approval. It does go in the journal, so that a resumed cell gets the same answer, and displays nothing twice.
 */
export function answerWithoutTool(
  { host, cache }: RunContext,
  attachments: Attachments,
  name: string,
  args: Packed,
): Outcome {
  let outcome: Outcome = { value: pack(undefined) };
  try {
    if (name === 'display') attachments.add(unpack(args) as unknown[], host.limits);
    else outcome = { error: removedTool(name) };
  } catch (error) {
    outcome = { error: { ...toFailure(error), toolName: name } };
  }
  cache.journal.settle(cache.journal.open(name, args, false, false), outcome);
  return outcome;
}
