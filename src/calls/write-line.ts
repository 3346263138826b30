import type { Slots } from '../limits/slots.js';
import type { Execution } from './execution.js';

export interface Turn {
  /** Set while an earlier write has yet to leave the line. */
  wait: Promise<void> | undefined;
  leave(): void;
}

/**
 * Writes that run one at a time are meant to run in the program's order. Their queue keeps the order in which they reach
 * it, but `authorize` may answer in another, so they stand in line until they have been admitted or refused.
 */
export class WriteLine {
  readonly #last = new Map<Slots, Turn>();

  /** Gives no turn to any other call. */
  join({ effect, target: { tool } }: Execution): Turn | undefined {
    const { definition, slots } = tool;
    if (effect !== 'write' || (definition.limiter ?? definition).concurrency !== 1) return undefined;
    const turn: Turn = { wait: undefined, leave: () => void this.#last.delete(slots) };
    const before = this.#last.get(slots);
    if (before) turn.wait = new Promise((resolve) => (before.leave = () => resolve((turn.wait = undefined))));
    this.#last.set(slots, turn);
    return turn;
  }
}
