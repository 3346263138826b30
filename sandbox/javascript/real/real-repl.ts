import { Copies, type Copier } from '../../process/copies.js';
import { FailureError, limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack } from '../../process/pack.js';
import type { FromReal, RealRequest, Reply, RunRequest, SandboxConfig } from '../../process/protocol.js';
import { RealPeer } from '../../process/real-peer.js';
import type { SavedState, VariableKind } from '../../process/state.js';
import type { Globals } from '../guest/environment.js';
import type { GuestEvent } from '../guest/real/guest-events.js';
import type { Factory } from '../isolate/factory.js';
import { normalize } from '../syntax/normalize.js';
import { HiddenNames } from './hidden-names.js';
import { withHint } from './hints.js';
import { RealIsolate } from './isolate.js';
import { EventLoop } from './event-loop.js';
import { AwaitCheck } from './missing-awaits.js';
import { namesRead } from './reads.js';
import { restoreSteps } from './restoring.js';
import { Sources } from './traceback.js';
import { compileCell, type CompiledCell } from './transform.js';

/** How long an aborted cell may go on computing before its isolate is given up for the last checkpoint. */
const ABORT_GRACE_MS = 250;

function lexicalNames(declared: [string, VariableKind][]): string[] {
  return declared.filter(([, kind]) => kind === 'let' || kind === 'const').map(([name]) => name);
}

/** One JavaScript REPL's side of the real process. */
export class RealRepl extends RealPeer {
  readonly #factory: Factory;
  readonly #sources = new Sources();
  readonly #awaits = new AwaitCheck();
  #config!: SandboxConfig;
  #isolate!: RealIsolate;
  #hidden!: HiddenNames;
  #durable = false;
  #holdsTools = false;
  #known = new Set<string>();
  #run: EventLoop | undefined;
  #lastValue: unknown;

  constructor(factory: Factory, send: (message: FromReal) => void) {
    super(send, ABORT_GRACE_MS);
    this.#factory = factory;
  }

  protected async handle(request: RealRequest): Promise<Reply> {
    const reply = await this.#answer(request);
    if (reply.variables) this.#known = new Set(reply.variables.map(([name]) => name));
    return { ...reply, holdsTools: this.#holdsTools };
  }

  protected explain(error: unknown): string {
    return this.#isolate?.gone
      ? limitFailure('memoryMb', this.#config.limits).message
      : `The sandbox failed: ${toFailure(error).message}`;
  }

  protected dispose(): void {
    this.#isolate?.dispose();
  }

  async #answer(request: RealRequest): Promise<Reply> {
    switch (request.type) {
      case 'create':
        return this.#create(request.config, request.durable, request.restore);
      case 'run':
        return this.#runCell(request);
      case 'reads':
        return { type: 'reply', value: pack(namesRead(request, this.#config.limits, this.#known)) };
      case 'get':
        return this.#get(request.name);
      case 'set': {
        const entry = await this.#isolate.enter('set', [unpack(request.variables) as Globals]);
        if (entry.type === 'stray') return { type: 'reply', error: toFailure(entry.error) };
        return { type: 'reply', ...(await this.#copyWhole()) };
      }
      case 'tools': {
        this.#config = { ...this.#config, tools: request.tools };
        this.#hidden.setTools(request.tools);
        await this.#isolate.enter('setTools', [request.tools]);
        return { type: 'reply' };
      }
      case 'checkpoint':
        return { type: 'reply', ...(!this.copies.checkpointed && (await this.#copyWhole())) };
    }
  }

  async #create(config: SandboxConfig, durable: boolean, restore: SavedState | undefined): Promise<Reply> {
    this.#config = config;
    this.#durable = durable;
    this.#isolate = new RealIsolate(this.#factory, config.limits.memoryMb, {
      event: (event) => this.#event(event),
      block: async (event) => this.#run?.block(event),
      tape: () => this.#run?.tape,
      restoring: (source) => this.#sources.addRestored(source),
      stuck: (limit) =>
        this.lose(`${limitFailure(limit, config.limits).message} It would not stop, so its process was killed.`, true),
    });
    const copier: Copier = {
      slice: (slice) => this.#isolate.copier('slice', slice),
      abandon: () => this.#isolate.copier('abandon'),
      crowded: () => this.#isolate.crowded(),
    };
    this.copies = new Copies(copier, config.limits.memoryMb);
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
    this.copies.adopt();
    this.#hidden.update((await this.#isolate.copier('begin', { declared, patches: false })).hiding);
    return { type: 'reply', damaged: this.#takeValue() as string[] };
  }

  async #copyWhole(): Promise<Pick<Reply, 'variables' | 'copy'>> {
    const { variables, copy, hiding } = await this.copies.restart(
      (first) => this.#isolate.copier('begin', { declared: [], patches: false, first }),
      true,
    );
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
    const compiled = compileCell(source, limits, this.#known, tools, this.#awaits);
    await this.#isolate.declare(lexicalNames(compiled.declared));
    this.#holdsTools ||= ['tools', 'globalThis', ...tools.map(({ name }) => name)].some((name) =>
      compiled.retained.has(name),
    );
    return compiled;
  }

  async #runCell(request: RunRequest): Promise<Reply> {
    const { cell, source } = request;
    const { limits, tools } = this.#config;
    this.send({ type: 'started' });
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

    const run = new EventLoop(
      {
        isolate: this.#isolate,
        limits,
        tools,
        sources: this.#sources,
        send: this.send,
        spare: () => this.copySlice(),
        overran: (message) => this.giveUpSoon(message),
      },
      compiled,
      request,
    );
    this.#run = run;
    const reply = await this.attend(run, () => run.execute());
    this.#run = undefined;
    if (this.#isolate.gone) this.lose(reply.error?.message ?? limitFailure('memoryMb', limits).message);
    if (this.closed) return reply;
    const { variables, copy, hiding, lateRejections } = await this.copies.restart(
      (first) => this.#isolate.copier('begin', { declared: compiled.declared, patches: compiled.patches, first }),
      this.#durable,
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
}
