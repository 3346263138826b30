import { setTimeout as sleep } from 'node:timers/promises';

/** How a simulated model writes: this many characters, this often. */
export interface Pace {
  chars: number;
  ms: number;
}

/** 100 tokens a second, at four characters a token. */
export const MODEL_PACE: Pace = { chars: 4, ms: 10 };

/** When the first `length` characters of a stream have arrived. */
export function streamMs(length: number, pace = MODEL_PACE): number {
  return Math.ceil(length / pace.chars) * pace.ms;
}

/** Writes `source` in deltas. Each is due at a fixed time from the start, so late timers do not add up. */
export async function stream(source: string, write: (delta: string) => void, pace = MODEL_PACE): Promise<void> {
  const start = performance.now();
  for (let offset = 0; offset < source.length; offset += pace.chars) {
    const wait = start + streamMs(offset + 1, pace) - performance.now();
    if (wait > 0) await sleep(Math.ceil(wait));
    write(source.slice(offset, offset + pace.chars));
  }
}
