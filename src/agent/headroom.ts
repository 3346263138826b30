// An early sub-call often goes to the server that is still writing the cell. If that server is saturated, it finds the
// time by slowing the cell down. Nothing is gained, and every call that a later `break` makes needless is a pure loss.
// So the first early call of a reply is a probe. The others follow as soon as the reply is seen to keep its pace, and
// otherwise when it ends, by which time the calls that are not needed have been retracted.
import type { ChatEvents } from './chat.js';

/** A reply's pace is known after this many pieces. Until then nothing is held. */
const PIECES_FOR_PACE = 8;
/** The probe has reached a nearby server within this many pieces. */
const PIECES_AFTER_PROBE = 3;
/** A reply keeps its pace unless it takes twice as long as before, and this much more. */
const JITTER_MS = 100;

interface Probe {
  sentAt: number;
  /** How many pieces had come by then, and how far apart. */
  pieces: number;
  gapMs: number;
}

const allowedMs = ({ gapMs }: Probe, pieces: number): number => 2 * gapMs * pieces + JITTER_MS;

/** Follows the replies of one agent, one at a time. */
export class Headroom {
  /** When the pieces of the current reply came. Absent while nothing is to be held. */
  #times: number[] | undefined;
  #probe: Probe | undefined;
  #held: (() => void)[] = [];
  #silence: NodeJS.Timeout | undefined;

  async *watch(events: ChatEvents): ChatEvents {
    this.#times = [];
    try {
      for await (const event of events) {
        if (event.type === 'finish') this.#release();
        else this.#notePiece();
        yield event;
      }
    } finally {
      this.#release();
    }
  }

  /** Gives a promise if an early call has to wait. */
  admit(): Promise<void> | undefined {
    if (this.#probe) return new Promise((resolve) => this.#held.push(resolve));
    const times = this.#times;
    if (!times || times.length < PIECES_FOR_PACE) return undefined;
    const gapMs = (times.at(-1)! - times[0]!) / (times.length - 1);
    this.#probe = { sentAt: performance.now(), pieces: times.length, gapMs };
    return undefined;
  }

  /** A reply that stays silent after the probe has ended is waiting for something else. */
  callEnded(): void {
    if (this.#probe) this.#silence ??= setTimeout(() => this.#release(), allowedMs(this.#probe, 1));
  }

  #notePiece(): void {
    this.#stopTimer();
    const now = performance.now();
    const [pieces, probe] = [this.#times?.push(now), this.#probe];
    if (!probe || pieces !== probe.pieces + PIECES_AFTER_PROBE) return;
    if (now - probe.sentAt <= allowedMs(probe, PIECES_AFTER_PROBE)) this.#release();
  }

  #release(): void {
    this.#stopTimer();
    this.#times = this.#probe = undefined;
    for (const resume of this.#held.splice(0)) resume();
  }

  #stopTimer(): void {
    clearTimeout(this.#silence);
    this.#silence = undefined;
  }
}
