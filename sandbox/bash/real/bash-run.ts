// One cell's run in the real isolate: its calls, its timers and its limits.
//
// The shell runs until every one of its jobs waits, and is then entered again with one result or one timer. To stop a
// cell, the process says so when the shell next asks, which keeps its state. It cuts the cell off only inside a utility
// that does not ask, such as a loop in awk.
import { CallTraffic, sizeOf } from '../../process/call-traffic.js';
import { Countdown } from '../../process/countdown.js';
import { ABORTED, limitFailure } from '../../process/failure.js';
import { pack } from '../../process/pack.js';
import { Printing } from '../../process/printing.js';
import type { Failure, FromReal, Outcome, RunRequest, SandboxConfig } from '../../process/protocol.js';
import type { RunningCell } from '../../process/real-peer.js';
import { Tape, tapingOf } from '../../process/tape.js';
import type { CellEnding, CellEvent } from '../common/messages.js';
import { toPrinted } from '../common/text.js';
import type { RealGuest } from '../guest/real/index.js';
import type { ShellIsolate } from '../isolate/shell-isolate.js';
import { Timers } from './timers.js';

/** How long a cell that was told to stop has to do so before it is cut off. */
export const UNWIND_MS = 500;
/** The tape's track of what the cell was given, in order: a call's number, or a timer's as a negative one. */
const ORDER = 'order';

type Delivery = { call: number; outcome: Outcome } | { timer: number };

export class BashRun implements RunningCell {
  readonly printing: Printing;
  readonly tape: Tape | undefined;
  /** Why the process stopped the cell, if it did. */
  failure: Failure | undefined;
  readonly #isolate: ShellIsolate<RealGuest>;
  readonly #config: SandboxConfig;
  readonly #request: RunRequest;
  readonly #send: (message: FromReal) => void;
  readonly #wall: Countdown;
  readonly #traffic: CallTraffic;
  /** During a replay the tape says when a timer fires, so none runs. */
  readonly #timers = new Timers((timer) => this.tape?.replaying || this.#queue({ timer }));
  readonly #ready: Delivery[] = [];
  #ending: CellEnding | undefined;
  #cpuLeftMs: number;
  #enteredAt = 0;
  #lastSettled: number | undefined;
  #suspending = false;
  #wake: (() => void) | undefined;

  constructor(
    isolate: ShellIsolate<RealGuest>,
    config: SandboxConfig,
    request: RunRequest,
    send: (message: FromReal) => void,
  ) {
    const { limits } = config;
    this.#isolate = isolate;
    this.#config = config;
    this.#request = request;
    this.#send = send;
    this.#cpuLeftMs = limits.cpuMs;
    this.printing = new Printing(limits.outputChars, (text) => send({ type: 'output', text }));
    if (request.taped) this.tape = new Tape(request.replay, send, (why) => this.stop(why));
    this.#traffic = new CallTraffic((congested) => send({ type: 'congested', congested }));
    this.#wall = new Countdown(limits.wallMs, () => this.stop(limitFailure('wallMs', limits)));
  }

  /** Gives nothing if the cell had to be cut off. */
  async execute(): Promise<CellEnding | undefined> {
    const { source, seed } = this.#request;
    try {
      if (this.failure) return { ran: false, status: 0 };
      await this.#enter('run', [source, seed, tapingOf(this.#request)]);
      while (!this.#ending && !this.failure) await this.#step();
      if (!this.#ending) await this.#enter('stop', []);
    } catch (error) {
      if (this.#isolate.gone || !/timed out/.test((error as Error).message)) throw error;
      this.stop(limitFailure('cpuMs', this.#config.limits));
    } finally {
      this.#wall.pause();
      this.#timers.hold(true);
    }
    return this.#ending;
  }

  stopping(): boolean {
    if (performance.now() - this.#enteredAt > this.#cpuLeftMs) this.stop(limitFailure('cpuMs', this.#config.limits));
    return this.failure !== undefined;
  }

  notice(event: CellEvent): void {
    if (event.type === 'ended') this.#ending = event.ending;
    else if (event.type === 'output') void (this.tape?.muted || this.printing.write(event.text));
    else if (this.failure) return;
    else if (event.type === 'call') this.#call(event);
    else if (event.type === 'timer') this.#timers.set(event.timer, event.ms);
    else if (event.type === 'cleared') this.#timers.clear(event.timer);
    else this.#send({ type: 'reading' });
  }

  settle(call: number, outcome: Outcome): void {
    if (this.tape) this.tape.arrived(call, () => this.#queue({ call, outcome }));
    else this.#queue({ call, outcome });
  }

  suspend(): void {
    this.#suspending = true;
    this.wake();
  }

  setClock(paused: boolean): void {
    this.#wall[paused ? 'pause' : 'resume']();
  }

  hold(held: boolean): void {
    this.#timers.hold(held);
  }

  stop(failure = ABORTED): void {
    this.failure ??= failure;
    this.wake();
  }

  wake(): void {
    this.#wake?.();
  }

  async #enter<Name extends 'run' | 'settle' | 'fire' | 'stop'>(
    method: Name,
    args: Parameters<RealGuest[Name]>,
  ): Promise<void> {
    this.#enteredAt = performance.now();
    const limitMs = Math.max(0, Math.min(this.#cpuLeftMs, this.#wall.leftMs)) + UNWIND_MS;
    const before = this.#isolate.cpuMs;
    await this.#isolate.enter(method, args, limitMs);
    this.#cpuLeftMs -= this.#isolate.cpuMs - before;
    if (this.#cpuLeftMs < 0 && !this.#ending) this.stop(limitFailure('cpuMs', this.#config.limits));
  }

  /** Gives the waiting cell the next thing that it waits for, or waits for that. */
  async #step(): Promise<void> {
    const { tape } = this;
    if (this.#suspending && tape) {
      await this.#isolate.enter('flushClock', []);
      return tape.pause(this.#timers.remaining);
    }
    if (tape?.replaying && !tape.waiting && this.#ready.length === 0) return this.#cue(tape);
    const delivery = this.#ready.shift();
    if (!delivery) return new Promise<void>((resolve) => (this.#wake = resolve));
    if ('timer' in delivery) {
      if (!this.#timers.clear(delivery.timer)) return;
      tape?.record(ORDER, -delivery.timer);
      this.#send({ type: 'timer' });
      return this.#enter('fire', [delivery.timer]);
    }
    this.#lastSettled = delivery.call;
    tape?.record(ORDER, delivery.call);
    this.#traffic.countResults(-sizeOf(delivery.outcome));
    return this.#enter('settle', [delivery.call, toPrinted(delivery.outcome)]);
  }

  #cue(tape: Tape): void {
    const mark = tape.next(ORDER);
    if (mark !== undefined) return mark > 0 ? tape.cue(mark) : this.#queue({ timer: -mark });
    const isLive = tape.goLive((remaining) => {
      for (let index = 0; index < remaining.length; index += 2)
        this.#timers.set(remaining[index]!, remaining[index + 1]!);
    });
    if (!isLive) tape.diverge();
  }

  #queue(delivery: Delivery): void {
    this.#ready.push(delivery);
    if ('outcome' in delivery) this.#traffic.countResults(sizeOf(delivery.outcome));
    this.wake();
  }

  #call({ call, tool, args, line }: Extract<CellEvent, { type: 'call' }>): void {
    const { limits } = this.#config;
    if (call > limits.calls) return this.stop({ ...limitFailure('calls', limits), line });
    const packed = pack(args);
    if (packed.size > limits.argumentBytes) this.settle(call, { error: limitFailure('argumentBytes', limits) });
    else this.#send({ type: 'call', call, tool, args: packed, line, after: this.#lastSettled });
  }
}
