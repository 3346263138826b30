// The simulated endpoint and files. They live in the main process, so that what they count owes nothing to sptc.
import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from '../oolong/random.js';
import type { CellReport, Services } from './protocol.js';

const SAVE_MS = 20;

export class World implements Omit<Services, 'ready'> {
  /** The most calls that the endpoint has had at once. */
  peak = 0;
  /** When each was sent. */
  readonly sent: number[] = [];
  readonly cells: CellReport[] = [];
  /** How often each write has been made. */
  readonly writes = new Map<string, number>();
  readonly #callMs: number;
  readonly #random = seeded('world');
  readonly #versions = new Map<string, number>();
  #running = 0;
  #busyMs = 0;
  #countedAt = performance.now();

  /** A call takes from half of `callMs` to one and a half times it. */
  constructor(callMs: number) {
    this.#callMs = callMs;
  }

  /** The time that calls have spent at the endpoint, summed. */
  get busyMs(): number {
    return this.#busyMs + this.#running * (performance.now() - this.#countedAt);
  }

  async llm(sentAt: number): Promise<void> {
    this.sent.push(sentAt);
    this.#count(1);
    await sleep(this.#callMs * (0.5 + this.#random.fraction()), undefined, { ref: false });
    this.#count(-1);
  }

  read(file: string): number {
    return this.#versions.get(file) ?? 0;
  }

  /** It takes effect halfway through. */
  async save(file: string, write: string): Promise<void> {
    this.writes.set(write, (this.writes.get(write) ?? 0) + 1);
    await sleep(SAVE_MS / 2);
    this.#versions.set(file, this.read(file) + 1);
    await sleep(SAVE_MS / 2);
  }

  finished(report: CellReport): void {
    this.cells.push(report);
  }

  #count(change: 1 | -1): void {
    this.#busyMs = this.busyMs;
    this.#countedAt = performance.now();
    this.#running += change;
    this.peak = Math.max(this.peak, this.#running);
  }
}
