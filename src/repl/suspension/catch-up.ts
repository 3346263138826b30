// A resumed cell's replay has come to its end. These tell the cache what it would have known, had the cell never stopped.
import { unpack } from '../../../sandbox/process/pack.js';
import type { Account } from '../../calls/account.js';
import { withEffect } from '../../calls/effect.js';
import type { Tool } from '../../types.js';
import type { RunContext } from '../run-context.js';
import type { RecordedCall, Suspension } from './recording.js';

/** Enters a call that had finished in the journal, where the shadow finds it, without making it. */
export function recall({ host, cache }: RunContext, { tool: name, args, outcome, write }: RecordedCall): void {
  const tool = host.tools.get(name);
  if (!tool) {
    const entry = Object.assign(cache.journal.open(name, args, write !== undefined, false), { write });
    return cache.journal.settle(entry, outcome!);
  }
  const { entry, slot, settle } = cache.take({ name, tool, args }, unpack(args) as unknown[], write !== undefined);
  entry.write = write;
  settle(outcome!);
  if (slot && tool.definition.deterministic && !outcome!.error) slot.shared = Promise.resolve(outcome!);
}

/** Puts back a launch that had finished, for the program to claim. */
export function relaunch({ host, cache }: RunContext, account: Account, spare: RecordedCall): void {
  const { tool: name, args, outcome } = spare;
  const tool = host.tools.get(name);
  const target = tool && withEffect({ name, tool, args }, account);
  const slot = target?.effect === 'pure' && cache.slot(name, args, unpack(args) as unknown[]);
  if (!slot || !outcome || outcome.error) return;
  cache.launch(slot, account, target, { value: outcome.value, result: unpack(outcome.value) });
}

/** What a tool had finished early is no answer to a call of the tool that has replaced it. */
export function forgetReplaced(suspension: Suspension, before: Record<string, Tool>, now: Record<string, Tool>): void {
  suspension.spare = suspension.spare.filter(({ tool }) => !Object.hasOwn(before, tool) || before[tool] === now[tool]);
}
