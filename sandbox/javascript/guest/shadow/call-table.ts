// Finds what the shadow knows of a call, by its tool and arguments.
//
// V8 hashes a string of over 16,383 characters by its length alone, so a `Map` would compare each long prompt with
// every other of that length. Long texts are therefore given numbers, by a binary search, and keys hold the numbers.
import type { Outcome } from '../../../process/protocol.js';
import { LONG_TEXT, callKey } from '../../common/key.js';

export interface KnownCall {
  /** Given once the host has been sent the call's definition. */
  number?: number;
  outcomes: (Outcome<unknown> | undefined)[];
  /** How often the pass has made this call. */
  count: number;
  /** Roughly the size of its arguments. */
  bytes: number;
}

function bytesOf(text: string): number {
  return /[\u0100-\uffff]/.test(text) ? text.length * 2 : text.length;
}

interface LongText {
  text: string;
  number: number;
}

export class CallTable {
  readonly #calls = new Map<string, KnownCall>();
  /** By length, and then in order. */
  readonly #texts = new Map<number, LongText[]>();
  #textCount = 0;

  /** Adds the call if it is new. Throws what `callKey` throws. */
  find(tool: string, args: readonly unknown[], visit?: (value: object) => void): KnownCall {
    const texts: string[] = [];
    const spelled = callKey(tool, args, visit, texts);
    const whole = texts.length > 0 ? `${texts.map((text) => this.#numberOf(text))}:${spelled}` : spelled;
    const key = whole.length > LONG_TEXT ? `#${this.#numberOf(whole)}` : whole;
    let call = this.#calls.get(key);
    if (!call) {
      const bytes = texts.reduce((sum, text) => sum + bytesOf(text), bytesOf(whole));
      this.#calls.set(key, (call = { outcomes: [], count: 0, bytes }));
    }
    return call;
  }

  #numberOf(text: string): number {
    let sorted = this.#texts.get(text.length);
    if (!sorted) this.#texts.set(text.length, (sorted = []));
    let low = 0;
    for (let high = sorted.length; low < high;) {
      const middle = (low + high) >> 1;
      const other = sorted[middle]!;
      if (other.text === text) return other.number;
      if (other.text < text) low = middle + 1;
      else high = middle;
    }
    sorted.splice(low, 0, { text, number: ++this.#textCount });
    return this.#textCount;
  }
}
