import type { CallLimits } from '../../../types.js';
import type { Entry } from './offers.js';
import type { StartRecord } from './queue-script.js';

const BATCH = 500;

/**
 * The calls that this host has started, as far back as a rate looks. Redis is told when each really started, since a
 * grant can be slow to arrive, and is told again if it loses them. Only durations are sent, so no clocks need agree.
 */
export class RecentStarts {
  readonly #intervalMs: number;
  readonly #starts: (Omit<StartRecord, 'agoMs'> & { at: number; forgetAt: number })[] = [];
  #told = 0;

  constructor({ rateLimit }: CallLimits) {
    this.#intervalMs = rateLimit?.intervalMs ?? 0;
  }

  get pending(): boolean {
    return this.#told < this.#starts.length;
  }

  note({ id, key, limits: { rateLimit } }: Entry): void {
    const memoryMs = Math.max(this.#intervalMs, rateLimit?.intervalMs ?? 0);
    if (memoryMs === 0) return;
    const at = performance.now();
    this.#starts.push({ id, key, rateLimit, at, forgetAt: at + memoryMs });
    while (this.#starts[0]!.forgetAt < at) {
      this.#starts.shift();
      this.#told = Math.max(0, this.#told - 1);
    }
  }

  startOver(): void {
    this.#told = 0;
  }

  take(): StartRecord[] {
    const starts = this.#starts.slice(this.#told, this.#told + BATCH);
    this.#told += starts.length;
    const now = performance.now();
    return starts.map(({ id, key, rateLimit, at }) => ({ id, key, rateLimit, agoMs: Math.floor(now - at) }));
  }
}
