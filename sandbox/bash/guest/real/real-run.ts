// A real cell's calls, timers and clock. The process hands in one result or timer at a time, and the shell runs until it
// has to wait again. So a cell does the same whenever those come in the same order, which is what lets it be replayed.
import type { ToolShape } from '../../../process/protocol.js';
import type { TapedClock } from '../../../process/taped-clock.js';
import type { Printed, RealServices } from '../../common/messages.js';
import { CellRun, resultOfCall } from '../shell/cell-run.js';
import { realNow } from '../shell/globals.js';
import type { ExecResult } from '../shell/just-bash.js';
import type { Machine } from '../shell/machine.js';

declare const services: RealServices;

/** The arguments of the calls in progress, past which further jobs wait. They would pile up outside the isolate. */
const MAX_ARGUMENT_CHARS = 64_000_000;

function charsOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return String(value).length;
  return Object.values(value).reduce((sum: number, item) => sum + charsOf(item), 0);
}

export class RealRun extends CellRun {
  readonly #clock: TapedClock;
  readonly #calls = new Map<number, (outcome: Printed) => void>();
  readonly #timers = new Map<number, () => void>();
  readonly #waitingForRoom: (() => void)[] = [];
  #argumentChars = 0;
  #callCount = 0;
  #timerCount = 0;
  #hasReadClock = false;

  constructor(machine: Machine, lines: ReadonlyMap<object, number>, seed: number, clock: TapedClock) {
    super(machine, lines, seed);
    this.#clock = clock;
  }

  print(text: string): void {
    if (text) services.post({ type: 'output', text });
  }

  /** A call that `timeout` gives up on is left to the end of the cell, which aborts it. */
  async call({ name }: ToolShape, args: unknown[], line: number, signal?: AbortSignal): Promise<ExecResult> {
    while (this.#argumentChars > MAX_ARGUMENT_CHARS && !this.failure)
      await new Promise<void>((resolve) => this.#waitingForRoom.push(resolve));
    this.check();
    const [call, chars] = [++this.#callCount, charsOf(args)];
    this.#argumentChars += chars;
    const outcome = await new Promise<Printed>((resolve) => {
      this.#calls.set(call, resolve);
      signal?.addEventListener('abort', () => resolve({ error: 'timed out' }));
      services.post({ type: 'call', call, tool: name, args, line });
    });
    this.#argumentChars -= chars;
    for (const resolve of this.#waitingForRoom.splice(0)) resolve();
    this.check();
    return resultOfCall(name, outcome);
  }

  settle(call: number, outcome: Printed): void {
    this.#calls.get(call)?.(outcome);
    this.#calls.delete(call);
  }

  now(observed: boolean): number {
    if (observed && !this.#hasReadClock) services.post({ type: 'reading' });
    this.#hasReadClock ||= observed;
    return this.#clock.read(realNow());
  }

  setTimer(callback: () => void, ms: number): number {
    this.check();
    const timer = ++this.#timerCount;
    this.#timers.set(timer, callback);
    services.post({ type: 'timer', timer, ms });
    return timer;
  }

  clearTimer(timer: number): void {
    if (this.#timers.delete(timer)) services.post({ type: 'cleared', timer });
  }

  fire(timer: number): void {
    const callback = this.#timers.get(timer);
    this.#timers.delete(timer);
    callback?.();
  }

  /** Wakes every shell that is waiting, so that it stops too. */
  override stop(failure?: Error): void {
    super.stop(failure);
    for (const call of this.#calls.keys()) this.settle(call, { error: 'stopped' });
    for (const timer of this.#timers.keys()) this.fire(timer);
  }
}
