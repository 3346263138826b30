// What each wait of a Python cell was answered with, as a track of its tape: how many calls had ended, how long the cell
// had been held, and then the numbers of those calls.
import type { Tape } from '../../process/tape.js';
import type { WaitAnswer } from './messages.js';

export function recordAnswer(tape: Tape, { settled, heldMs }: WaitAnswer): void {
  tape.record('waits', settled.length);
  tape.record('waits', heldMs);
  for (const [call] of settled) tape.record('waits', call);
}

/** Cues the results of the next answer, and returns its `heldMs`. Returns nothing where the answers have run out. */
export function cueAnswer(tape: Tape, callCount: number): number | undefined {
  const count = tape.next('waits');
  if (count === undefined) return undefined;
  const heldMs = tape.next('waits');
  for (let i = 0; i < count; i++) {
    const call = tape.next('waits')!;
    if (call > callCount) tape.diverge();
    else tape.cue(call);
  }
  return heldMs;
}

export function pauseOf(heldMs: number): number[] {
  return [heldMs, Date.now()];
}

/** The time for which a cell was suspended counts as held, so that its timers have as long to go as they had. */
export function heldAfter([heldMs, pausedAt]: number[]): number {
  return heldMs! + Math.max(0, Date.now() - pausedAt!);
}
