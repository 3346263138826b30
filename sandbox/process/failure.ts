import type { Failure, SandboxLimits } from './protocol.js';

export const ABORTED: Failure = { name: 'AbortError', message: 'The cell was aborted.' };

const LIMIT_SUBJECTS: Record<keyof SandboxLimits, string> = {
  cpuMs: 'The cell computed for too long',
  wallMs: 'The cell took too long',
  memoryMb: 'The REPL ran out of memory',
  sourceChars: 'The cell is too long',
  nestingDepth: 'The cell nests too deeply',
  outputChars: 'The output is too long',
  argumentBytes: 'The arguments are too large',
  resultBytes: 'The result is too large',
  calls: 'The cell made too many calls',
};

export function limitFailure(limit: keyof SandboxLimits, limits: SandboxLimits): Failure {
  return { name: 'LimitError', message: `${LIMIT_SUBJECTS[limit]} (limits.${limit} is ${limits[limit]}).` };
}

/** The name and message of anything thrown, and never its stack. */
export function toFailure(thrown: unknown): Failure {
  try {
    const { name, message, code, status, cause } = Object(thrown) as Record<string, unknown>;
    const details = Object.entries({ code, status, cause: (cause as Error | undefined)?.message ?? cause }).filter(
      ([, value]) => typeof value === 'string' || typeof value === 'number',
    );
    const plain = typeof thrown === 'object' && typeof message !== 'string' ? JSON.stringify(thrown) : thrown;
    return {
      name: typeof name === 'string' ? name : 'Error',
      message: String(typeof message === 'string' ? message : plain),
      ...(details.length > 0 && { details: Object.fromEntries(details) as Failure['details'] }),
    };
  } catch {
    return { name: 'Error', message: 'Something was thrown that cannot be printed.' };
  }
}

/** Carries a failure through `throw`. */
export class FailureError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}
