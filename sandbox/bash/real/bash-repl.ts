import { Copies, type Copier } from '../../process/copies.js';
import { FailureError, limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack, type Packed } from '../../process/pack.js';
import type { FromReal, RealRequest, Reply, RunRequest, SandboxConfig } from '../../process/protocol.js';
import { RealPeer } from '../../process/real-peer.js';
import type { SavedState, SliceResult } from '../../process/state.js';
import type { RealServices } from '../common/messages.js';
import { toVariable } from '../common/text.js';
import type { RealGuest } from '../guest/real/index.js';
import { ShellIsolate, type GuestScript } from '../isolate/shell-isolate.js';
import { BashRun, UNWIND_MS } from './bash-run.js';

const UNDONE = 'What this cell did to variables and in-memory files is undone. Its tool calls are not.';

/** One bash REPL's side of the real process. */
export class BashRepl extends RealPeer {
  readonly #script: GuestScript;
  #config!: SandboxConfig;
  #isolate: ShellIsolate<RealGuest> | undefined;
  #run: BashRun | undefined;
  #holdsTools = false;
  #isWarm = false;
  /** A shell's state is flat, and its long strings are sent only once. So it is copied whole, after every cell. */
  readonly #copier: Copier = {
    slice: () => this.#copyWhole(),
    abandon: async () => [],
    crowded: async () => false,
  };

  constructor(script: GuestScript, send: (message: FromReal) => void) {
    super(send, 2 * UNWIND_MS);
    this.#script = script;
  }

  protected async handle(request: RealRequest): Promise<Reply> {
    return { ...(await this.#answer(request)), holdsTools: this.#holdsTools };
  }

  protected explain(error: unknown): string {
    if (this.#isolate?.gone) return limitFailure('memoryMb', this.#config.limits).message;
    return error instanceof FailureError ? error.message : `The sandbox failed: ${toFailure(error).message}`;
  }

  protected dispose(): void {
    this.#isolate?.dispose();
  }

  protected override async spare(idle: boolean): Promise<boolean> {
    if (!idle || this.#isWarm) return false;
    this.#isWarm = true;
    await this.#isolate!.enter('warmUp', []);
    await this.#isolate!.enter('goBack', []);
    return true;
  }

  async #answer(request: RealRequest): Promise<Reply> {
    switch (request.type) {
      case 'create':
        return this.#create(request.config, request.restore);
      case 'run':
        return this.#runCell(request);
      case 'get':
        return { type: 'reply', value: pack(await this.#isolate!.enter('get', [request.name])) };
      case 'set':
        return this.#set(request.variables);
      case 'tools':
        await this.#isolate!.enter('setTools', [request.tools]);
        return { type: 'reply' };
      // The checkpoint is always current, and a copy leaves nothing out that a cell could read.
      case 'checkpoint':
      case 'reads':
        return { type: 'reply', value: pack([]) };
    }
  }

  async #create(config: SandboxConfig, restore: SavedState | undefined): Promise<Reply> {
    const { limits } = (this.#config = config);
    const isolate = new ShellIsolate<RealGuest>(this.#script, limits.memoryMb, (limit) =>
      this.lose(`${limitFailure(limit, limits).message} It would not stop, so its process was killed.`, true),
    );
    this.#isolate = isolate;
    this.copies = new Copies(this.#copier, limits.memoryMb);
    this.copies.adopt();
    await isolate.start<RealServices>({
      stopping: () => this.#run?.stopping() ?? false,
      post: (event) => this.#run?.notice(event),
      recordClock: (time, count) => this.#run?.tape?.recordRun(time, count),
      nextClock: () => this.#run?.tape?.nextRun(),
    });
    const failure = await isolate.enter('start', [config, restore]);
    if (failure) throw new FailureError(failure);
    this.#holdsTools = Boolean(restore);
    return { type: 'reply', ...(!restore && (await this.#copy())) };
  }

  async #copyWhole(): Promise<SliceResult> {
    const { copy, holdsTools } = await this.#isolate!.enter('save', []);
    this.#holdsTools = holdsTools;
    return { progress: copy, finished: true, chars: 0, written: 0, waiting: false };
  }

  async #copy(): Promise<Pick<Reply, 'variables' | 'copy'>> {
    const { copy } = await this.copies.restart(async () => ({ result: await this.#copyWhole() }), true);
    return { variables: copy!.pieces.map(({ name, kind }) => [name, kind]), copy };
  }

  async #set(packed: Packed): Promise<Reply> {
    const { limits } = this.#config;
    if (packed.size > limits.memoryMb * 2 ** 20) return { type: 'reply', error: limitFailure('memoryMb', limits) };
    const variables: [string, string | string[]][] = [];
    for (const [name, value] of Object.entries(unpack(packed) as Record<string, unknown>)) {
      try {
        variables.push([name, toVariable(value)]);
      } catch (cause) {
        const message = `The variable ${name} cannot be copied into the sandbox: ${toFailure(cause).message}`;
        return { type: 'reply', error: { name: 'TypeError', message } };
      }
    }
    await this.#isolate!.enter('set', [variables]);
    return { type: 'reply', ...(await this.#copy()) };
  }

  async #runCell(request: RunRequest): Promise<Reply> {
    const isolate = this.#isolate!;
    this.#isWarm = true;
    this.send({ type: 'started' });
    const run = (this.#run = new BashRun(isolate, this.#config, request, this.send));
    const ending = await this.attend(run, () => run.execute());
    this.#run = undefined;
    const line = ending ? ending.line : await isolate.enter('goBack', []);
    const { failure } = run;
    const error = failure ? { line, ...failure } : ending?.error;
    const notes = !ending ? [UNDONE] : error || ending.status === 0 ? [] : [`The exit status was ${ending.status}.`];
    const reply: Reply = { type: 'reply', error, notes, overflow: run.printing.overflow };
    return { ...reply, ...run.tape?.end(Boolean(failure)), ...(ending?.ran !== false && (await this.#copy())) };
  }
}
