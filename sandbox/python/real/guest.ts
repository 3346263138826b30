import { FailureError, limitFailure } from '../../process/failure.js';
import type { SandboxLimits } from '../../process/protocol.js';
import type { Deadlines, Entry, Interpreter } from '../isolate/interpreter.js';
import type { Entries } from './messages.js';

/** The runtime's own work may take this share of the memory limit, and a little more, beyond it. */
const SPARE_SHARE = 0.25;
const SPARE_BYTES = 16 * 2 ** 20;

/** `sptc_real`, with types. */
export class Guest {
  readonly interpreter: Interpreter;
  readonly #limits: SandboxLimits;

  constructor(interpreter: Interpreter, limits: SandboxLimits) {
    this.interpreter = interpreter;
    this.#limits = limits;
  }

  enter<Name extends keyof Entries>(
    name: Name,
    args: Parameters<Entries[Name]>,
    deadlines: Deadlines,
  ): Promise<Entry<ReturnType<Entries[Name]>>> {
    return this.interpreter.enter([name, ...args], deadlines);
  }

  /** For the runtime's own work. Throws a `FailureError` if that fails. */
  async call<Name extends keyof Entries>(
    name: Name,
    ...args: Parameters<Entries[Name]>
  ): Promise<ReturnType<Entries[Name]>> {
    // A value that is crossing is there twice: encoded, and decoded.
    const share = ['restore', 'set', 'get'].includes(name) ? 1 : SPARE_SHARE;
    const entry = await this.enter(name, args, { spareBytes: share * this.#limits.memoryMb * 2 ** 20 + SPARE_BYTES });
    if (entry.type === 'returned') return entry.value;
    const isOutOfMemory = entry.type === 'gone' || (entry.type === 'raised' ? entry.exhausted : entry.why === 'memory');
    if (isOutOfMemory) throw new FailureError(limitFailure('memoryMb', this.#limits));
    throw new FailureError({ name: 'Error', message: entry.message.trim().split('\n').at(-1)! });
  }
}
