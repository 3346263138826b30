// Whether a real call may go ahead: its schema, and then `authorize`.
import type { Failure } from '../../sandbox/process/protocol.js';
import type { CallHost } from './call-host.js';
import { ABORTED_CALL } from './ending.js';
import type { Execution } from './execution.js';
import type { Answer } from './family.js';
import { MISSES, type Miss } from './miss.js';
import type { Waits } from './waits.js';

/** An answer that takes this long may be a person's, who had the time to change things before giving it. */
const PERSON_MS = 150;

export interface Refusal {
  error: Failure;
  miss: Miss;
}

/** `order` is the call's place among its REPL's real calls. */
export async function admit(execution: Execution, order: number, waits: Waits): Promise<Refusal | undefined> {
  const { host, target } = execution;
  const invalid = target.tool.validate && (await execution.validate());
  if (invalid) return { error: invalid, miss: MISSES.invalid };
  if (waits.thawed) await waits.untilThawed(execution);
  // The tool that this REPL serves was launched early. Whatever it declared, nothing is written until its claim.
  if (execution.speculative && execution.effect === 'write') await waits.untilClaim(execution);
  if (host.authorize && execution.speculative && (await allowedEarly(execution, waits))) return undefined;
  if (execution.aborted) return { error: ABORTED_CALL, miss: MISSES.aborted };
  if (!host.authorize) return undefined;

  const { denied } = await waits.withClockPaused(() => ask(execution, order));
  return denied && { error: denied, miss: denied.name === 'SuspendedError' ? MISSES.suspended : MISSES.refused };
}

/**
 * For a real call that has overtaken the `question` about its launch. A yes may have been charged to a quota, so the
 * call waits for the answer, though not for a person's. A read cannot wait, since a later write would then pass it.
 */
export async function inherit(
  execution: Execution,
  question: Promise<Failure | undefined>,
  waits: Waits,
): Promise<void> {
  if (execution.effect !== 'pure') return;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, PERSON_MS, false)));
  execution.claiming = await waits.withClockPaused(() => Promise.race([question.then((denied) => !denied), late]));
  clearTimeout(timer);
}

async function ask(execution: Execution, order: number, asReal = false): Promise<Answer> {
  const askedAt = performance.now();
  const denied = await execution.authorize(asReal);
  const slow = performance.now() - askedAt >= PERSON_MS;
  if (slow) noticeApproval(execution.host, order);
  return { denied, slow };
}

/** The cells that this one serves have been waiting for the same person. */
function noticeApproval({ scope, parent }: CallHost, order: number): void {
  scope.notice({ resources: undefined, cause: { kind: 'approval' }, origin: scope, order });
  if (parent) noticeApproval(parent.host, Infinity);
}

/**
 * For a call in a child of a launch. As for a launch, a no only postpones it, and a yes is not the last word: the
 * question is put again at the claim. Where this gives false, the call has become real, or been aborted.
 */
async function allowedEarly(execution: Execution, waits: Waits): Promise<boolean> {
  if (execution.aborted) return false;
  let allowed: boolean | undefined;
  const answered = execution.authorize().then((denied) => (allowed = !denied));
  await waits.untilReal(execution, answered);
  if (allowed === false) await waits.untilClaim(execution);
  const { sponsor } = execution.family;
  // If it has become real meanwhile, the question that follows is the second about this call.
  if (allowed && !sponsor) execution.claiming = true;
  if (!allowed || !sponsor || execution.aborted) return false;

  sponsor.require({ confirm: () => ask(execution, Infinity, true) });
  return true;
}
