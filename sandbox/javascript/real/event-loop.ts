// One cell's run in the real isolate: its event loop, and its limits.
//
// The isolate only ever runs inside a timed *entry*: starting the cell, settling a call, or firing a timer. So a loop
// that spins after an `await` is stopped like any other, and time spent waiting for tools is not counted.
import { ABORTED, limitFailure, toFailure } from '../../process/failure.js';
import { withoutOwnFrames } from '../../process/own-frames.js';
import { pack, unpack } from '../../process/pack.js';
import type {
  Failure,
  FromReal,
  Outcome,
  Reply,
  RunRequest,
  SandboxLimits,
  ToolShape,
} from '../../process/protocol.js';
import { tapingOf, type Tape } from '../../process/tape.js';
import type { GuestEvent, Thrown } from '../guest/real/guest-events.js';
import { Countdown } from '../../process/countdown.js';
import type { EntryResult, RealIsolate } from './isolate.js';
import { CallTraffic, sizeOf } from '../../process/call-traffic.js';
import { Rejections, unhandled } from './rejections.js';
import { CellTimers } from './cell-timers.js';
import { Cues } from './cues.js';
import { notesOnAwaits, type MissingAwait } from './missing-awaits.js';
import { framesOf, placeOfFrame, usedByProgram, type Sources } from './traceback.js';
import type { CompiledCell } from './transform.js';

type Step = (timeoutMs: number) => Promise<EntryResult>;
type CallEvent = Extract<GuestEvent, { type: 'call' }>;

type Unblock = (outcome: Outcome<unknown> | undefined) => void;

/** A call that the host has yet to settle. */
interface OpenCall {
  /** Its place among the cell's calls, from 1. */
  nth: number;
  tool: string;
  line: number | undefined;
  bytes: number;
  /** For a blocking call, the function that wakes the isolate. */
  unblock: Unblock | undefined;
}

const DRAIN_MS = 50;
const MAX_DRAINS = 10;
const MIN_FINISH_MS = 100;
const DEADLOCKED: Failure = {
  name: 'Error',
  message:
    'The cell awaits a promise that nothing can settle: no call or timer is pending. A promise from a cell that was stopped never settles.',
};

export interface LoopContext {
  isolate: RealIsolate;
  limits: SandboxLimits;
  tools: readonly ToolShape[];
  sources: Sources;
  send(message: FromReal): void;
  /** Work to do while the cell waits. Returns false when there is none. */
  spare(): Promise<boolean>;
  /** The cell has been stopped in the middle of an entry. If it computes on, its isolate is to be given up. */
  overran(message: string): void;
}

function unpackOutcome(packed: Outcome): Outcome<unknown> {
  try {
    return packed.error ? packed : { value: unpack(packed.value), error: undefined };
  } catch (cause) {
    return { error: { name: 'TypeError', message: `The result cannot be copied: ${toFailure(cause).message}` } };
  }
}

export class EventLoop {
  readonly #context: LoopContext;
  readonly #compiled: CompiledCell;
  readonly #request: RunRequest;
  readonly #cues: Cues | undefined;
  readonly #file: string;
  readonly #frame: RegExp;
  readonly #wall: Countdown;
  readonly #timers = new CellTimers((id) => this.#fire(id));
  readonly #calls = new Map<number, OpenCall>();
  readonly #traffic = new CallTraffic((congested) => this.#context.send({ type: 'congested', congested }));
  readonly #rejections = new Rejections();
  readonly #missingAwaits: MissingAwait[];
  readonly #reply: Reply = { type: 'reply', notes: [] };
  /** The entries to make, from `#nextStep` on. */
  #steps: (Step | undefined)[] = [];
  #nextStep = 0;
  #wake: (() => void) | undefined;
  #callCount = 0;
  #lastSettled: number | undefined;
  #cpuLeftMs: number;
  #ended = false;
  #valueOwed = false;
  #watching = false;
  #stopped = false;

  constructor(context: LoopContext, compiled: CompiledCell, request: RunRequest) {
    this.#context = context;
    this.#compiled = compiled;
    this.#request = request;
    this.#file = `cell-${request.cell}`;
    this.#frame = new RegExp(`\\n\\s+at (?:.*\\()?(?:async )?${this.#file}:(\\d+):(\\d+)`);
    this.#missingAwaits = [...compiled.missingAwaits];
    context.sources.add(this.#file, compiled.source);
    this.#cpuLeftMs = context.limits.cpuMs;
    this.#wall = new Countdown(context.limits.wallMs, () => this.stop(limitFailure('wallMs', context.limits)));
    if (!request.taped) return;
    this.#cues = new Cues(request.replay, this.#timers, {
      send: context.send,
      stop: (failure) => this.stop(failure),
      callCount: () => this.#callCount,
      deliver: () => this.#deliver(),
    });
  }

  get tape(): Tape | undefined {
    return this.#cues?.tape;
  }

  /** Runs the cell to its end. The isolate may be gone by then. */
  async execute(): Promise<Reply> {
    const { isolate } = this.#context;
    const { code, declared } = this.#compiled;
    const hoisted = declared.filter(([, kind]) => kind === 'var' || kind === 'global').map(([name]) => name);
    const [seed, taping] = [this.#request.seed, tapingOf(this.#request)];
    this.#steps.push((ms) => isolate.enter('run', [`${code}\n//# sourceURL=${this.#file}`, seed, hoisted, taping], ms));
    await this.#loop();

    const cancelled = this.#timers.size;
    if (cancelled > 0)
      this.#reply.notes!.push(
        `${cancelled === 1 ? 'A timer that was' : `${cancelled} timers that were`} still pending when the cell ended ${cancelled === 1 ? 'was' : 'were'} cancelled.`,
      );
    this.#timers.clearAll();
    if (!this.#stopped)
      await this.#perform((ms) => isolate.enter('finish', [Boolean(this.#reply.error)], Math.max(ms, MIN_FINISH_MS)));
    if (this.#stopped) await this.#drain();
    this.#wall.pause();

    const stray = this.#reply.error ? undefined : this.#rejections.takeFirst();
    if (stray) this.#reply.error = { ...stray, message: unhandled(stray.message) };
    this.#reply.notes!.push(...this.#rejections.notes(), ...notesOnAwaits(this.#missingAwaits));
    if (this.#missingAwaits.length > 0) this.#reply.missedAwait = true;
    return { ...this.#reply, ...this.tape?.end(this.#stopped) };
  }

  event(event: GuestEvent): void {
    if (event.type === 'overflow') this.#reply.overflow = { chars: event.chars, tail: withoutOwnFrames(event.tail) };
    // Output that was on its way when a limit struck is still the cell's.
    else if (event.type === 'output') this.#context.send({ type: 'output', text: withoutOwnFrames(event.text) });
    else if (event.type === 'call-handled') this.#rejections.callHandled(event.call, event.shown);
    else if (this.#stopped) return;
    else if (event.type === 'call') this.#call(event, undefined);
    else if (event.type === 'timer') {
      this.#cues?.timerSet(event.id);
      this.#timers.set(event.id, event.delay, event.repeats);
    } else if (event.type === 'clock-run') this.tape?.recordRun(event.time, event.count);
    else if (event.type === 'reading') this.#context.send({ type: 'reading', time: event.time });
    else if (event.type === 'clear') this.#timers.clear(event.id);
    else if (event.type === 'handled') this.#rejections.handled(event.message, event.stack);
    else if (event.type === 'unawaited') this.#noteUnawaited(event.stack);
    else if (event.type === 'value') this.#keepValue(event.value);
    else if (event.type === 'ended') {
      this.#ended = true;
      this.#valueOwed ||= Boolean(event.holdsObject);
      this.#timers.bodyEnded();
      if (event.error) this.#reply.error ??= this.#locate(event.error);
    }
  }

  async block(event: GuestEvent): Promise<Outcome<unknown> | undefined> {
    if (this.#stopped) return undefined;
    if (event.type === 'replaying') return { value: this.tape?.replaying };
    if (event.type === 'next-clock-run') return { value: this.tape?.nextRun() };
    // No result is on its way that would make room.
    if (event.type === 'room' && (this.#cues?.suspending || this.tape?.replaying))
      return { value: undefined, error: undefined };
    this.#traffic.asleep = true;
    const outcome = await new Promise<Outcome<unknown> | undefined>((wake) => {
      if (event.type === 'call') {
        this.#cues?.blocking();
        this.#call(event, wake);
        if (!this.#stopped) this.#cues?.blocked();
      } else this.#traffic.whenRoom(() => wake(this.#stopped ? undefined : { value: undefined, error: undefined }));
    });
    this.#traffic.asleep = false;
    return outcome;
  }

  settle(call: number, packed: Outcome): void {
    const open = this.#calls.get(call);
    if (open && this.tape) this.tape.arrived(open.nth, () => this.#give(call, open, packed));
    else if (open) this.#give(call, open, packed);
  }

  suspend(): void {
    if (this.#stopped) return;
    this.#cues?.suspend();
    this.#traffic.release();
    this.wake();
  }

  setClock(paused: boolean): void {
    if (paused) this.#wall.pause();
    else this.#wall.resume();
  }

  hold(held: boolean): void {
    this.#timers.hold(held);
  }

  stop(failure = ABORTED): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#reply.error = failure;
    this.#steps = [];
    this.#rejections.forgetStrays();
    this.#traffic.release();
    this.#timers.clearAll();
    for (const { unblock } of this.#calls.values()) unblock?.(undefined);
    this.#calls.clear();
    this.wake();
  }

  wake(): void {
    this.#wake?.();
  }

  async #loop(): Promise<void> {
    const cues = this.#cues;
    while (!this.#stopped) {
      if (cues?.suspending) {
        await this.#perform((ms) => this.#context.isolate.enter('flushClock', [], Math.max(ms, MIN_FINISH_MS)));
        return this.#stopped ? undefined : cues.pause();
      }
      const step = this.#takeStep();
      if (step) await this.#perform(step);
      else if (cues?.due) {
        if (!cues.play()) return;
      } else if (this.#calls.size === 0 && this.#ended && !this.#timers.anyDueSoon()) {
        if (!this.#valueOwed || this.#reply.error) return;
        this.#deliver();
      } else if (this.#calls.size === 0 && this.#timers.size === 0)
        return void (this.#reply.error ??= this.#rejections.takeFirst() ?? DEADLOCKED);
      else {
        const woken = new Promise<void>((resolve) => (this.#wake = resolve));
        if (!(await this.#context.spare())) await woken;
      }
    }
  }

  #give(call: number, open: OpenCall, packed: Outcome): void {
    const { isolate, limits, tools } = this.#context;
    if (this.#stopped) return;
    this.#calls.delete(call);
    this.#timers.restartGrace();
    this.#traffic.countArguments(-open.bytes);
    if (packed.error && tools.some(({ name, write }) => write && name === open.tool))
      this.#rejections.writeFailed(call, { ...packed.error, toolName: open.tool }, open.line);
    if (open.unblock) {
      this.#lastSettled = call;
      this.#cues?.given(open.nth);
      return open.unblock(unpackOutcome(packed));
    }

    const bytes = sizeOf(packed);
    this.#traffic.countResults(bytes);
    // The host cannot hold these back, and they are all on their way into the isolate.
    if (this.#traffic.asleep && this.#traffic.resultBytes > limits.memoryMb * 2 ** 20)
      return this.stop(limitFailure('memoryMb', limits));
    this.#schedule(async (ms) => {
      const outcome = unpackOutcome(packed);
      this.#lastSettled = call;
      this.#cues?.given(open.nth);
      this.#traffic.countResults(-bytes);
      if (!outcome.error) return isolate.enter('resolve', [call, outcome.value], ms);
      const entry = await isolate.enter('reject', [call, outcome.error], ms);
      if (entry.type !== 'stray' || toFailure(entry.error).message !== outcome.error.message) return entry;
      this.#noteStray(entry.error, call, open.tool);
      return { type: 'returned' };
    });
  }

  /** `shift` would move all the others, and there may be one for every call. */
  #takeStep(): Step | undefined {
    const step = this.#steps[this.#nextStep];
    if (step) this.#steps[this.#nextStep++] = undefined;
    else this.#nextStep = this.#steps.length = 0;
    return step;
  }

  #schedule(step: Step): void {
    this.#steps.push(step);
    this.wake();
  }

  async #perform(step: Step): Promise<void> {
    const { isolate, limits } = this.#context;
    const limit = this.#cpuLeftMs <= this.#wall.leftMs ? 'cpuMs' : 'wallMs';
    const before = isolate.cpuMs;
    const entry = await step(Math.min(this.#cpuLeftMs, this.#wall.leftMs));
    this.#cpuLeftMs -= isolate.cpuMs - before;
    if (entry.type === 'gone') this.stop(limitFailure('memoryMb', limits));
    else if (entry.type === 'timeout') this.stop(limitFailure(limit, limits));
    else if (this.#cpuLeftMs <= 0 && !this.#ended) this.stop(limitFailure('cpuMs', limits));
    else if (entry.type === 'stray') this.#noteStray(entry.error);
  }

  /** `call` is given where the rejection is known to be that call's failure. */
  #noteStray(error: unknown, call?: number, toolName?: string): void {
    if (this.#stopped) return;
    const stack = String((error as Error | undefined)?.stack);
    const failure = this.#locate({ ...toFailure(error), stack, toolName });
    if (call === undefined) this.#rejections.strayError(failure, stack);
    else this.#rejections.strayCall(call, failure);
    if (call !== undefined && this.#watching) return;
    this.#watching = true;
    const watch: Step = (ms) => this.#context.isolate.enter('watchCatches', [], Math.max(ms, MIN_FINISH_MS));
    if (this.#nextStep > 0) this.#steps[--this.#nextStep] = watch;
    else this.#steps.unshift(watch);
  }

  /** Microtasks that a stopped cell had queued would run in the next entry. They run now, with tools closed. */
  async #drain(): Promise<void> {
    const { isolate } = this.#context;
    for (let attempt = 0; attempt < MAX_DRAINS; attempt++) {
      if ((await isolate.enter('finish', [true], DRAIN_MS)).type !== 'timeout') return;
    }
    isolate.dispose();
  }

  /** Copying the value runs its getters, whose output and calls are the cell's like any others. */
  #deliver(): void {
    this.#valueOwed = false;
    this.#schedule((ms) => {
      this.#cues?.delivered();
      return this.#context.isolate.enter('deliver', [], Math.max(ms, MIN_FINISH_MS));
    });
  }

  #fire(id: number): void {
    this.#cues?.timerDue(id);
    this.#schedule((ms) => {
      this.#cues?.timerFired();
      this.#context.send({ type: 'timer' });
      return this.#context.isolate.enter('fire', [id], ms);
    });
  }

  #call({ id, tool, args, stack }: CallEvent, unblock: Unblock | undefined): void {
    const { limits } = this.#context;
    const line = Number(this.#frame.exec(stack)?.[1]) || undefined;
    const open: OpenCall = { nth: ++this.#callCount, tool, line, bytes: 0, unblock };
    this.#calls.set(id, open);
    if (open.nth > limits.calls) {
      const failure = { ...limitFailure('calls', limits), line };
      this.stop(failure);
      return this.#context.overran(failure.message);
    }
    let error: Failure;
    try {
      const packed = pack(args);
      if (packed.size <= limits.argumentBytes) {
        this.#traffic.countArguments((open.bytes = packed.size));
        return this.#context.send({ type: 'call', call: id, tool, args: packed, line, after: this.#lastSettled });
      }
      error = limitFailure('argumentBytes', limits);
    } catch (cause) {
      error = toFailure(cause);
    }
    this.settle(id, { error: { name: error.name, message: `Cannot call ${tool}: ${error.message}`, toolName: tool } });
  }

  #keepValue(value: unknown): void {
    try {
      const packed = pack(value);
      if (packed.size <= this.#context.limits.resultBytes) this.#reply.value = packed;
      else this.#reply.error = limitFailure('resultBytes', this.#context.limits);
    } catch (cause) {
      this.#reply.error = toFailure(cause);
    }
  }

  #noteUnawaited(stack: string): void {
    const frame = usedByProgram(stack) && framesOf(stack)[0];
    if (frame) this.#missingAwaits.push({ place: placeOfFrame(frame, this.#file) });
  }

  #locate({ name, message, stack, toolName }: Thrown): Failure {
    const [, line, column] = this.#frame.exec(stack) ?? [];
    const place = line && { line: Number(line), column: this.#compiled.column(Number(line), Number(column)) };
    const traceback = this.#context.sources.traceback(framesOf(stack), this.#file);
    return {
      name,
      message: withoutOwnFrames(message),
      ...place,
      ...(toolName && { toolName }),
      ...(traceback && { traceback }),
    };
  }
}
