// A real call that claims nothing runs its tool here.
import type { Fence } from '../changes/scope.js';
import { andThen, isThenable } from '../common/awaitable.js';
import { EarlyRead } from './early-read.js';
import { wentUnanswered, type Ending } from './ending.js';
import { Execution } from './execution.js';
import type { JournalEntry } from './journal.js';
import type { Miss } from './miss.js';
import type { Waits } from './waits.js';
import { logWrite, type WriteProgress } from './write-log.js';

/** A real call whose ending has not been announced. */
export interface RealCall {
  /** The present attempt. */
  execution: Execution;
  readonly entry: JournalEntry;
  /** Its place among its REPL's real calls. */
  readonly order: number;
  miss: Miss;
}

/** A write runs once, whatever happens. */
export async function runWrite({ execution, entry, order }: RealCall): Promise<Ending> {
  const { id, family, host, target } = execution;
  const cause = { kind: 'write', name: target.name, line: target.line, call: id } as const;
  const progress: WriteProgress = { state: 'running' };
  let fence: Fence | undefined;
  const ending = await execution.execute({
    granted() {
      family.noteWrite();
      fence = host.scope.fence({ resources: execution.resources(), cause, origin: host.scope, order });
      return andThen(fence.standing, (error) => {
        if (error) return execution.refuse(error);
        if (execution.aborted) return;
        entry.write = 'running';
        logWrite(execution, progress);
        execution.emit('started');
      });
    },
  });
  const lifted = fence?.lift();
  if (entry.write === 'running' && (ending.returned || !execution.aborted)) {
    entry.write = ending.returned ? 'completed' : 'failed';
    // A model that is told that a write has failed makes it again.
    if (!wentUnanswered(ending.error)) progress.state = entry.write;
  }
  if (progress.state === 'failed') progress.failure = ending.error?.message;
  if (isThenable(lifted)) await lifted;
  return ending;
}

/** A pure call or a read. It is tried again where speculation may be to blame for its failure. */
export async function runSafe(call: RealCall, waits: Waits): Promise<Ending> {
  const { backOff } = call.execution.target.tool;
  let announced = false;
  const announce = (): void => {
    if (!announced) call.execution.emit('started');
    announced = true;
  };
  let failedEarly = call.miss.reason === 'failed';

  if (call.execution.speculative && !backOff.allows()) await waits.untilClaim(call.execution);
  if (call.execution.speculative) {
    const { ending, early } = await runInEarlyChild(call.execution, waits, announce);
    if (!mayRetry(call, ending)) return ending;
    if (!early) return retryAfterDrain(call, ending, failedEarly);
    await waits.untilClaim(call.execution);
    await renew(call);
    failedEarly = true;
  }
  const ending = await call.execution.execute({ granted: announce });
  return mayRetry(call, ending) ? retryAfterDrain(call, ending, failedEarly) : ending;
}

function mayRetry({ execution }: RealCall, ending: Ending): boolean {
  return Boolean(ending.error) && !execution.aborted && !execution.family.wrote;
}

async function retryAfterDrain(call: RealCall, failure: Ending, failedEarly: boolean): Promise<Ending> {
  if (failure.refused) return failure;
  const { backOff } = call.execution.target.tool;
  const drained = backOff.drain();
  if (!drained) {
    if (failedEarly) backOff.forgive();
    return failure;
  }
  await drained;
  if (!mayRetry(call, failure)) return failure;
  await renew(call);
  return call.execution.execute({ granted() {} });
}

/** The next attempt gets the input that the program sent, whatever the last one did to its copy. */
async function renew(call: RealCall): Promise<void> {
  const last = call.execution;
  if (last.aborted) return;
  last.fate.wasted = true;
  call.execution = new Execution(last.host, last.account, last.target, { id: last.id });
  if (last.family.adopted) last.abort();
  await call.execution.validate();
}

/** In a child of a launch, a real call is as speculative as a launch is. `early` says whether it still was as it started. */
async function runInEarlyChild(
  execution: Execution,
  waits: Waits,
  announce: () => void,
): Promise<{ ending: Ending; early: boolean }> {
  const { backOff } = execution.target.tool;
  let early = false;
  let dequeue: (() => void) | undefined;
  const ending = await execution.execute({
    // Real calls go before it, so its time in the queue is not the child's.
    queued: () => void waits.untilReal(execution, new Promise<void>((resolve) => (dequeue = resolve))),
    granted() {
      dequeue?.();
      const { sponsor } = execution.family;
      if (!sponsor) return announce();
      early = true;
      const read = execution.effect === 'read' ? new EarlyRead(execution, 'child') : undefined;
      if (read) sponsor.require(read);
      return andThen(read?.begin(), (miss) => {
        if (miss) execution.family.sponsor?.drop(miss, false);
        if (execution.aborted) return;
        backOff.started(execution);
        execution.signal.addEventListener('abort', () => backOff.ended(execution, 'aborted'));
        announce();
      });
    },
  });
  backOff.ended(execution, ending.error ? 'failed' : 'succeeded');
  return { ending, early };
}
