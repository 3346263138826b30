// What all the shells of one cell share, whether the run is real or a shadow's.
import type { ToolShape } from '../../../process/protocol.js';
import { random } from '../../../process/random.js';
import type { Printed, Services } from '../../common/messages.js';
import { enterWorld, realNow, type World } from './globals.js';
import type { Job } from './jobs.js';
import { ExecutionScope, LimitError, printed, resetDescriptors, type ExecResult } from './just-bash.js';
import type { Machine } from './machine.js';

declare const services: Services;

/** How often a cell that is computing asks its process whether to stop. */
const ASK_MS = 5;

/** Ends a cell, through every construct that it is in. */
export class Halt extends LimitError {}

/** just-bash asks its scope before each step whether it may go on. Output is counted by the process, so not here. */
class Scope extends ExecutionScope {
  check = (): void => {};

  override throwIfAborted(): void {
    this.check();
  }

  override remainingTimeMs(): number {
    return Infinity;
  }

  override appendOutput(): number {
    return 0;
  }

  override accountResult(result: ExecResult): ExecResult {
    return result;
  }

  override relinquishOutput(): void {}
}

export function resultOfCall(tool: string, outcome: Printed): ExecResult {
  return outcome.error === undefined ? printed(outcome.text) : printed('', `${tool}: ${outcome.error}\n`, 1);
}

export abstract class CellRun<Home extends Machine = Machine> implements World {
  readonly machine: Home;
  readonly lines: ReadonlyMap<object, number>;
  readonly scope: Scope;
  readonly jobs: Job[] = [];
  readonly seed: number;
  /** How many random numbers the cell has drawn. */
  draws = 0;
  /** The line of the command that started last. */
  line = 1;
  /** Why every shell is to stop at its next step. */
  failure: Error | undefined;
  #askedAt = realNow();
  #exitTrap = '';

  constructor(machine: Home, lines: ReadonlyMap<object, number>, seed: number) {
    this.machine = machine;
    this.lines = lines;
    this.seed = seed;
    enterWorld();
    this.scope = new Scope(machine.shellLimits);
    this.scope.check = () => this.check();
    resetDescriptors();
    enterWorld(this);
  }

  abstract print(text: string): void;
  abstract call(tool: ToolShape, args: unknown[], line: number, signal?: AbortSignal): Promise<ExecResult>;
  abstract now(observed: boolean): number;
  abstract setTimer(callback: () => void, ms: number): number;
  abstract clearTimer(timer: number): void;

  draw(): number {
    return random(this.seed, this.draws++);
  }

  setExitTrap(action: string): void {
    this.#exitTrap = action;
  }

  /** The code to run now that the cell is ending, which may be empty. */
  exitTrap(): string {
    return this.#exitTrap;
  }

  /** Ends the whole cell, as when one of its jobs has come to a limit. */
  stop(failure: Error = new Halt('stopped')): void {
    this.failure ??= failure;
  }

  check(): void {
    if (realNow() - this.#askedAt >= ASK_MS) {
      this.#askedAt = realNow();
      this.pulse();
    }
    // Each shell needs an error of its own, since what it had printed is added to it.
    if (this.failure) throw new Halt('stopped');
  }

  /** A cell ends when its last job has. */
  async waitForJobs(): Promise<void> {
    for (const job of this.jobs) await job.done;
  }

  protected pulse(): void {
    if (services.stopping()) this.stop();
  }
}
