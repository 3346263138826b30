import type { FromReal, RealRequest, Reply, SandboxConfig, ToReal } from '../../../sandbox/process/protocol.js';
import { Countdown } from '../../../sandbox/process/countdown.js';
import { limitFailure } from '../../../sandbox/process/failure.js';
import { unpack } from '../../../sandbox/process/pack.js';
import type { CopyProgress, SavedState } from '../../../sandbox/process/state.js';
import { openChannel, type Channel, type ProcessChoice } from './channel.js';
import { StateStore, charsOf } from './store.js';

/** How often a request is sent again to a sandbox that died before it had any effect. */
const MAX_ATTEMPTS = 5;
/** A copy shorter than this share of the memory limit leaves a restore plenty of room. */
const SAFE_SHARE = 1 / 64;
/** A restore that the process dies in this often in a row is taken to be the cause. */
const MAX_RESTORE_DEATHS = 3;
/** A sandbox keeps to `wallMs` by itself. This long after it, the host checks that the process is not frozen. */
const OVERDUE_MS = 1500;

export type RunEvent = Exclude<FromReal, { type: 'reply' | 'copied' | 'lost' }>;

export interface Lost {
  type: 'lost';
  message: string;
  /** The request itself ended the isolate, and would again. */
  final?: boolean;
}

export interface RealListener {
  /** The state has changed, or gone back to its checkpoint. */
  replaced(): void;
  /** More of the copy has arrived. */
  copied(): void;
}

interface Open {
  resolve(answer: Reply | Lost): void;
  request: RealRequest;
  deadline: Countdown;
  onEvent?: (event: RunEvent) => void;
}

/** The host's end of a real isolate. It takes one request at a time, and replaces an isolate that has died. */
export class RealSandbox {
  /** The state may hold a tool, or a function that calls one. */
  holdsTools = false;
  /** What the next result must say of losses. */
  notes: string[] = [];
  readonly #create: Extract<RealRequest, { type: 'create' }>;
  readonly #process: ProcessChoice;
  readonly #store: StateStore;
  readonly #listener: RealListener;
  #channel: Channel<ToReal> | undefined;
  /** The channel of an isolate that was lost. It keeps the process alive for the next one. */
  #stale: Channel<ToReal> | undefined;
  #open: Open | undefined;
  #started = false;
  #disposed = false;
  /** The REPL has been handed to its user, who needs it to go on even at the cost of its state. */
  #opened = false;
  #restoreDeaths = 0;
  /** Why there is no checkpoint of the present state, if a copy was given up since the last one. */
  #abandoned: string | undefined;

  constructor(
    config: SandboxConfig,
    options: { durable?: boolean; process: ProcessChoice },
    store: StateStore,
    listener: RealListener,
  ) {
    this.#create = { type: 'create', config, durable: options.durable ?? false };
    this.#process = options.process;
    this.#store = store;
    store.safeChars = config.limits.memoryMb * 2 ** 20 * SAFE_SHARE;
    this.#listener = listener;
  }

  get config(): SandboxConfig {
    return this.#create.config;
  }

  checkOpen(): void {
    if (this.#disposed) throw new Error('The REPL was disposed.');
  }

  /** It cannot fail: an isolate that is lost meanwhile is replaced by one that has these tools from the start. */
  async setTools(tools: SandboxConfig['tools']): Promise<void> {
    const former = new Set([...(this.config.formerTools ?? []), ...this.config.tools.map(({ name }) => name)]);
    for (const { name } of tools) former.delete(name);
    this.#create.config = { ...this.config, tools, formerTools: [...former] };
    // A function in the state, or a cell that is streaming, may name what has only now become a tool.
    this.holdsTools = true;
    await this.request({ type: 'tools', tools });
  }

  /** Why there is no copy of a state. */
  get tooLarge(): string {
    return `The state is too large to copy within limits.memoryMb (${this.#create.config.limits.memoryMb}).`;
  }

  /** Makes sure that there is an isolate, with the state of the last checkpoint. */
  async start(): Promise<Lost | undefined> {
    for (;;) {
      const failure = await this.#connect();
      this.#restoreDeaths = failure ? this.#restoreDeaths + 1 : 0;
      const hopeless = failure && (failure.final || this.#restoreDeaths >= MAX_RESTORE_DEATHS);
      if (!hopeless || !this.#opened || this.#disposed || !this.#store.checkpoint?.segments.length) return failure;
      this.#restoreDeaths = 0;
      this.#tell(this.#store.fallBack());
      this.#listener.replaced();
    }
  }

  async #connect(): Promise<Lost | undefined> {
    if (this.#disposed) return { type: 'lost', message: 'The REPL was disposed.' };
    if (this.#channel) return undefined;
    const channel: Channel<ToReal> = openChannel<FromReal, ToReal>(this.#process, {
      receive: (message) => this.#channel === channel && this.#receive(message),
      died: (cause) => this.#channel === channel && this.#lose(`The sandbox process died (${cause}).`),
    });
    this.#channel = channel;
    void this.#stale?.close();
    this.#stale = undefined;
    channel.setBusy(true);
    await channel.ready;
    const answer = await this.#exchange({ ...this.#create, restore: this.#store.checkpoint });
    return answer.type === 'lost' ? answer : undefined;
  }

  /** A cell is never sent again once it has started. `wanted` may withdraw a request that had to wait for a restart. */
  async request(
    request: RealRequest,
    onEvent?: (event: RunEvent) => void,
    wanted = (): boolean => true,
  ): Promise<Reply | Lost> {
    for (let attempt = 1; ; attempt++) {
      this.#started = false;
      const failure = this.#channel ? undefined : await this.start();
      if (!wanted()) return { type: 'reply' };
      const answer = failure ?? (await this.#exchange(request, onEvent));
      if (answer.type === 'reply' || answer.final || this.#started || this.#disposed || attempt === MAX_ATTEMPTS)
        return answer;
    }
  }

  /** A request of the host's own. Throws if it fails. */
  async demand(request: RealRequest): Promise<Reply> {
    const answer = await this.request(request);
    const message = answer.type === 'lost' ? answer.message : answer.error?.message;
    if (message !== undefined) throw new Error(message);
    const { doubtful } = this.#store;
    if (request.type === 'set')
      for (const name of Object.keys(unpack(request.variables) as object)) doubtful.delete(name);
    if (request.type === 'get' && doubtful.delete(request.name))
      throw new Error(
        `The variable ${request.name} may not be as it was left. ${this.notes.join(' ')} Get it again for what it holds now.`,
      );
    return answer as Reply;
  }

  /** Starts an isolate, in place of any other, from a snapshot's state if there is one. Throws if it cannot. */
  async open(state: SavedState | undefined): Promise<void> {
    this.#stale ??= this.#channel;
    this.#channel = this.#abandoned = undefined;
    this.#opened = false;
    if (state) this.notes = this.#store.replace(state);
    await this.demand({ type: 'checkpoint' }).finally(() => (this.#opened = true));
  }

  /** For a cell's result. Once the model has been told, no variable is in doubt any more. */
  takeNotes(): string[] {
    this.#store.doubtful.clear();
    return this.notes.splice(0);
  }

  /** The state as it is now, for a snapshot. Throws if it cannot be copied. */
  async save(): Promise<SavedState> {
    if (!this.#store.current) await this.demand({ type: 'checkpoint' });
    if (!this.#store.current) throw new Error(`${this.tooLarge} ${this.#abandoned ?? ''}`.trim());
    const state = { ...this.#store.checkpoint!, notes: [...this.notes] };
    await this.tryOpening(state);
    return state;
  }

  /** Throws if `state` would not open. Only a restore can show that a large one fits. */
  async tryOpening(state: SavedState): Promise<void> {
    if (charsOf(state) <= this.#store.safeChars) return;
    const listener = { replaced(): void {}, copied(): void {} };
    const trial = new RealSandbox(this.#create.config, { process: this.#process }, new StateStore(), listener);
    try {
      await trial.open(state);
    } catch (cause) {
      throw new Error(`${this.tooLarge} A snapshot of it would not open: ${(cause as Error).message}`, { cause });
    } finally {
      await trial.dispose();
    }
  }

  /** While the process is behind in reading what it was sent, the promise of its catching up. */
  backlog(): Promise<void> | undefined {
    return this.#channel?.backlog();
  }

  /** For the cell that is running, or the copy in progress. */
  send(message: Exclude<ToReal, RealRequest>): void {
    if (message.type === 'clock') this.#open?.deadline[message.paused ? 'pause' : 'resume']();
    if (message.type === 'stop') this.#open?.deadline.resume();
    this.#channel?.send(message);
  }

  async dispose(): Promise<void> {
    this.#disposed = true;
    const channel = this.#channel ?? this.#stale;
    this.#channel = undefined;
    this.#answer({ type: 'lost', message: 'The REPL was disposed.' });
    await channel?.close();
  }

  #exchange(request: RealRequest, onEvent?: (event: RunEvent) => void): Promise<Reply | Lost> {
    return new Promise((resolve) => {
      if (!this.#channel) return resolve({ type: 'lost', message: 'The sandbox process died as it started.' });
      this.#open = { resolve, request, onEvent, deadline: this.#deadlineIn(this.#create.config.limits.wallMs) };
      this.#channel.setBusy(true);
      this.#channel.send(request);
    });
  }

  #deadlineIn(ms: number): Countdown {
    return new Countdown(ms + OVERDUE_MS, async () => {
      const open = this.#open!;
      const alive = await this.#channel?.probe();
      if (this.#open !== open) return;
      if (alive) return void (open.deadline = this.#deadlineIn(0));
      const { message } = limitFailure('wallMs', this.#create.config.limits);
      this.#lose(`${message} The sandbox process had stopped answering, so it was killed.`, true);
    });
  }

  #answer(answer: Reply | Lost): void {
    this.#channel?.setBusy(false);
    this.#open?.deadline.pause();
    this.#open?.resolve(answer);
    this.#open = undefined;
  }

  #receive(message: FromReal): void {
    if (message.type === 'started') this.#started = true;
    if (message.type === 'lost') this.#lose(message.message, this.#started || this.#open?.request.type !== 'run');
    else if (message.type === 'reply') this.#reply(message);
    else if (message.type !== 'copied') this.#open?.onEvent?.(message);
    else {
      this.#add(message.copy);
      this.#listener.copied();
    }
  }

  #reply(reply: Reply): void {
    const request = this.#open?.request;
    this.holdsTools ||= reply.holdsTools ?? false;
    if (reply.damaged) this.#tell(this.#store.damage(reply.damaged));
    if (reply.variables) this.#store.restart(reply.variables, request?.type === 'run' ? request.cell : undefined);
    if (reply.copy) this.#add(reply.copy);
    if (reply.variables) this.#listener.replaced();
    this.#answer(reply);
  }

  #add(copy: CopyProgress): void {
    this.#store.add(copy);
    // A snapshot that is refused says why in its own error.
    const fresh = this.#open?.request.type !== 'checkpoint' && (this.#abandoned === undefined || this.#create.durable);
    if (copy.abandoned && fresh)
      this.#tell([`${copy.abandoned} Until some of it is freed, a crash would go back to an earlier state.`]);
    this.#abandoned = copy.complete ? undefined : (copy.abandoned ?? this.#abandoned);
  }

  #tell(notes: readonly string[]): void {
    this.notes = [...new Set([...this.notes, ...notes])];
  }

  #lose(message: string, final = false): void {
    this.#channel?.setBusy(false);
    this.#stale = this.#channel;
    this.#channel = undefined;
    if (this.#store.checkpoint) this.#tell(this.#store.revert());
    this.#abandoned = undefined;
    this.#listener.replaced();
    this.#answer({ type: 'lost', message, final });
  }
}
