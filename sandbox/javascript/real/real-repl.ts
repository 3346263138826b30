import { FailureError, limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack } from '../../process/pack.js';
import type { FromReal, RealRequest, Reply, SandboxConfig, ToReal } from '../../process/protocol.js';
import type { SavedState, VariableKind } from '../../process/state.js';
import type { Globals } from '../guest/environment.js';
import type { GuestEvent } from '../guest/real/guest-events.js';
import type { Factory } from '../isolate/factory.js';
import { Copies } from './copies.js';
import { withHint } from './hints.js';
import { RealIsolate } from './isolate.js';
import { EventLoop } from './event-loop.js';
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
        return { type: 'reply', ...(await this.#copies.restart([], true)) };
      }
      case 'checkpoint':
        return { type: 'reply', ...(!this.#copies.checkpointed && (await this.#copies.restart([], true))) };
    }
  }

  async #create(config: SandboxConfig, durable: boolean, restore: SavedState | undefined): Promise<Reply> {
    this.#config = config;
    this.#durable = durable;
    this.#isolate = new RealIsolate(this.#factory, config.limits.memoryMb, {
      event: (event) => this.#event(event),
      block: async (event) => this.#run?.block(event),
      stuck: () =>
        this.#lose(
          `${limitFailure('cpuMs', config.limits).message} It would not stop, so its process was killed.`,
          true,
        ),
    });
    this.#copies = new Copies(this.#isolate);
    await this.#isolate.start(config);
    const declared = restore?.segments.map(({ name, kind }): [string, VariableKind] => [name, kind]) ?? [];
    if (restore) {
      await this.#isolate.declare(lexicalNames(declared));
      const entry = await this.#isolate.enter('restore', [restore]);
      if (entry.type === 'stray') throw entry.error;
      this.#holdsTools = true;
    }
    return { type: 'reply', ...(await this.#copies.restart(declared, !restore)) };
  }

  #event(event: GuestEvent): void {
    if (this.#run) this.#run.event(event);
    else if (event.type === 'value') this.#lastValue = event.value;
  }

  async #get(name: string): Promise<Reply> {
    const { limits } = this.#config;
    // Copying a value runs its getters.
    const entry = await this.#isolate.enter('get', [name], limits.cpuMs);
    const value = this.#lastValue;
    this.#lastValue = undefined;
    if (entry.type === 'gone') throw new Error('gone');
    if (entry.type === 'timeout') return { type: 'reply', error: limitFailure('cpuMs', limits) };
    try {
      return { type: 'reply', value: pack(value) };
    } catch (error) {
      return { type: 'reply', error: toFailure(error) };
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

    this.#copies.taint();
    const run = new EventLoop(
      { isolate: this.#isolate, limits, send: this.#send, spare: () => this.#copySlice() },
      compiled,
      cell,
    );
    this.#run = run;
    if (this.#stopRequested) run.stop();
    const reply = await run.execute(seed);
    this.#run = undefined;
    clearTimeout(this.#abortTimer);
    if (reply.error) reply.error = withHint(reply.error, source, tools);
    if (this.#isolate.gone) this.#lose(reply.error?.message ?? limitFailure('memoryMb', limits).message);
    if (this.#closed) return reply;
    const copied = await this.#copies.restart(compiled.declared, this.#durable);
    if (this.#durable && !this.#copies.checkpointed)
      reply.notes!.push(`The state is too close to limits.memoryMb (${limits.memoryMb}) to be checkpointed.`);
    return { ...reply, ...copied };
  }

  #stop(): void {
    this.#stopRequested = true;
    this.#run?.stop();
    // isolated-vm can interrupt a computation only by its time limit or by disposal. Without a current checkpoint,
    // disposal would lose earlier cells too, so then the limit has to do it.
    if (!this.#run || !this.#copies.checkpointed) return;
    this.#abortTimer = setTimeout(() => this.#lose('The cell was aborted while it was computing.'), ABORT_GRACE_MS);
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
