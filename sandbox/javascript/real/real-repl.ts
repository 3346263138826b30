import { FailureError, limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack } from '../../process/pack.js';
import type { FromReal, RealRequest, Reply, SandboxConfig, ToReal } from '../../process/protocol.js';
import type { SavedState, VariableKind } from '../../process/state.js';
import type { Globals } from '../guest/environment.js';
import type { GuestEvent } from '../guest/real/guest-events.js';
import type { Factory } from '../isolate/factory.js';
import { normalize } from '../syntax/normalize.js';
import { Copies } from './copies.js';
import { HiddenNames } from './hidden-names.js';
import { withHint } from './hints.js';
import { RealIsolate } from './isolate.js';
import { EventLoop } from './event-loop.js';
import { restoreSteps } from './restoring.js';
import { compileCell, type CompiledCell } from './transform.js';

/** A REPL that has had no request for this long is idle. */
const IDLE_MS = 150;
/** How long an aborted cell may go on computing before its isolate is given up for the last checkpoint. */
const ABORT_GRACE_MS = 250;

function lexicalNames(declared: [string, VariableKind][]): string[] {
  return declared.filter(([, kind]) => kind === 'let' || kind === 'const').map(([name]) => name);
}

/** One REPL's side of the real process. It takes requests one at a time, and copies state in between. */
export class RealRepl {
  readonly #factory: Factory;
  readonly #send: (message: FromReal) => void;
  #config!: SandboxConfig;
  #isolate!: RealIsolate;
  #copies!: Copies;
  #hidden!: HiddenNames;
  #durable = false;
  #holdsTools = false;
  #known = new Set<string>();
  #request: RealRequest | undefined;
  #run: EventLoop | undefined;
  /** A stop that arrived before its cell had started. */
  #stopRequested = false;
  #lastValue: unknown;
  #working = false;
  #idle = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #abortTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(factory: Factory, send: (message: FromReal) => void) {
    this.#factory = factory;
    this.#send = (message) => {
      if (!this.#closed || (message.type === 'lost' && message.stuck)) send(message);
    };
  }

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
      case 'dispose':
        return this.#close();
      case 'copy':
        this.#copies?.want(message.names);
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

  async #work(): Promise<void> {
    if (this.#working) return;
    this.#working = true;
    try {
      while (!this.#closed) {
        const request = this.#request;
        if (request && !(request.type === 'run' && this.#copies.owed)) await this.#answer(request);
        else if (!(await this.#copySlice()) && !this.#request) break;
      }
    } catch (error) {
      const { limits } = this.#config;
      this.#lose(
        this.#isolate?.gone
          ? limitFailure('memoryMb', limits).message
          : `The sandbox failed: ${toFailure(error).message}`,
      );
    }
    this.#working = false;
  }

  async #answer(request: RealRequest): Promise<void> {
    this.#request = undefined;
    const reply = await this.#handle(request);
    if (reply.variables) this.#known = new Set(reply.variables.map(([name]) => name));
    this.#send({ ...reply, holdsTools: this.#holdsTools });
    if (this.#copies.checkpointed || this.#closed) return;
    this.#idleTimer = setTimeout(() => {
      this.#idle = true;
      void this.#work();
    }, IDLE_MS);
  }

  async #copySlice(): Promise<boolean> {
    const slice = this.#copies?.next(this.#idle);
    if (slice) this.#send({ type: 'copied', copy: await slice });
    return Boolean(slice);
  }

  async #handle(request: RealRequest): Promise<Reply> {
    switch (request.type) {
      case 'create':
        return this.#create(request.config, request.durable, request.restore);
      case 'run':
        return this.#runCell(request.cell, request.source, request.seed);
      case 'get':
        return this.#get(request.name);
      case 'set': {
        const entry = await this.#isolate.enter('set', [unpack(request.variables) as Globals]);
        if (entry.type === 'stray') return { type: 'reply', error: toFailure(entry.error) };
        return { type: 'reply', ...(await this.#copyWhole()) };
      }
      case 'checkpoint':
        return { type: 'reply', ...(!this.#copies.checkpointed && (await this.#copyWhole())) };
    }
  }

  async #create(config: SandboxConfig, durable: boolean, restore: SavedState | undefined): Promise<Reply> {
    this.#config = config;
    this.#durable = durable;
    this.#isolate = new RealIsolate(this.#factory, config.limits.memoryMb, {
      event: (event) => this.#event(event),
      block: async (event) => this.#run?.block(event),
      stuck: (limit) =>
        this.#lose(`${limitFailure(limit, config.limits).message} It would not stop, so its process was killed.`, true),
    });
    this.#copies = new Copies(this.#isolate, config.limits.memoryMb);
    this.#hidden = new HiddenNames(config.tools, (name) => this.#isolate.isLexical(name));
    await this.#isolate.start(config);
    return restore ? this.#restore(restore) : { type: 'reply', ...(await this.#copyWhole()) };
  }

  async #restore(state: SavedState): Promise<Reply> {
    const declared = state.segments.map(({ name, kind }): [string, VariableKind] => [name, kind]);
    await this.#isolate.declare(lexicalNames(declared));
    for (const step of restoreSteps(state)) {
      const entry = await this.#isolate.enter('restore', [step]);
      if (entry.type !== 'returned') throw entry.type === 'stray' ? entry.error : new Error('The restore was stopped.');
    }
    this.#holdsTools = true;
    this.#known = new Set(declared.map(([name]) => name));
    this.#hidden.update((await this.#copies.adopt(declared)).hiding);
    return { type: 'reply', damaged: this.#takeValue() as string[] };
  }

  async #copyWhole(): Promise<Pick<Reply, 'variables' | 'copy'>> {
    const { variables, copy, hiding } = await this.#copies.restart([], true);
    this.#hidden.update(hiding);
    return { variables, copy };
  }

  #takeValue(): unknown {
    const value = this.#lastValue;
    this.#lastValue = undefined;
    return value;
  }

  #event(event: GuestEvent): void {
    if (this.#run) this.#run.event(event);
    else if (event.type === 'value') this.#lastValue = event.value;
  }

  async #get(name: string): Promise<Reply> {
    const { limits } = this.#config;
    // Copying a value runs its getters.
    const entry = await this.#isolate.enter('get', [name], limits.cpuMs);
    const value = this.#takeValue();
    if (entry.type === 'gone') throw new Error('gone');
    if (entry.type === 'timeout') return { type: 'reply', error: limitFailure('cpuMs', limits) };
    try {
      if (entry.type === 'stray') throw entry.error;
      const packed = pack(value);
      if (packed.size <= Math.max(limits.resultBytes, limits.memoryMb * 2 ** 20))
        return { type: 'reply', value: packed };
      throw new Error(`Its copy is larger than limits.memoryMb (${limits.memoryMb}).`);
    } catch (error) {
      const message = `The variable ${name} cannot be copied out of the sandbox: ${toFailure(error).message}`;
      return { type: 'reply', error: { name: 'TypeError', message } };
    }
  }

  async #compile(source: string): Promise<CompiledCell> {
    const { limits, tools } = this.#config;
    const compiled = compileCell(source, limits, this.#known);
    await this.#isolate.declare(lexicalNames(compiled.declared));
    this.#holdsTools ||= ['tools', 'globalThis', ...tools.map(({ name }) => name)].some((name) =>
      compiled.retained.has(name),
    );
    return compiled;
  }

  async #runCell(cell: number, source: string, seed: number): Promise<Reply> {
    const { limits, tools } = this.#config;
    this.#send({ type: 'started' });
    let compiled: CompiledCell;
    try {
      compiled = await this.#compile(source);
    } catch (error) {
      if (this.#isolate.gone) throw error;
      // Operators can chain deeply enough to overflow the stack with no bracket at all.
      const failure =
        error instanceof FailureError
          ? error.failure
          : error instanceof RangeError
            ? limitFailure('nestingDepth', limits)
            : toFailure(error);
      return { type: 'reply', error: withHint(failure, source, tools) };
    }

    this.#copies.noteCell();
    const run = new EventLoop(
      {
        isolate: this.#isolate,
        limits,
        tools,
        send: this.#send,
        spare: () => this.#copySlice(),
        overran: (message) => this.#giveUpSoon(message),
      },
      compiled,
      cell,
    );
    this.#run = run;
    if (this.#stopRequested) run.stop();
    const reply = await run.execute(seed);
    this.#run = undefined;
    clearTimeout(this.#abortTimer);
    if (this.#isolate.gone) this.#lose(reply.error?.message ?? limitFailure('memoryMb', limits).message);
    if (this.#closed) return reply;
    const { variables, copy, hiding, lateRejections } = await this.#copies.restart(
      compiled.declared,
      this.#durable,
      compiled.patches,
    );
    this.#hidden.update(hiding);
    const { error } = reply;
    const explained = error && this.#hidden.withHint(error, normalize(source));
    if (error) reply.error = explained === error ? withHint(error, source, tools) : explained;
    for (const message of lateRejections.filter((late) => !error?.message.includes(late)))
      reply.notes!.push(`A promise that an earlier cell left pending was rejected: ${message}`);
    // The model does not see the result of the prelude, which is cell 0.
    if (cell > 0) reply.notes!.push(...this.#hidden.takeNotes());
    return { ...reply, variables, copy };
  }

  #stop(): void {
    this.#stopRequested = true;
    this.#run?.stop();
    this.#giveUpSoon('The cell was aborted while it was computing.');
  }

  /** Gives up the isolate if a cell that was stopped is still computing after a short wait. */
  #giveUpSoon(message: string): void {
    // isolated-vm can interrupt a computation only by its time limit or by disposal. Without a current checkpoint,
    // disposal would lose earlier cells too, so then the limit has to do it.
    if (!this.#run || !this.#copies.checkpointed) return;
    clearTimeout(this.#abortTimer);
    this.#abortTimer = setTimeout(() => this.#lose(message), ABORT_GRACE_MS);
  }

  #lose(message: string, stuck = false): void {
    this.#send({ type: 'lost', message, stuck });
    this.#close();
  }

  #close(): void {
    this.#closed = true;
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#abortTimer);
    this.#run?.stop();
    this.#isolate?.dispose();
  }
}
