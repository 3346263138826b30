// One cell's run in the real isolate: its event loop, and its limits.
//
// The isolate only ever runs inside a timed *entry*: starting the cell, settling a call, or firing a timer. So a loop
// that spins after an `await` is stopped like any other, and time spent waiting for tools is not counted.
import { limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack } from '../../process/pack.js';
import type { Failure, FromReal, Outcome, Reply, SandboxLimits } from '../../process/protocol.js';
import type { GuestEvent, Thrown } from '../guest/real/guest-events.js';
import { Countdown } from '../../process/countdown.js';
import type { EntryResult, RealIsolate } from './isolate.js';
import { CellTimers } from './cell-timers.js';
import type { CompiledCell } from './transform.js';

type Step = (timeoutMs: number) => Promise<EntryResult>;
type CallEvent = Extract<GuestEvent, { type: 'call' }>;

const DRAIN_MS = 50;
const MAX_DRAINS = 10;
const MIN_FINISH_MS = 100;
const ABORTED: Failure = { name: 'AbortError', message: 'The cell was aborted.' };
const DEADLOCKED: Failure = {
  name: 'Error',
  message:
    'The cell awaits a promise that nothing can settle: no call or timer is pending. A promise from a cell that was stopped never settles.',
};

export interface LoopContext {
  isolate: RealIsolate;
  limits: SandboxLimits;
  send(message: FromReal): void;
  /** Work to do while the cell waits. Returns false when there is none. */
  spare(): Promise<boolean>;
}

export class EventLoop {
  readonly #context: LoopContext;
  readonly #compiled: CompiledCell;
  readonly #file: string;
  readonly #frame: RegExp;
  readonly #wall: Countdown;
  readonly #timers = new CellTimers((id) => this.#fire(id));
  /** Calls that the host has yet to settle. A blocking one has the function that wakes the isolate. */
  readonly #calls = new Map<number, ((outcome: Outcome<unknown> | undefined) => void) | undefined>();
  readonly #reply: Reply = { type: 'reply', notes: [] };
  #steps: Step[] = [];
  #strays: Failure[] = [];
  #wake: (() => void) | undefined;
  #callCount = 0;
  #lastSettled: number | undefined;
  #cpuLeftMs: number;
  #ended = false;
  #stopped = false;

  constructor(context: LoopContext, compiled: CompiledCell, cell: number) {
    this.#context = context;
    this.#compiled = compiled;
    this.#file = `cell-${cell}`;
    this.#frame = new RegExp(`\\n\\s+at (?:.*\\()?(?:async )?${this.#file}:(\\d+):(\\d+)`);
    this.#cpuLeftMs = context.limits.cpuMs;
    this.#wall = new Countdown(context.limits.wallMs, () => this.stop(limitFailure('wallMs', context.limits)));
  }

  /** Runs the cell to its end. The isolate may be gone by then. */
  async execute(seed: number): Promise<Reply> {
    const { isolate } = this.#context;
    const { code, declared } = this.#compiled;
    const hoisted = declared.filter(([, kind]) => kind === 'var' || kind === 'global').map(([name]) => name);
    this.#steps.push((ms) => isolate.enter('run', [`${code}\n//# sourceURL=${this.#file}`, seed, hoisted], ms));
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

    for (const stray of this.#strays) {
      const message = `Unhandled promise rejection: ${stray.message.replace(/^An object was thrown from supplied code.*/, 'an object that is not an Error')}`;
      if (this.#reply.error) this.#reply.notes!.push(message);
      else this.#reply.error = { ...stray, message };
    }
    return this.#reply;
  }

  event(event: GuestEvent): void {
    if (event.type === 'overflow') this.#reply.overflow = { chars: event.chars, tail: event.tail };
    // Output that was on its way when a limit struck is still the cell's.
    else if (event.type === 'output') this.#context.send({ type: 'output', text: event.text });
    else if (this.#stopped) return;
    else if (event.type === 'call') this.#call(event, undefined);
    else if (event.type === 'timer') this.#timers.set(event.id, event.delay, event.repeats);
    else if (event.type === 'reading') this.#context.send({ type: 'reading', time: event.time });
    else if (event.type === 'clear') this.#timers.clear(event.id);
    else if (event.type === 'caught')
      this.#strays = this.#strays.filter(({ message }) => event.message !== undefined && message !== event.message);
    else if (event.type === 'value') this.#keepValue(event.value);
    else if (event.type === 'ended') {
      this.#ended = true;
      this.#timers.bodyEnded();
      if (event.error) this.#reply.error ??= this.#locate(event.error);
    }
  }

  block(event: GuestEvent): Promise<Outcome<unknown> | undefined> {
    return new Promise((resolve) => (this.#stopped ? resolve(undefined) : this.#call(event as CallEvent, resolve)));
  }

  settle(call: number, packed: Outcome): void {
    if (!this.#calls.has(call)) return;
    const unblock = this.#calls.get(call);
    this.#calls.delete(call);
    this.#timers.restartGrace();
    let outcome: Outcome<unknown>;
    try {
      outcome = packed.error ? packed : { value: unpack(packed.value), error: undefined };
    } catch (cause) {
      outcome = { error: { name: 'TypeError', message: `The result cannot be copied: ${toFailure(cause).message}` } };
    }
    if (unblock) {
      this.#lastSettled = call;
      return unblock(outcome);
    }
    const { isolate } = this.#context;
    this.#schedule((ms) => {
      this.#lastSettled = call;
      return outcome.error
        ? isolate.enter('reject', [call, outcome.error], ms)
        : isolate.enter('resolve', [call, outcome.value], ms);
    });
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
    this.#strays = [];
    this.#timers.clearAll();
    for (const unblock of this.#calls.values()) unblock?.(undefined);
    this.#calls.clear();
    this.wake();
  }

  wake(): void {
    this.#wake?.();
  }

  async #loop(): Promise<void> {
    while (!this.#stopped) {
      const step = this.#steps.shift();
      if (step) await this.#perform(step);
      else if (this.#calls.size === 0 && this.#ended && !this.#timers.anyDueSoon()) return;
      else if (this.#calls.size === 0 && this.#timers.size === 0)
        return void (this.#reply.error ??= this.#strays.shift() ?? DEADLOCKED);
      else {
        const woken = new Promise<void>((resolve) => (this.#wake = resolve));
        if (!(await this.#context.spare())) await woken;
      }
    }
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
    else if (entry.type === 'stray' && !this.#stopped) {
      this.#strays.push(
        this.#locate({ ...toFailure(entry.error), stack: String((entry.error as Error | undefined)?.stack) }),
      );
      this.#steps.unshift((ms) => isolate.enter('watchCatches', [], Math.max(ms, MIN_FINISH_MS)));
    }
  }

  /** Microtasks that a stopped cell had queued would run in the next entry. They run now, with tools closed. */
  async #drain(): Promise<void> {
    const { isolate } = this.#context;
    for (let attempt = 0; attempt < MAX_DRAINS; attempt++) {
      if ((await isolate.enter('finish', [true], DRAIN_MS)).type !== 'timeout') return;
    }
    isolate.dispose();
  }

  #fire(id: number): void {
    this.#schedule((ms) => {
      this.#context.send({ type: 'timer' });
      return this.#context.isolate.enter('fire', [id], ms);
    });
  }

  #call(
    { id, tool, args, stack }: CallEvent,
    unblock: ((outcome: Outcome<unknown> | undefined) => void) | undefined,
  ): void {
    const { limits } = this.#context;
    const line = Number(this.#frame.exec(stack)?.[1]) || undefined;
    this.#calls.set(id, unblock);
    if (++this.#callCount > limits.calls) return this.stop({ ...limitFailure('calls', limits), line });
    let error: Failure;
    try {
      const packed = pack(args);
      if (packed.size <= limits.argumentBytes)
        return this.#context.send({ type: 'call', call: id, tool, args: packed, line, after: this.#lastSettled });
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

  #locate({ name, message, stack, toolName }: Thrown): Failure {
    const [, line, column] = this.#frame.exec(stack) ?? [];
    const place = line && { line: Number(line), column: this.#compiled.column(Number(line), Number(column)) };
    return { name, message, ...place, ...(toolName && { toolName }) };
  }
}
