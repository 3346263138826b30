// Paths that only might run.
//
// Where a branch cannot be decided, the shadow opens a *doubt* and runs the arm anyway. A doubt lasts until a *frame*:
// the end of the arm, of a round of a loop, of the loop, of the function. Frames are numbered by their nesting in the
// function, which is level 0. There the paths rejoin, and whatever changed under the doubt is blurred. A jump made
// under a doubt is not taken: it is noted, and leaves a new doubt that lasts until the jump's target. So
//
//     if (unknown) continue;   doubts the rest of this round, and no later one
//     if (unknown) break;      doubts the rest of the loop, and nothing after it
import type { Log } from './log.js';

/** The level of the nearest `catch`, in whichever function. */
const HANDLER = -1;
/** An arm of an expression has no frame of its own. If it throws, it rejoins at the nearest one. */
const NEAREST = Infinity;

interface Doubt {
  until: number;
  /** The targets of jumps made under it. */
  escapes: number[];
  place: number;
}

export class Doubts {
  depth = 0;
  /** Whether a `throw` that might happen casts doubt on what follows it. */
  cautious = false;
  /** The pass is being stopped, and no frame may stand in the way. */
  halted = false;
  readonly #log: Log;
  readonly #stack: Doubt[] = [];

  constructor(log: Log) {
    this.#log = log;
  }

  reset(): void {
    this.depth = this.#stack.length = 0;
    this.halted = false;
  }

  open(until: number): void {
    this.depth = this.#stack.push({ until, escapes: [], place: this.#log.mark() });
  }

  /** Notes a jump to the frame at `level`, which was entered at depth `entry`. */
  leave(entry: number, level: number): void {
    if (this.depth > entry) this.#stack.at(-1)!.escapes.push(level);
  }

  /** A check that could only throw is undecided. */
  mayThrow(): void {
    if (this.cautious) this.open(HANDLER);
  }

  throwing(error: unknown): unknown {
    if (this.cautious) this.leave(0, HANDLER);
    return error;
  }

  /** At the end of a `try` block: whether it might have thrown. If so, that doubt now lasts until `level`. */
  land(entry: number, level: number): boolean {
    const thrown = this.#stack.slice(entry).filter(({ until }) => until === HANDLER);
    for (const doubt of thrown) doubt.until = level;
    for (const doubt of this.#stack.slice(entry)) doubt.escapes = doubt.escapes.filter((target) => target !== HANDLER);
    return thrown.length > 0 && !this.halted;
  }

  /** At the end of a frame: whether any path was waiting here. If so, execution goes on from here. */
  rejoin(entry: number, level: number): boolean {
    let first = entry;
    while (first < this.depth && this.#stack[first]!.until < level) first++;
    if (first === this.depth || this.halted) return false;
    this.#close(first, level);
    return true;
  }

  enterExpression(): number {
    this.open(NEAREST);
    return this.depth - 1;
  }

  leaveExpression(entry: number): void {
    if (this.depth > entry) this.#close(entry, 0);
  }

  /** Runs code that only might run, outside any frame: a callback, or a function that has not been called yet. */
  explore(work: () => unknown): void {
    const entry = this.enterExpression();
    try {
      work();
    } catch (error) {
      if (this.halted) throw error;
    }
    this.leaveExpression(entry);
  }

  /** Blurs what has changed under the doubts opened since depth `entry`, and leaves them open. */
  blurSince(entry: number): void {
    this.#log.blurSince(this.#stack[entry]!.place);
    this.#log.mark();
  }

  /** At the end of a cell. */
  closeAll(): void {
    if (this.depth > 0) this.#close(0, HANDLER);
  }

  #close(first: number, level: number): void {
    const closed = this.#stack.splice(first);
    this.depth = first;
    this.#log.blurSince(closed[0]!.place);
    const targets = new Set(closed.flatMap(({ until, escapes }) => [until, ...escapes]));
    for (const target of [...targets].sort((a, b) => a - b)) if (target < level) this.open(target);
  }
}
