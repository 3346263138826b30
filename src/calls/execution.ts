import { randomUUID } from 'node:crypto';
import { toFailure } from '../../sandbox/process/failure.js';
import { unpack, type Packed } from '../../sandbox/process/pack.js';
import type { Failure } from '../../sandbox/process/protocol.js';
import type { Resources } from '../changes/resources.js';
import { warnIfRejected, type Awaitable } from '../common/awaitable.js';
import { strings } from '../common/check.js';
import type { Lease, LimitName, Ticket } from '../limits/slots.js';
import type { Amounts, Call, CallEvent, Effect } from '../types.js';
import type { Account } from './account.js';
import type { CallHost } from './call-host.js';
import { ABORTED_CALL, endingOf, type Ending } from './ending.js';
import { Family, type Sponsor } from './family.js';
import { Ledger, readAmounts, type Fate } from './ledger.js';
import { overToolLimit } from './miss.js';
import { Progress } from './progress.js';
import type { SharedTool } from './tool.js';

const EXECUTION = Symbol('execution');
/** Above any depth of recursion, so that every real call goes before every early one. */
const REAL_PRIORITY = 1_000_000;

/** A call as the program made it. Each execution unpacks arguments of its own, since a tool may change them. */
export interface Request {
  name: string;
  tool: SharedTool;
  args: Packed;
  line?: number;
  /** For a call that was suspended, the id that it had. */
  id?: string;
}

/** A request whose effect has been worked out (see effect.ts). */
export interface Target extends Request {
  effect: Effect;
}

export interface ExecutionOptions {
  id?: string;
  /** The launch, if this is one. */
  sponsor?: Sponsor;
  /** A copy of the arguments that nothing else has. */
  args?: unknown[];
}

export interface SlotListener {
  queued?(limit: LimitName): void;
  /** The call has its slot, and starts once this has ended. It may still refuse, by aborting. */
  granted(): Awaitable<void>;
}

/** One use of a tool, early or real: the user's callbacks for it, and its lease on a slot. */
export class Execution implements Ticket {
  readonly id: string;
  readonly host: CallHost;
  readonly target: Target;
  readonly args: unknown[];
  readonly effect: Effect;
  readonly family: Family;
  readonly fate: Fate = { wasted: false };
  account: Account;
  aborted = false;
  /** What `authorize` is told: it has allowed this call before. */
  claiming = false;
  #input: unknown;
  #call: Call | undefined;
  #controller: AbortController | undefined;
  #listener: SlotListener | undefined;
  /** The tool has been called, and has yet to return. */
  #invoking = false;
  #progress: Progress | undefined;
  /** Set until the tool is called. Ends the call, and gives up the lease or the wait for it. */
  #withdraw: ((ending: Ending) => void) | undefined;

  constructor(host: CallHost, account: Account, target: Target, options: ExecutionOptions = {}) {
    this.id = options.id ?? randomUUID();
    this.host = host;
    this.account = account;
    this.target = target;
    this.args = options.args ?? (unpack(target.args) as unknown[]);
    this.effect = target.effect;
    this.family = new Family(host.parent?.family, options.sponsor);
    this.#input = this.args[0];
  }

  static of(call: unknown): Execution | undefined {
    return (call as { [EXECUTION]?: Execution } | null | undefined)?.[EXECUTION];
  }

  /** Made on demand, as is the signal: a real call that claims a launch needs neither. */
  get call(): Call {
    if (this.#call) return this.#call;
    const { id, target, args, effect, signal, host } = this;
    const report = (amounts: Amounts): void => this.#report(amounts);
    const progress = (data: unknown): void => this.#noteProgress(data);
    return (this.#call = Object.defineProperties(
      { id, tool: target.name, args, effect, signal, caller: host.caller, report, progress },
      {
        input: { get: () => this.#input, enumerable: true },
        speculative: { get: () => this.speculative, enumerable: true },
        claiming: { get: () => this.claiming, enumerable: true },
        [EXECUTION]: { value: this },
      },
    ) as unknown as Call);
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.aborted) this.#controller.abort();
    return this.#controller.signal;
  }

  get speculative(): boolean {
    return this.family.sponsor !== undefined;
  }

  /** Children go before new parents, so that work in progress finishes. */
  get priority(): number {
    return (this.speculative ? 0 : REAL_PRIORITY) + this.family.depth;
  }

  get sponsoredAt(): number {
    return this.family.sponsoredAt;
  }

  get dueAt(): number {
    return this.family.dueAt;
  }

  get hasParent(): boolean {
    return this.family.depth > 0;
  }

  get hasChildren(): boolean {
    return this.family.busyChildren > 0;
  }

  emit(
    type: CallEvent['type'],
    details?: Pick<CallEvent, 'after' | 'reason' | 'cause' | 'data' | 'result' | 'error'>,
  ): void {
    const { id, account, args } = this;
    const { name, line } = this.target;
    this.host.emit(
      'call',
      { type, id, cell: account.cell, tool: name, args, line, time: performance.now(), ...details },
      account,
    );
  }

  /** Checks the input against the tool's schema. */
  async validate(): Promise<Failure | undefined> {
    const { name, tool } = this.target;
    try {
      if (tool.validate) this.#input = await this.account.within(() => tool.validate!(this.args[0]));
      return undefined;
    } catch (error) {
      return { name: 'TypeError', message: `Invalid input for ${name}: ${toFailure(error).message}`, toolName: name };
    }
  }

  /** Asks the host, with `asReal` about a call that it allowed early. Anything but a clear yes is a no. */
  async authorize(asReal = false): Promise<Failure | undefined> {
    const { name } = this.target;
    let cause = '';
    try {
      const call = asReal ? { ...this.call, speculative: false, claiming: true } : this.call;
      const answer = await this.#traced(() => this.host.authorize!(call));
      if (answer === true) return undefined;
      if (answer === 'suspend')
        return { name: 'SuspendedError', message: `The call to ${name} is waiting for approval.`, toolName: name };
    } catch (error) {
      cause = ` ${toFailure(error).message}`;
    }
    return { name: 'NotAllowedError', message: `The call to ${name} was not authorized.${cause}`, toolName: name };
  }

  /** A tool that cannot say what it touches touches everything. */
  resources(): Resources {
    const { definition } = this.target.tool;
    try {
      const names: unknown =
        definition.resources && this.account.within(() => definition.resources!(this.#input, this.call));
      warnIfRejected(names, `The resources of ${this.target.name}`);
      return strings.test(names) ? (names as string[]) : undefined;
    } catch {
      return undefined;
    }
  }

  /** The tool's `stamp` for this call. It may throw or reject. */
  stamp(input: unknown): unknown {
    return this.account.within(() => this.target.tool.definition.stamp!(input, this.call));
  }

  /**
   * Runs the tool once it has a slot. Never rejects. The slot is held until the tool returns, even after an abort: a
   * tool that ignores its signal is still using its endpoint.
   */
  execute(listener: SlotListener): Promise<Ending> {
    if (this.aborted) return Promise.resolve({ error: ABORTED_CALL });
    const { family } = this;
    this.#listener = listener;
    this.claiming = false;
    return new Promise((resolve) => {
      const leave = family.enter(() => family.lease?.promote());
      const end = (ending: Ending): void => {
        this.#withdraw = undefined;
        resolve(ending);
        leave();
        family.lease?.release();
      };
      const start = async (lease: Lease): Promise<void> => {
        family.lease = lease;
        const ordered = this.effect !== 'pure' && !this.speculative;
        const ready = ordered ? this.account.starts.after(listener.granted()) : listener.granted();
        if (ready) await ready;
        if (!this.#withdraw) return;
        this.#withdraw = undefined;
        end(await this.#invoke());
      };
      this.#withdraw = end;
      family.lease = this.target.tool.slots.acquire(this, (lease) => void start(lease));
    });
  }

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    this.#progress?.discard();
    this.#withdraw?.({ error: ABORTED_CALL });
    if (this.#controller) this.account.within(() => this.#controller!.abort());
  }

  consult<Answer>(callback: (call: Call) => Answer): Answer {
    return this.account.within(() => callback(this.call));
  }

  refuse({ name, message }: Error): void {
    const toolName = this.target.name;
    this.#withdraw?.({
      error: { name, message: `${toolName} was not called, because ${message}`, toolName },
      refused: true,
    });
  }

  queued(limit: LimitName): void {
    this.family.noteWait();
    this.#listener?.queued?.(limit);
  }

  revoke(): void {
    this.family.sponsor?.drop(overToolLimit('concurrency'));
  }

  releaseAncestors(): void {
    this.family.releaseAncestors();
  }

  #noteProgress(data: unknown): void {
    if (!this.#invoking || this.aborted) return;
    (this.#progress ??= new Progress((latest) => this.emit('progress', { data: latest }))).add(data);
  }

  #report(given: Amounts): void {
    const amounts = readAmounts(given);
    const { id, account, target } = this;
    this.#charge([], amounts);
    const event = { id, cell: account.cell, tool: target.name, time: performance.now(), amounts };
    this.host.emit('report', event, account);
  }

  /** `below` are the fates of the calls that served this one, down to the one that reported, which is first. */
  #charge(below: readonly Fate[], amounts: Amounts): void {
    const chain = [...below, this.fate];
    (this.account.ledger ??= new Ledger()).enter(chain, amounts);
    if (this.host.parent) this.host.parent.#charge(chain, amounts);
  }

  /** Runs a callback in the cell's context, and inside whatever the tracers keep for this call. */
  #traced<Result>(work: () => Result): Result {
    const wrapped = this.host.tracers.reduce(
      (inner, tracer) => (tracer.around ? () => tracer.around!(this.call, inner) : inner),
      work,
    );
    return this.account.within(wrapped);
  }

  async #invoke(): Promise<Ending> {
    const { name, tool } = this.target;
    let result: unknown;
    this.#invoking = true;
    try {
      // A thenable may start its work only when it is awaited, so that happens in the cell's context too.
      result = await this.#traced(() => Promise.resolve(tool.definition.execute(this.#input, this.call)));
    } catch (error) {
      return { error: { ...this.account.within(() => toFailure(error)), toolName: name } };
    } finally {
      this.#invoking = false;
      this.#progress?.flush();
    }
    // Copying the result runs its getters.
    return this.account.within(() => endingOf(result, name, this.effect === 'write', this.host.limits));
  }
}
