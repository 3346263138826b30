import type { LimitName } from '../limits/slots.js';
import type { CallCause, CallReason } from '../types.js';

/** Why a call ran normally, or why an early one was wasted. */
export interface Miss {
  reason: CallReason;
  cause: CallCause;
}

export function miss(reason: CallReason, kind: CallCause['kind'], name?: string): Miss {
  return { reason, cause: { kind, ...(name !== undefined && { name }) } };
}

export function overBudget(name: 'maxInFlight' | 'maxAhead' | 'maxWasted' | 'journalBytes'): Miss {
  return miss('budget', 'budget', name);
}

/** The tool's own limit had no slot for it until a real call came, which went first. */
export function overToolLimit(name: LimitName): Miss {
  return miss('preempted', 'tool-limit', name);
}

export const MISSES = {
  off: miss('off', 'level', 'off'),
  late: miss('not-foreseen', 'late'),
  backOff: miss('back-off', 'back-off'),
  refused: miss('not-authorized', 'authorize'),
  suspended: miss('not-authorized', 'authorize', 'suspend'),
  invalid: miss('invalid-input', 'schema'),
  stamp: miss('stale', 'stamp'),
  retracted: miss('retracted', 'code'),
  replaced: miss('retracted', 'tools'),
  overtaken: miss('retracted', 'cell'),
  unclaimed: miss('unclaimed', 'cell'),
  aborted: miss('aborted', 'cell'),
  abandonedChild: miss('failed', 'child'),
};
