import { randomBytes } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import type IsolatedVm from 'isolated-vm';
import { Countdown } from '../../process/countdown.js';
import type { Ivm } from '../../process/isolated-vm.js';
import type { SandboxConfig } from '../../process/protocol.js';
import type { Tape } from '../../process/tape.js';
import type { Taping } from '../../process/taped-clock.js';
import { Watchdog } from '../../process/watchdog.js';
import { SITE_PACKAGES } from '../common/pyodide.js';
import { decodeValue, encodeValue } from '../common/values.js';
import type { BootParts, Machine, Notice } from '../guest/machine/index.js';
import type { Parts } from './parts.js';

/** For the runtime's own work, which runs no model code. */
const HOUSEKEEPING_MS = 120_000;
/** How often an interrupt is repeated, in case library code swallows it. Any sooner would disturb the unwinding. */
const REPEAT_MS = 50;
/** The isolate's own heap holds only files and messages. Python's memory and its files have limits of their own. */
const HEAP_MB = 4096;
/** No message of the runtime's is larger, with its repeated strings written out. */
const MAX_MESSAGE_BYTES = 2 ** 30;

const BOOT = `
  const [Machine, create] = $0;
  const machine = new Machine();
  const options = { arguments: { copy: true } };
  const ask = (message) => $3.applySyncPromise(undefined, [message], options);
  return machine
    .boot(create, { post: $1, postAndWait: $2, ask, random: $4, clock: { record: $6, next: $7 } }, $5)
    .then(() => (method, argument) => machine[method](argument));`;

export interface InterpreterListener {
  /** Python called `host.post`. */
  post?(message: unknown): void;
  /** Python called `host.ask`, and sleeps until the answer. That time counts against no limit. */
  ask?(message: unknown): unknown;
  /** Standard output and standard error. */
  output?(text: string): void;
  /** The program has read a clock. See `host.script_clock`. */
  reading?(time: number | undefined): void;
  /** The running cell's. */
  tape?(): Tape | undefined;
  /** Only killing the process will free the isolate's thread. */
  stuck(): void;
}

export interface Deadlines {
  /** After computing for so long, Python is interrupted. */
  softMs?: number;
  /** After so long it is cut off, wherever it is. */
  hardMs?: number;
  /** Memory that this entry may take beyond the limit. */
  spareBytes?: number;
  taping?: Taping;
}

/** How an entry ended. After `broken`, only `reset` makes Python usable again. `exhausted` means that an allocation was refused. */
export type Entry<Value = unknown> =
  | { type: 'returned'; value: Value; exhausted: boolean }
  | { type: 'raised'; message: string; exhausted: boolean }
  | { type: 'broken'; why: 'timeout' | 'stack' | 'memory' | 'crash'; message: string }
  | { type: 'gone' };

interface Running {
  soft: Countdown;
  hardMs: number;
  repeat?: NodeJS.Timeout;
  fault?: string;
}

/** One Python, in an isolate of its own. */
export class Interpreter {
  /** The size of Python's memory after the last entry, which is what `save` and `reset` copy. */
  usedBytes = 0;
  readonly #ivm: Ivm;
  readonly #isolate: IsolatedVm.Isolate;
  readonly #signal = new Int32Array(new SharedArrayBuffer(4));
  readonly #watchdog = new Watchdog(() => this.#listener.stuck());
  #listener: InterpreterListener;
  #machine!: IsolatedVm.Reference;
  #decoder = new StringDecoder();
  #entry: Running | undefined;

  constructor(ivm: Ivm, listener: InterpreterListener) {
    this.#ivm = ivm;
    this.#listener = listener;
    this.#isolate = new ivm.Isolate({ memoryLimit: HEAP_MB, onCatastrophicError: () => this.#listener.stuck() });
  }

  get gone(): boolean {
    return this.#isolate.isDisposed;
  }

  async boot(parts: Parts, image: Uint8Array | undefined): Promise<void> {
    const { wasm, files, setup, cachedData } = parts;
    const { Callback, Reference } = this.#ivm;
    const context = await this.#isolate.createContext();
    const options = { filename: 'sptc:python', cachedData, produceCachedData: !cachedData };
    const script = await this.#isolate.compileScript(parts.script, options);
    parts.cachedData ??= (script as Pick<Parts, 'cachedData'>).cachedData;
    const classes = await script.run(context, { reference: true, release: true });
    const notice = (kind: Notice, payload: Uint8Array | number): void => this.#notice(kind, payload);
    const tape = (): Tape | undefined => this.#listener.tape?.();
    const given: BootParts = { wasm, files, folders: [SITE_PACKAGES], setup, image, signal: this.#signal };
    const args = [
      classes.derefInto({ release: true }),
      new Callback(notice, { ignored: true }),
      new Callback(notice),
      new Reference((message: Uint8Array) => this.#ask(message)),
      new Callback((length: number) => Uint8Array.from(tape()?.bytes(randomBytes(length)) ?? randomBytes(length))),
      this.#copy(given),
      new Callback((time: number, count: number) => tape()?.recordRun(time, count), { ignored: true }),
      new Callback(() => tape()?.nextRun()),
    ];
    this.#machine = await context.evalClosure(BOOT, args, { result: { promise: true, reference: true } });
    context.release();
  }

  /** Gives a booted interpreter to its user. */
  async assign({ limits, packages = [] }: SandboxConfig, listener: InterpreterListener): Promise<void> {
    this.#listener = listener;
    const files = packages.map(([path, bytes]): [string, Uint8Array] => [
      `${SITE_PACKAGES}/${path}`,
      new Uint8Array(bytes),
    ]);
    await this.#call('configure', { files, bytes: limits.memoryMb * 2 ** 20 });
  }

  /** Calls the `handle` function of the role's package. One entry runs at a time. */
  async enter<Value>(message: unknown, deadlines: Deadlines = {}): Promise<Entry<Value>> {
    const { softMs = Infinity, hardMs = HOUSEKEEPING_MS, spareBytes = 0, taping = 'off' } = deadlines;
    const encoded = encodeValue(message);
    const entry: Running = { soft: new Countdown(softMs, () => this.interrupt()), hardMs };
    this.#entry = entry;
    this.#signal[0] = 0;
    try {
      const { result, exhausted, usedBytes } = await this.#call(
        'enter',
        { message: encoded, spareBytes, taping },
        hardMs,
      );
      this.usedBytes = usedBytes;
      if (entry.fault) return { type: 'broken', why: 'crash', message: entry.fault };
      if (!result) return { type: 'raised', message: 'Python gave no result.', exhausted };
      const [returned, value] = decodeValue(result, MAX_MESSAGE_BYTES) as [boolean, Value];
      return returned ? { type: 'returned', value, exhausted } : { type: 'raised', message: String(value), exhausted };
    } catch (error) {
      const exhausted = await this.#call('flush', undefined).catch(() => false);
      return this.gone ? { type: 'gone' } : broken(error, exhausted);
    } finally {
      entry.soft.pause();
      clearInterval(entry.repeat);
      this.#entry = undefined;
      const rest = this.#decoder.end();
      if (rest) this.#listener.output?.(rest);
    }
  }

  /** Raises `host.Interrupt` in the running entry, at its next safe point. */
  interrupt(): void {
    if (!this.#entry) return;
    this.#signal[0] = 1;
    this.#entry.repeat ??= setInterval(() => (this.#signal[0] = 1), REPEAT_MS);
  }

  /** Gives the running entry back time that it spent on the runtime's own work. */
  excuse(ms: number): void {
    const entry = this.#entry;
    entry?.soft.pause();
    if (entry) entry.soft = new Countdown(entry.soft.leftMs + ms, () => this.interrupt());
  }

  /** Keeps a copy of Python's memory and files. Each slot holds one. */
  save(slot = 0): Promise<void> {
    return this.#call('save', slot);
  }

  reset(slot = 0): Promise<void> {
    return this.#call('reset', slot);
  }

  image(): Promise<Uint8Array> {
    return this.#call('image', undefined);
  }

  dispose(): void {
    if (!this.gone) this.#isolate.dispose();
  }

  async #call<Method extends Exclude<keyof Machine, 'boot'>>(
    method: Method,
    argument: Parameters<Machine[Method]>[0],
    limitMs = HOUSEKEEPING_MS,
  ): Promise<ReturnType<Machine[Method]>> {
    const timeout = Math.max(1, Math.ceil(Math.min(limitMs, 2 ** 30)));
    this.#watchdog.start(timeout);
    try {
      const args = [method, this.#copy(argument)];
      return (await this.#machine.apply(undefined, args, { timeout, result: { copy: true } })) as never;
    } finally {
      this.#watchdog.stop();
    }
  }

  #copy(value: unknown): IsolatedVm.Copy<unknown> {
    return new this.#ivm.ExternalCopy(value).copyInto({ release: true });
  }

  #notice(kind: Notice, payload: Uint8Array | number): void {
    try {
      if (kind === 'output') this.#listener.output?.(this.#decoder.write(payload as Uint8Array));
      else if (kind === 'reading') this.#listener.reading?.((payload as number) || undefined);
      else this.#listener.post?.(decodeValue(payload as Uint8Array, MAX_MESSAGE_BYTES));
    } catch (error) {
      this.#fail(error);
    }
  }

  async #ask(message: Uint8Array): Promise<IsolatedVm.Copy<unknown>> {
    const entry = this.#entry!;
    this.#watchdog.stop();
    entry.soft.pause();
    try {
      return this.#copy(encodeValue(await this.#listener.ask?.(decodeValue(message, MAX_MESSAGE_BYTES))));
    } catch (error) {
      this.#fail(error);
      return this.#copy(encodeValue(null));
    } finally {
      if (this.#entry === entry) {
        entry.soft.resume();
        this.#watchdog.start(entry.hardMs);
      }
    }
  }

  /** A program can write anything to the ports. That ends its entry, and harms no other REPL of the process. */
  #fail(error: unknown): void {
    if (this.#entry) this.#entry.fault ??= `Python sent a message that cannot be read: ${(error as Error).message}`;
    this.interrupt();
  }
}

function broken(error: unknown, exhausted: boolean): Entry<never> {
  const message = String((error as Error | undefined)?.message ?? error);
  if (message === 'Script execution timed out.') return { type: 'broken', why: 'timeout', message };
  return {
    type: 'broken',
    why: message.includes('call stack size') ? 'stack' : exhausted ? 'memory' : 'crash',
    message,
  };
}
