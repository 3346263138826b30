// One cell's run in the real isolate: its calls, its waits and its limits.
//
// The whole cell is one entry into Python. When the program has to wait, Python asks, and its thread sleeps until a call
// ends or a timer is due. That time is not counted as computing. To stop a cell, the process first interrupts it, which
// keeps its state, and cuts it off only if it is in C code that does not look for interrupts.
import { CallTraffic, sizeOf } from '../../process/call-traffic.js';
import { Countdown } from '../../process/countdown.js';
import { ABORTED, limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack, type Packed } from '../../process/pack.js';
import type { Failure, FromReal, Outcome, RunRequest, SandboxConfig } from '../../process/protocol.js';
import type { RunningCell } from '../../process/real-peer.js';
import type { Slice } from '../../process/state.js';
import { Tape, tapingOf } from '../../process/tape.js';
import { decodeValue, encodeValue, TooLargeError } from '../common/values.js';
import type { Entry } from '../isolate/interpreter.js';
import { asInteger } from './checks.js';
import type { Guest } from './guest.js';
import type { CellNotice, RunReport, Sliced, Wait, WaitAnswer } from './messages.js';
import { Printing } from '../../process/printing.js';
import { cueAnswer, heldAfter, pauseOf, recordAnswer } from './taped-waits.js';

/** How long an interrupted cell has to unwind before it is cut off. */
export const UNWIND_MS = 500;
/** Copying for the shadow may add this share to `cpuMs`, and no more. */
const COPYING_SHARE = 0.25;
/** One answer brings no more results than this, unless it is one result. */
const MAX_ANSWER_BYTES = 4_000_000;
/** Python reports fewer, unless the program has changed it. */
const MAX_READINGS = 16;
const NOTHING_SLICED: Sliced = { progress: { pieces: [], textParts: [], complete: false }, chars: 0 };

export interface RunContext {
  guest: Guest;
  config: SandboxConfig;
  request: RunRequest;
  send(message: FromReal): void;
  /** Work to do while the cell waits, which it will be asked to do by `borrow`. Returns false when there is none. */
  spare(): Promise<boolean>;
  /** The cell is past `wallMs`, and may be computing. */
  overran(message: string): void;
}

/** A packed copy of a value of the program's. Throws a `TooLargeError` past `maxBytes`. */
export function packEncoded(encoded: Uint8Array, maxBytes: number): Packed {
  const packed = pack(decodeValue(encoded, maxBytes));
  if (packed.size > maxBytes) throw new TooLargeError();
  return packed;
}

export class PythonRun implements RunningCell {
  readonly printing: Printing;
  readonly tape: Tape | undefined;
  /** Why the process stopped the cell, if it did. */
  failure: Failure | undefined;
  readonly #context: RunContext;
  readonly #wall: Countdown;
  readonly #traffic: CallTraffic;
  /** The calls that the host has yet to settle, with their tools. */
  readonly #calls = new Map<number, string>();
  readonly #settled: [call: number, tool: string, outcome: Outcome][] = [];
  #callCount = 0;
  #suspending = false;
  #readings = 0;
  #lastSettled: number | undefined;
  #wake: (() => void) | undefined;
  #timer: Countdown | undefined;
  #heldAt: number | undefined;
  #heldMs = 0;
  #sparing: Promise<unknown> | undefined;
  #borrowed: { slice?: Slice; since: number; resolve(sliced: Sliced): void } | undefined;
  #copyingLeftMs: number;

  constructor(context: RunContext) {
    const { limits } = context.config;
    this.#context = context;
    this.printing = new Printing(limits.outputChars, (text) => context.send({ type: 'output', text }));
    if (context.request.taped) this.tape = new Tape(context.request.replay, context.send, (why) => this.stop(why));
    this.#traffic = new CallTraffic((congested) => context.send({ type: 'congested', congested }));
    this.#copyingLeftMs = limits.cpuMs * COPYING_SHARE;
    this.#wall = new Countdown(limits.wallMs, () => {
      const failure = limitFailure('wallMs', limits);
      this.stop(failure);
      context.overran(failure.message);
    });
  }

  async execute(): Promise<Entry<RunReport>> {
    const { guest, config, request } = this.#context;
    const { cell, source, seed } = request;
    const { cpuMs, wallMs } = config.limits;
    const hardMs = Math.min(cpuMs + this.#copyingLeftMs, wallMs) + UNWIND_MS;
    const running = guest.enter('run', [cell, source, seed, config.limits], {
      softMs: cpuMs,
      hardMs,
      taping: tapingOf(request),
    });
    if (this.failure) guest.interpreter.interrupt();
    const entry = await running;
    this.#wall.pause();
    this.#timer?.pause();
    this.#borrowed?.resolve(NOTHING_SLICED);
    await this.#sparing;
    return entry;
  }

  notice(notice: CellNotice): void {
    if (notice[0] === 'sliced') this.#giveBack(notice[1]);
    else if (this.failure) return;
    else if (notice[0] === 'timer') this.#context.send({ type: 'timer' });
    else this.#call(notice);
  }

  noteReading(time: number | undefined): void {
    if (this.#readings++ < MAX_READINGS) this.#context.send({ type: 'reading', time });
  }

  async wait([, ms]: Wait): Promise<WaitAnswer> {
    if (this.tape?.replaying) return this.#replayWait(this.tape);
    let isDue = ms === 0;
    if (ms) this.#timer = new Countdown(Number(ms), () => ((isDue = true), this.wake()));
    if (this.#heldAt !== undefined) this.#timer?.pause();
    await this.#sparing;
    while (!this.failure && this.#settled.length === 0 && !isDue && !this.#borrowed && !this.#suspending) {
      if (this.#copyingLeftMs > 0) this.#sparing = this.#context.spare();
      if (!this.#borrowed) await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    this.#timer?.pause();
    this.#timer = undefined;
    const heldMs = this.#heldMs + (this.#heldAt === undefined ? 0 : performance.now() - this.#heldAt);
    if (this.#suspending && !this.failure) this.tape?.pause(pauseOf(heldMs));
    return this.#answer(heldMs);
  }

  /** Has the waiting cell make a slice of the copy. */
  borrow(slice: Slice): Promise<Sliced> {
    return new Promise((resolve) => (this.#borrowed = { slice, since: performance.now(), resolve }));
  }

  settle(call: number, outcome: Outcome): void {
    const tool = this.#calls.get(call);
    if (tool !== undefined && this.tape) this.tape.arrived(call, () => this.#give(call, tool, outcome));
    else if (tool !== undefined) this.#give(call, tool, outcome);
  }

  suspend(): void {
    this.#suspending = true;
    this.wake();
  }

  setClock(paused: boolean): void {
    this.#wall[paused ? 'pause' : 'resume']();
  }

  hold(held: boolean): void {
    const now = performance.now();
    this.#heldMs += now - (this.#heldAt ?? now);
    this.#heldAt = held ? now : undefined;
    this.#timer?.[held ? 'pause' : 'resume']();
  }

  stop(failure = ABORTED): void {
    this.failure ??= failure;
    this.#calls.clear();
    this.#context.guest.interpreter.interrupt();
    this.wake();
  }

  wake(): void {
    this.#wake?.();
  }

  /** Where the tape ends, the wait is cut short, and Python works out again how long it has to go. */
  async #replayWait(tape: Tape): Promise<WaitAnswer> {
    const heldMs = cueAnswer(tape, this.#callCount);
    if (heldMs === undefined && !tape.goLive((pause) => (this.#heldMs = heldAfter(pause)))) tape.diverge();
    while (!this.failure && tape.waiting) await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.#answer(heldMs ?? this.#heldMs);
  }

  #answer(heldMs: number): WaitAnswer {
    const settled = this.#suspending ? [] : this.#takeSettled();
    const answer = { settled, heldMs, stop: Boolean(this.failure), slice: this.#borrowed?.slice ?? null };
    if (this.tape) recordAnswer(this.tape, answer);
    return answer;
  }

  #give(call: number, tool: string, outcome: Outcome): void {
    const { limits } = this.#context.config;
    this.#calls.delete(call);
    this.#settled.push([call, tool, outcome]);
    this.#traffic.countResults(sizeOf(outcome));
    // Calls that were already running cannot be held back, and their results are all on their way into Python.
    if (this.#traffic.resultBytes > limits.memoryMb * 2 ** 20) this.stop(limitFailure('memoryMb', limits));
    this.wake();
  }

  #giveBack(sliced: Sliced): void {
    const { since, resolve } = this.#borrowed!;
    const ms = performance.now() - since;
    this.#borrowed = undefined;
    this.#copyingLeftMs -= ms;
    this.#context.guest.interpreter.excuse(ms);
    resolve(sliced);
  }

  #call([, call, tool, encoded, place]: Extract<CellNotice, { 0: 'call' }>): void {
    const { limits } = this.#context.config;
    const line = asInteger(place);
    if (!Number.isInteger(call) || typeof tool !== 'string') throw new TypeError('It names no tool.');
    if (++this.#callCount > limits.calls) return this.stop({ ...limitFailure('calls', limits), line });
    this.#calls.set(call, tool);
    try {
      const args = packEncoded(encoded, limits.argumentBytes);
      this.#context.send({ type: 'call', call, tool, args, line, after: this.#lastSettled });
    } catch (cause) {
      const { name, message } =
        cause instanceof TooLargeError ? limitFailure('argumentBytes', limits) : toFailure(cause);
      this.settle(call, { error: { name, message: `Cannot call ${tool}: ${message}`, toolName: tool } });
    }
  }

  #takeSettled(): WaitAnswer['settled'] {
    const taken: WaitAnswer['settled'] = [];
    let bytes = 0;
    for (const [call, tool, outcome] of this.#settled) {
      if (bytes > MAX_ANSWER_BYTES) break;
      bytes += sizeOf(outcome);
      this.#lastSettled = call;
      taken.push([call, ...encodeOutcome(tool, outcome)]);
    }
    this.#settled.splice(0, taken.length);
    this.#traffic.countResults(-bytes);
    return taken;
  }
}

function encodeOutcome(toolName: string, outcome: Outcome): [Uint8Array | null, Failure | null] {
  if (outcome.error) return [null, { toolName, ...outcome.error }];
  try {
    return [encodeValue(unpack(outcome.value)), null];
  } catch (cause) {
    return [null, { name: 'TypeError', message: `The result cannot be copied: ${toFailure(cause).message}`, toolName }];
  }
}
