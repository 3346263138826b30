import { isThenable, warnIfRejected } from '../common/awaitable.js';
import { atLeast, check, checkOptions, record, type Rule } from '../common/check.js';
import type { CallLimits, LimiterOptions } from '../types.js';
import type { Ticket } from './slots.js';

export const CALL_LIMIT_RULES: Record<keyof CallLimits, Rule> = { concurrency: atLeast(1), rateLimit: record };

const KEY: Rule = {
  test: (key) => ['string', 'number', 'undefined'].includes(typeof key),
  expected: 'a string, a number or undefined',
};

/** Whose turn a call takes, and the limits of that key alone. */
export interface Share {
  key: string;
  limits: CallLimits;
}

const UNKEYED: Share = { key: '', limits: {} };

export function checkRate(name: string, rateLimit: CallLimits['rateLimit']): void {
  if (!rateLimit) return;
  const rules = { limit: atLeast(1, false), intervalMs: atLeast(1, false) };
  checkOptions(name, rateLimit, rules);
  for (const key of ['limit', 'intervalMs'] as const) check(`${name}.${key}`, rateLimit[key], rules[key]);
}

export function checkCallLimits(name: string, limits: CallLimits): void {
  checkOptions(name, limits, CALL_LIMIT_RULES);
  checkRate(`${name}.rateLimit`, limits.rateLimit);
}

/** Asks the host's `key` and `perKey`. If either fails, the ticket is refused, since its limits are not known. */
export function shareOf({ key: keyOf, perKey }: LimiterOptions, ticket: Ticket): Share | undefined {
  if (!keyOf) return UNKEYED;
  try {
    const share = ticket.consult((call) => {
      const given = keyOf(call);
      warnIfRejected(given, "A limiter's key");
      check('The key', given, KEY);
      const key = String(given ?? '');
      if (typeof perKey !== 'function') return { key, limits: perKey ?? {} };
      const limits = perKey(key) ?? {};
      warnIfRejected(limits, "A limiter's perKey");
      check('What perKey gives', limits, { test: (value) => !isThenable(value), expected: 'limits, not a promise' });
      checkCallLimits('perKey()', limits);
      return { key, limits };
    });
    // The callbacks are the user's, and may have ended the cell.
    return ticket.aborted ? undefined : share;
  } catch (error) {
    const cause = error instanceof Error ? error.message : 'It threw.';
    ticket.refuse(new TypeError(`its limiter's key or perKey failed. ${cause}`));
    return undefined;
  }
}
