import type { Copies } from './copies.js';
import type { FromReal, Outcome, RealRequest, Reply, ToReal } from './protocol.js';

/** A REPL that has had no request for this long is idle. */
const IDLE_MS = 150;

export interface RunningCell {
  settle(call: number, outcome: Outcome): void;
  setClock(paused: boolean): void;
  hold(held: boolean): void;
  stop(): void;
  suspend(): void;
  /** There may be something to copy while the cell waits. */
  wake(): void;
}

/** One REPL's side of a real process, in any language. It takes requests one at a time, and copies state in between. */
export abstract class RealPeer {
  protected readonly send: (message: FromReal) => void;
  protected copies!: Copies;
  protected closed = false;
  readonly #graceMs: number;
  #request: RealRequest | undefined;
  #run: RunningCell | undefined;
  /** A stop that arrived before its cell had started. */
  #stopRequested = false;
  #working = false;
  #idle = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #abortTimer: NodeJS.Timeout | undefined;

  /** A cell that was stopped may go on computing for `graceMs` before its isolate is given up for the last checkpoint. */
  constructor(send: (message: FromReal) => void, graceMs: number) {
    this.#graceMs = graceMs;
    this.send = (message) => {
      if (!this.closed || (message.type === 'lost' && message.stuck)) send(message);
    };
  }

  protected abstract handle(request: RealRequest): Promise<Reply>;

  /** What to tell the host when `handle`, or a copy, has thrown. */
  protected abstract explain(error: unknown): string;

  protected abstract dispose(): void;

  /** Does some work that no request waits for, once nothing is left to copy. Returns false when there is none. */
  protected spare?(idle: boolean): Promise<boolean>;

  receive(message: ToReal): void {
    switch (message.type) {
      case 'settle':
        return this.#run?.settle(message.call, message.outcome);
      case 'clock':
        return this.#run?.setClock(message.paused);
      case 'hold':
        return this.#run?.hold(message.held);
      case 'stop':
        return this.#stop();
      case 'suspend':
        return this.#run?.suspend();
      case 'dispose':
        return this.#close();
      case 'copy':
        this.copies?.want(message.names);
        this.#run?.wake();
        break;
      default:
        this.#request = message;
        this.#stopRequested = false;
        this.#idle = false;
        clearTimeout(this.#idleTimer);
    }
    void this.#work();
  }

  protected async copySlice(): Promise<boolean> {
    const slice = this.copies?.next(this.#idle);
    if (slice) this.send({ type: 'copied', copy: await slice });
    return Boolean(slice);
  }

  /** Passes the host's messages on to a cell for as long as `execute` takes. */
  protected async attend<Result>(run: RunningCell, execute: () => Promise<Result>): Promise<Result> {
    this.copies.noteCell();
    this.#run = run;
    if (this.#stopRequested) run.stop();
    const result = await execute();
    this.#run = undefined;
    clearTimeout(this.#abortTimer);
    return result;
  }

  /** Gives up the isolate if a cell that was stopped is still computing after a short wait. */
  protected giveUpSoon(message: string): void {
    // isolated-vm can interrupt a computation only by its time limit or by disposal. Without a current checkpoint,
    // disposal would lose earlier cells too, so then the limit has to do it.
    if (!this.#run || !this.copies.checkpointed) return;
    clearTimeout(this.#abortTimer);
    this.#abortTimer = setTimeout(() => this.lose(message), this.#graceMs);
  }

  protected lose(message: string, stuck = false): void {
    this.send({ type: 'lost', message, stuck });
    this.#close();
  }

  async #work(): Promise<void> {
    if (this.#working) return;
    this.#working = true;
    try {
      while (!this.closed) {
        const request = this.#request;
        if (request && !(request.type === 'run' && this.copies.owed)) await this.#answer(request);
        else if (!(await this.copySlice()) && !(await this.spare?.(this.#idle)) && !this.#request) break;
      }
    } catch (error) {
      this.lose(this.explain(error));
    }
    this.#working = false;
  }

  async #answer(request: RealRequest): Promise<void> {
    this.#request = undefined;
    this.send(await this.handle(request));
    if (this.closed) return;
    this.#idleTimer = setTimeout(() => {
      this.#idle = true;
      void this.#work();
    }, IDLE_MS);
  }

  #stop(): void {
    this.#stopRequested = true;
    this.#run?.stop();
    this.giveUpSoon('The cell was aborted while it was computing.');
  }

  #close(): void {
    this.closed = true;
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#abortTimer);
    this.#run?.stop();
    this.dispose();
  }
}
