import { atLeast, checkOptions, withDefaults } from '../common/check.js';

export interface CodingLimits {
  /** The largest file that is read, changed or searched. Default: 32,000,000. */
  fileBytes?: number;
  /** The time of one `glob` or `grep`. Default: 30,000. */
  searchMs?: number;
  /** The lines that one `grep` may find. Default: 100,000. */
  matches?: number;
  /** The time of a command that gives no `timeoutMs`. Default: 120,000. */
  commandMs?: number;
  /** The longest `timeoutMs` that a command may ask for. Default: 3,600,000, or `commandMs` if that is more. */
  maxCommandMs?: number;
  /** Each of a command's two outputs. Past it, the head and the tail are kept. Default: 4,000,000. */
  commandChars?: number;
}

export type ResolvedLimits = Required<CodingLimits>;

const DEFAULTS: ResolvedLimits = {
  fileBytes: 32_000_000,
  searchMs: 30_000,
  matches: 100_000,
  commandMs: 120_000,
  maxCommandMs: 3_600_000,
  commandChars: 4_000_000,
};

export function resolveCodingLimits(given: CodingLimits = {}): ResolvedLimits {
  const whole = atLeast(1, false);
  checkOptions('codingTools.limits', given, {
    fileBytes: whole,
    searchMs: whole,
    matches: whole,
    commandMs: whole,
    maxCommandMs: whole,
    commandChars: whole,
  });
  const limits = withDefaults(DEFAULTS, given);
  const maxCommandMs = given.maxCommandMs ?? Math.max(limits.maxCommandMs, limits.commandMs);
  return { ...limits, maxCommandMs, commandMs: Math.min(limits.commandMs, maxCommandMs) };
}
