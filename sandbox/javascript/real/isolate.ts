import type IsolatedVm from 'isolated-vm';
import { ASK, RUNTIME } from '../common/marks.js';
import type { Outcome, SandboxConfig } from '../../process/protocol.js';
import type { Tape } from '../../process/tape.js';
import type { Copier } from '../guest/copy/index.js';
import type { GuestEvent } from '../guest/real/guest-events.js';
import type { Guest } from '../guest/real/index.js';
import type { Factory } from '../isolate/factory.js';
import { tapeServices } from './taped-services.js';
import { compileStored, declarations } from './transform.js';
import { Watchdog } from '../../process/watchdog.js';

/** For the runtime's own work, which runs no model code. */
const HOUSEKEEPING_MS = 120_000;
/** A longer string would be kept outside the isolate's heap, where the memory limit is slow to see it. */
const MAX_DIRECT_CHARS = 500;

// An event goes through `$2` without waiting, unless its copy could fail on arrival, which only `$4` would report.
// The commonest event, a call with one string or number, goes through `$5`, which needs no serializer.
// The references in `$3` and `$5` must stay out of the program's reach, and options out of reach of `Object.prototype`.
const GUEST_GLUE = `
  const post = (event) =>
    exported.isSimpleCall(event)
      ? $5.applyIgnored(undefined, [event.id, event.tool, event.args[0], event.stack])
      : exported.carriesObject(event) ? $4(event) : $2(event);
  const options = { __proto__: null, arguments: { __proto__: null, copy: true } };
  const { guest, subject, runtime } = exported.install($0, $1, post, (call) => $3.applySyncPromise(undefined, [call], options));
  globalThis.handover = runtime;
  const enter = (method, a, b, c) => void (typeof a === 'object' ? guest[method](a[0], a[1], a[2], a[3]) : guest[method](a, b, c));
  return { enter, subject };`;
const COPIER_GLUE =
  'const copier = new exported.Copier($0, $1); return (method, argument) => copier[method](argument);';

/** Whether a value can enter the isolate as it is, which costs far less than a copy. */
function entersDirectly(value: unknown): boolean {
  if (typeof value === 'string') return value.length <= MAX_DIRECT_CHARS;
  return value === undefined || typeof value === 'number' || typeof value === 'boolean';
}

export interface IsolateListener {
  event(event: GuestEvent): void;
  /** A blocking call. `undefined` tells the cell that it was stopped. */
  block(event: GuestEvent): Promise<Outcome<unknown> | undefined>;
  /** The running cell's. */
  tape(): Tape | undefined;
  /** A function is being made again from this source. Gives the file that its frames are to name. */
  restoring(source: string): string;
  /** Only killing the process will free the isolate's thread, which has run past this limit. */
  stuck(limit: 'cpuMs' | 'memoryMb'): void;
}

/** How a call into the isolate ended. A rejection that nothing handled surfaces as `stray`. */
export type EntryResult = { type: 'returned' | 'timeout' | 'gone' } | { type: 'stray'; error: unknown };

/** One real isolate: the program's context, and the copier's. */
export class RealIsolate {
  readonly #factory: Factory;
  readonly #isolate: IsolatedVm.Isolate;
  readonly #listener: IsolateListener;
  readonly #lexical = new Set<string>();
  readonly #memoryBytes: number;
  readonly #watchdog = new Watchdog(() => this.#listener.stuck('cpuMs'));
  #context!: IsolatedVm.Context;
  #guest!: IsolatedVm.Reference;
  #copier!: IsolatedVm.Reference;
  #timeoutMs = 0;

  constructor(factory: Factory, memoryMb: number, listener: IsolateListener) {
    this.#factory = factory;
    this.#listener = listener;
    this.#memoryBytes = memoryMb * 2 ** 20;
    this.#isolate = new factory.ivm.Isolate({
      memoryLimit: memoryMb,
      onCatastrophicError: (message) => listener.stuck(/memory/.test(message) ? 'memoryMb' : 'cpuMs'),
    });
  }

  async start(config: SandboxConfig): Promise<void> {
    const factory = this.#factory;
    const isolate = this.#isolate;
    const post = new factory.ivm.Callback((event: GuestEvent) => this.#listener.event(event), { ignored: true });
    const checkedPost = new factory.ivm.Callback((event: GuestEvent) => this.#listener.event(event));
    const postCall = new factory.ivm.Reference((id: number, tool: string, input: unknown, stack: string) =>
      this.#listener.event({ type: 'call', id, tool, args: [input], stack }),
    );
    const block = new factory.ivm.Reference(async (event: GuestEvent) => {
      this.#watchdog.stop();
      const outcome = await this.#listener.block(event);
      this.#watchdog.start(this.#timeoutMs);
      return factory.copy(outcome);
    });
    const compile = (source: string, captured: string[]): string =>
      `${compileStored(source, captured)}\n//# sourceURL=${this.#listener.restoring(source)}`;
    this.#context = await isolate.createContext();
    const installed = await factory.load(isolate, this.#context, 'real', GUEST_GLUE, [
      factory.copy(config),
      factory.services(compile, (services) => tapeServices(services, () => this.#listener.tape())),
      post,
      block,
      checkedPost,
      postCall,
    ]);
    await this.#context.eval(`let ${ASK}; const ${RUNTIME} = handover; delete globalThis.handover`);

    this.#guest = await installed.get('enter', { reference: true });
    const subject = await installed.get('subject', { reference: true });
    const context = await isolate.createContext();
    this.#copier = await factory.load(isolate, context, 'copy', COPIER_GLUE, [
      subject.derefInto({ release: true }),
      this.#memoryBytes,
    ]);
    context.release();
  }

  get gone(): boolean {
    return this.#isolate.isDisposed;
  }

  get cpuMs(): number {
    return this.gone ? 0 : Number(this.#isolate.cpuTime) / 1e6;
  }

  /** Whether more work of ours could push the isolate over its memory limit. */
  async crowded(): Promise<boolean> {
    const { used_heap_size, externally_allocated_size } = await this.#isolate.getHeapStatistics();
    return used_heap_size + externally_allocated_size > 0.85 * this.#memoryBytes;
  }

  isLexical(name: string): boolean {
    return this.#lexical.has(name);
  }

  /** Puts names in the global lexical scope, where they are not yet. */
  async declare(names: readonly string[]): Promise<void> {
    const fresh = names.filter((name) => !this.#lexical.has(name));
    if (fresh.length === 0) return;
    await this.#watched(HOUSEKEEPING_MS, this.#context.eval(declarations(fresh)));
    for (const name of fresh) this.#lexical.add(name);
  }

  /** Calls the guest, and runs the microtasks that follow, within a time limit. */
  async enter<Method extends keyof Guest>(
    method: Method,
    args: Parameters<Guest[Method]>,
    timeoutMs = HOUSEKEEPING_MS,
  ): Promise<EntryResult> {
    const timeout = Math.max(1, Math.ceil(Math.min(timeoutMs, 2 ** 30)));
    const start = performance.now();
    try {
      const carried = args.every(entersDirectly) ? args : [this.#factory.copy(args)];
      await this.#watched(timeout, this.#guest.apply(undefined, [method, ...carried], { timeout }));
      return { type: 'returned' };
    } catch (error) {
      if (this.gone) return { type: 'gone' };
      const timedOut =
        (error as Error | undefined)?.message === 'Script execution timed out.' &&
        performance.now() - start >= timeout - 1;
      return timedOut ? { type: 'timeout' } : { type: 'stray', error };
    }
  }

  copier<Method extends keyof Copier>(
    method: Method,
    ...[argument]: Parameters<Copier[Method]>
  ): Promise<ReturnType<Copier[Method]>> {
    const call = this.#copier.apply(undefined, [method, this.#factory.copy(argument)], { result: { copy: true } });
    return this.#watched(HOUSEKEEPING_MS, call) as Promise<ReturnType<Copier[Method]>>;
  }

  dispose(): void {
    if (!this.gone) this.#isolate.dispose();
  }

  async #watched<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> {
    this.#timeoutMs = timeoutMs;
    this.#watchdog.start(timeoutMs);
    try {
      return await work;
    } finally {
      this.#watchdog.stop();
    }
  }
}
