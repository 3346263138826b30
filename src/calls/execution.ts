import { randomUUID } from 'node:crypto';
import { limitFailure, toFailure } from '../../sandbox/process/failure.js';
import { pack } from '../../sandbox/process/pack.js';
import type { Failure, Outcome } from '../../sandbox/process/protocol.js';
import { strings } from '../common/check.js';
import type { Resources } from '../changes/resources.js';
import type { SharedTool } from './tool.js';
import type { Call, CallEvent } from '../types.js';
import type { Account, CallHost } from './host.js';
import type { Ticket } from '../limits/local-queue.js';

const EXECUTION = Symbol('execution');
/** Above any depth of recursion, so that every real call goes before every early one. */
const REAL_PRIORITY = 1_000_000;

export const ABORTED: Failure = { name: 'AbortError', message: 'The call was aborted.' };

export interface Target {
  name: string;
  tool: SharedTool;
  args: unknown[];
  line?: number;
}

/** An outcome, and the tool's own result for the events. */
export type Ending = Outcome & { result?: unknown };

/** One use of a tool, early or real: its checks, its place in the queue, and its family when it serves a child REPL. */
export class Execution implements Ticket {
  readonly id: string;
  readonly host: CallHost;
  readonly target: Target;
  account: Account;
  aborted = false;
  /** Set while no real call has claimed this one. Gives the execution up. */
  #early: (() => void) | undefined;
  #input: unknown;
  #release: (() => void) | undefined;
  #onPromoted: (() => void) | undefined;
  #call: Call | undefined;
  readonly #controller = new AbortController();
  readonly #children = new Set<Execution>();
  readonly #depth: number;

  constructor(host: CallHost, account: Account, target: Target, options: { id?: string; onPreempt?: () => void } = {}) {
    this.id = options.id ?? randomUUID();
    this.host = host;
    this.account = account;
    this.target = target;
    this.#early = options.onPreempt;
    this.#input = target.args[0];
    this.#depth = host.parent ? host.parent.#depth + 1 : 0;
  }

  /** Made on demand, as is the signal: a real call that claims a launch needs neither. */
  get call(): Call {
    const { id, target, signal, host } = this;
    return (this.#call ??= Object.defineProperties(
      { id, tool: target.name, args: target.args, signal, caller: host.caller },
      {
        input: { get: () => this.#input, enumerable: true },
        speculative: { get: () => this.speculative, enumerable: true },
        [EXECUTION]: { value: this },
      },
    ) as unknown as Call);
  }

  static of(call: unknown): Execution | undefined {
    return (call as { [EXECUTION]?: Execution } | null | undefined)?.[EXECUTION];
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get speculative(): boolean {
    return this.#early !== undefined || (this.host.parent?.speculative ?? false);
  }

  /** Children go before new parents, so that work in progress finishes. */
  get priority(): number {
    return (this.speculative ? 0 : REAL_PRIORITY) + this.#depth;
  }

  get hasChildren(): boolean {
    return this.#children.size > 0;
  }

  emit(type: CallEvent['type'], details?: Pick<CallEvent, 'reason' | 'result' | 'error'>): void {
    const { name, args, line } = this.target;
    this.host.emit({
      type,
      id: this.id,
      cell: this.account.cell,
      tool: name,
      args,
      line,
      time: performance.now(),
      ...details,
    });
  }

  /** Checks the input against the tool's schema. */
  async validate(): Promise<Failure | undefined> {
    const { name, tool, args } = this.target;
    try {
      if (tool.validate) this.#input = await tool.validate(args[0]);
      return undefined;
    } catch (error) {
      return { name: 'TypeError', message: `Invalid input for ${name}: ${toFailure(error).message}`, toolName: name };
    }
  }

  /** Asks the host. Anything but a clear yes is a no. */
  async authorize(): Promise<Failure | undefined> {
    const { name } = this.target;
    let cause = '';
    try {
      if (!this.host.authorize || (await this.host.authorize(this.call)) === true) return undefined;
    } catch (error) {
      cause = ` ${toFailure(error).message}`;
    }
    return { name: 'NotAllowedError', message: `The call to ${name} was not authorized.${cause}`, toolName: name };
  }

  /** A tool that cannot say what it touches touches everything. */
  resources(): Resources {
    try {
      const names = this.target.tool.definition.resources?.(this.#input, this.call);
      return strings.test(names) ? names : undefined;
    } catch {
      return undefined;
    }
  }

  /** Resolves once no speculation is involved, or on abort. */
  untilReal(): Promise<void> {
    return this.#asChild((resolve) => {
      this.#onPromoted = () => this.speculative || resolve(undefined);
      this.signal.addEventListener('abort', () => resolve(undefined), { once: true });
      if (!this.speculative || this.aborted) resolve(undefined);
    });
  }

  /** Runs the tool once it has a slot. `onStart` may still refuse, by aborting. Never rejects. */
  execute(onStart: () => void): Promise<Ending> {
    return this.#asChild((resolve) => {
      const skip = (): void => resolve({ error: ABORTED });
      if (this.aborted) return skip();
      const start = async (release: () => void): Promise<void> => {
        this.#release = release;
        onStart();
        resolve(this.aborted ? { error: ABORTED } : await this.#invoke());
        release();
      };
      this.target.tool.queue.enter(this, (release) => void start(release), skip);
    });
  }

  /** A real call has claimed this one, or one that it serves. */
  promote(): void {
    this.#early = undefined;
    this.#raise();
  }

  abort(): void {
    this.aborted = true;
    this.#controller.abort();
  }

  preempt(): void {
    if (this.#early) this.#early();
    else this.host.parent?.preempt();
  }

  releaseAncestors(): void {
    for (let ancestor = this.host.parent; ancestor; ancestor = ancestor.host.parent) ancestor.#release?.();
  }

  #raise(): void {
    this.target.tool.queue.promote(this);
    this.#onPromoted?.();
    for (const child of this.#children) child.#raise();
  }

  #asChild<Result>(work: (resolve: (result: Result) => void) => void): Promise<Result> {
    const { parent } = this.host;
    if (!parent) return new Promise(work);
    parent.#children.add(this);
    return new Promise(work).finally(() => parent.#children.delete(this));
  }

  async #invoke(): Promise<Ending> {
    const { name, tool } = this.target;
    let result: unknown;
    try {
      result = await tool.definition.execute(this.#input, this.call);
    } catch (error) {
      return { error: { ...toFailure(error), toolName: name } };
    }
    let error: Failure;
    try {
      // Either would be cloned as an empty object.
      if (Object.prototype.toString.call(result) === '[object Response]')
        throw new TypeError('#<Response> could not be cloned.');
      const value = pack(result instanceof URL ? result.href : result);
      if (value.size <= this.host.limits.resultBytes) return { value, result };
      error = limitFailure('resultBytes', this.host.limits);
    } catch (cause) {
      // V8's message quotes the source of a function that it cannot clone, and that is the host's code.
      const { message } = toFailure(cause);
      error = {
        name: 'TypeError',
        message: /^(#<\w+>|Symbol\(.*\)) could not/.test(message) ? message : 'It holds a function or a host object.',
      };
    }
    return {
      error: { name: error.name, message: `The result of ${name} cannot be copied: ${error.message}`, toolName: name },
    };
  }
}

/** The parts of an ending that go into an event. */
export function detailsOf({ error, result }: Ending): Pick<CallEvent, 'result' | 'error'> {
  return error ? { error: { name: error.name, message: error.message } } : { result };
}
