// Decides how soon one pass may follow another. A pass costs CPU that the host and the real run could use, so passes
// come at once only while they are cheap or useful.
import type { TextTrigger } from '../../languages/language.js';

export type Trigger = TextTrigger | 'result' | 'urgent';

export interface PassSummary {
  costMs: number;
  sourceChars: number;
  exhausted: boolean;
  /** There are more wanted calls than there is room for, so another pass is not urgent. */
  backlogged: boolean;
  /** The real run is in progress, and speculation is no further than it is. */
  fruitless: boolean;
}

/** Up to this size, a cell is read again at every chance. Past it, reading takes a fixed share of the time. */
const SMALL_CELL_CHARS = 4096;
const LARGE_CELL_REST = 20;
const CODE_REST = 3;
const MAX_CODE_REST_MS = 20;
const INERT_REST_MS = 400;
const EXHAUSTED_REST = 4;
const BACKLOG_REST = 4;
const FREE_FRUITLESS_PASSES = 3;
const MAX_FRUITLESS_REST_MS = 60;

export class Pacer {
  #notBefore: Partial<Record<Trigger, number>> = {};
  #lastCostMs = 0;
  #fruitless = 0;

  delayMs(trigger: Trigger): number {
    return Math.max(0, (this.#notBefore[trigger] ?? 0) - performance.now());
  }

  record({ costMs, sourceChars, exhausted, backlogged, fruitless }: PassSummary): void {
    const now = performance.now();
    // The lesser of two, since one pass may have had to start an isolate or take in a large variable.
    const usualMs = Math.min(costMs, this.#lastCostMs);
    this.#lastCostMs = costMs;
    this.#fruitless = fruitless ? this.#fruitless + 1 : 0;
    const afterFruitless =
      this.#fruitless > FREE_FRUITLESS_PASSES ? Math.min(MAX_FRUITLESS_REST_MS, 2 ** this.#fruitless / 4) : 0;
    const afterExhaustion = exhausted ? EXHAUSTED_REST * costMs : 0;
    const afterText = Math.max(afterExhaustion, sourceChars > SMALL_CELL_CHARS ? LARGE_CELL_REST * usualMs : 0);
    this.#notBefore = {
      call: now + afterText,
      // So that the next call is unlikely to find a pass in its way.
      code: now + Math.max(afterText, Math.min(MAX_CODE_REST_MS, CODE_REST * usualMs)),
      inert: now + Math.max(afterText, INERT_REST_MS),
      result: now + Math.max(afterExhaustion, afterFruitless, backlogged ? BACKLOG_REST * usualMs : 0),
    };
  }

  reset(): void {
    this.#notBefore = {};
    this.#fruitless = 0;
  }
}
