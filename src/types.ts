// The public API of the core. Defaults are stated here and applied in repl/options.ts.

/** What a tool does to the world, which decides whether it may run early. */
export type Effect = 'pure' | 'read' | 'write';

export type JsonSchema = Record<string, unknown>;

/** The part of Standard Schema (Zod, Valibot, ArkType) that sptc uses. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly jsonSchema?: Record<'input' | 'output', (options: { readonly target: string }) => JsonSchema>;
  };
}

type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

export type Schema<Output = unknown> = StandardSchema<Output> | JsonSchema;

/** Costs by name, such as `{ tokens: 12, usd: 0.01 }`. */
export type Amounts = Readonly<Record<string, number>>;

/** One call, as a tool's callbacks and `authorize` see it. */
export interface Call<Caller = unknown> {
  /** The id in this call's events. */
  readonly id: string;
  /** The tool's name in the REPL that made the call. */
  readonly tool: string;
  /** The first argument. */
  readonly input: unknown;
  readonly args: readonly unknown[];
  /** The tool's `effect`, or what its `effectOf` made of this input. */
  readonly effect: Effect;
  /** Aborts when the result is no longer wanted. */
  readonly signal: AbortSignal;
  /** True while no real program has asked for this call. */
  readonly speculative: boolean;
  /**
   * True in `authorize` when it has already allowed this call early, so that a quota can count the call once. If the
   * early result then proves stale or fails, the call runs afresh with no further question. A call counts twice if its
   * launch had started and was dropped, was stopped by a suspension, or was still waiting for `authorize` when the
   * program asked. A `pure` call waits up to 150 ms for that answer.
   */
  readonly claiming: boolean;
  /** The REPL's `caller` option. */
  readonly caller: Caller;
  /** Adds to what this call has cost. The sums go into the stats of its cell, and of the cells that it serves. */
  readonly report: (amounts: Partial<Amounts>) => void;
  /**
   * Gives a `progress` event, while `execute` runs and the call has not been aborted. The cell does not see it. After a
   * call's first 256 reports, only the latest in each 100 ms is passed on, and the last one before `execute` returns.
   */
  readonly progress: (data: unknown) => void;
}

export interface CallLimits {
  /** Calls running at once, real and early together. Default: no limit. */
  concurrency?: number;
  /** At most `limit` calls start in any `intervalMs`. Default: no limit. */
  rateLimit?: { limit: number; intervalMs: number };
}

export interface LimiterOptions<Caller = unknown> extends CallLimits {
  /**
   * Whose call this is, such as a tenant's. Waiting calls are served in turn by key, real ones first. Calls without a
   * key share one. If this throws, the call fails.
   */
  key?(call: Call<Caller>): string | number | undefined;
  /** The limits of each key on its own, or a function that gives them for a key. Default: none. */
  perKey?: CallLimits | ((key: string) => CallLimits | undefined);
}

/** Limits that several tools share. Made by `createLimiter` or `redisLimiter`. */
export type Limiter = Readonly<LimiterOptions>;

export interface ToolDefinition<Input = unknown, Output = unknown, Caller = unknown> extends CallLimits {
  /** The result is cloned for the cell, and a `URL` in it goes as its text. An error keeps its `cause`'s message. */
  execute(input: Input, call: Call<Caller>): Output | PromiseLike<Output>;
  /**
   * `pure` changes nothing and depends on nothing that a tool changes; it may be random, as a model is.
   * `read` changes nothing. `write`, the default, is anything else, and never runs early.
   */
  effect?: Effect;
  /**
   * One call's effect, where that is weaker than `effect`, such as `read` for a SELECT. It must depend on the input
   * alone, which it gets as `execute` would, and it is asked about calls that never run too. A throw, a promise, a
   * stronger answer, input that is not yet known and a schema that validates asynchronously all mean `effect`.
   */
  effectOf?(input: Input): Effect | undefined;
  /**
   * What a read sees or a write changes. A name that ends in `/` covers all below it. Default, or after a throw:
   * everything. It should be cheap and have no effects, since it is also asked about calls that never run, with input
   * that has not been validated and whose unknown fields throw when they are read.
   */
  resources?(input: Input, call: Call<Caller>): readonly string[];
  /**
   * For a `read`: a cheap value that changes whenever the result would, such as a file's size and time. It is taken
   * before an early call and again at its claim. If the two differ, or it throws or takes over 2 s, the call runs afresh.
   */
  stamp?(input: Input, call: Call<Caller>): unknown;
  /** Identical calls within a cell may share an execution, and its failure if made at once. For `pure` tools only. Default: false. */
  deterministic?: boolean;
  /** Shared limits, in place of `concurrency` and `rateLimit`. */
  limiter?: Limiter;
  /** The cell gets the value itself, with no `await`. Default: false in JavaScript, and true in Python. */
  blocking?: boolean;
  description?: string;
  /** Checked before any execution. `execute` gets a Standard Schema's output. */
  inputSchema?: Schema<Input>;
  /** Describes the result to the model. Results are not checked against it. */
  outputSchema?: Schema;
}

/** A checked definition. REPLs that are given the same `Tool` share its limits and see each other's writes. */
export interface Tool<Input = unknown, Output = unknown, Caller = unknown> extends Readonly<
  ToolDefinition<Input, Output, Caller>
> {
  readonly effect: Effect;
  /** False when `effect` was left to its default. */
  readonly effectDeclared: boolean;
}

export type SpeculationLevel = 'off' | 'cautious' | 'balanced' | 'aggressive';

export interface SpeculationOptions {
  /** Default: `balanced`. */
  level?: SpeculationLevel;
  /** Early calls running at once. Default: 16. */
  maxInFlight?: number;
  /** Calls launched and not yet claimed. Default: 256. */
  maxAhead?: number;
  /** Guessed calls per cell, at `aggressive`. Default: 32. */
  maxGuesses?: number;
  /** Retracted calls after which a cell stops speculating. Default: 64. */
  maxWasted?: number;
}

export type Speculation = SpeculationLevel | SpeculationOptions;

export interface Limits {
  /** Time that a cell may compute, apart from waiting. Default: 30,000. */
  cpuMs?: number;
  /** Time that a cell may take in all, apart from waiting for `authorize`. Default: 3,600,000. */
  wallMs?: number;
  /** The REPL's heap. Default: 1,024. */
  memoryMb?: number;
  /** A cell's length. Default: 1,000,000. */
  sourceChars?: number;
  /** How deep a cell's brackets may nest. Default: 200. */
  nestingDepth?: number;
  /** Console text per cell, and all the text of `formatResult`. Past it, heads and tails are kept. Default: 100,000. */
  outputChars?: number;
  /** How many levels of a cell's value are shown. Python abridges only a value that is far past `outputChars`. Default: 6. */
  valueDepth?: number;
  /** How many items of each list in that value are shown. Default: 1,000. */
  valueItems?: number;
  /** How many levels of an object `console.log` prints. Default: 2, as in Node. */
  logDepth?: number;
  /** How many items of each array `console.log` prints. Default: 100, as in Node. */
  logItems?: number;
  /** Each list of a failed cell's writes in the model's text. `error.writes` is always whole. Default: 4,000. */
  writeListChars?: number;
  /** One call's arguments. Default: 16,000,000. */
  argumentBytes?: number;
  /** One call's result, and a cell's value. Default: 64,000,000. */
  resultBytes?: number;
  /** The attachments in one result. Past it, `display` throws. Default: 100. */
  attachments?: number;
  /** Their size in all. Each is also within `argumentBytes`. Default: 20,000,000. */
  attachmentBytes?: number;
  /** Real calls per cell. Default: 100,000. */
  calls?: number;
  /** The arguments and results that the host keeps for a cell. Past it, the cell stops speculating. Default: 128,000,000. */
  journalBytes?: number;
}

/** The limits that `formatResult` keeps to. */
export type TextLimits = Required<Pick<Limits, 'outputChars' | 'valueDepth' | 'valueItems' | 'writeListChars'>>;

/** Follows REPLs through their events. `sptc/trace` and `sptc/otel` make these. */
export interface Tracer {
  /** Called for the REPL that is given the tracer, and for each REPL below it, with the call that it serves. */
  attach(repl: Repl, parent: Call | undefined): void;
  /** Runs a call's `execute` or `authorize`, so that the tracer can give it a context. It must return what `work` does. */
  around?<Result>(call: Call, work: () => Result): Result;
}

/** A scope that several hosts share. Made by `redisScope`. */
export interface SharedScope {
  readonly name: string;
}

export type LanguageName = 'javascript' | 'python' | 'bash';

/** An answer of `authorize`. */
export type Verdict = boolean | 'suspend';

export interface ReplOptions<Caller = unknown> {
  /** The language of the cells. Default: `javascript`, which takes TypeScript too. */
  language?: LanguageName;
  /** For Python: the paths of packages in pure Python that cells may import. Each is a folder, a wheel or one module. */
  packages?: readonly string[];
  tools?: Record<string, Tool<unknown, unknown, NoInfer<Caller>>>;
  /**
   * For a large catalogue. `describe()` then declares only the tools that are named in `declare`, and a cell finds the
   * others, with their types, by a pure tool `searchTools(query)`. All can be called as usual. Default: false.
   */
  toolSearch?: boolean | { declare?: readonly string[] };
  /** Copied into the sandbox as globals. */
  variables?: Record<string, unknown>;
  /** Default: `balanced`. */
  speculation?: Speculation;
  limits?: Limits;
  /** Code that runs before the first cell. It does not run again when resuming from a `snapshot`. */
  prelude?: string;
  /** The host's own value, such as a user or tenant, passed to every tool callback. It never enters the sandbox. */
  caller?: Caller;
  /**
   * Asked before each early launch, where a no only postpones the call, and again for every real call, where a no
   * throws in the cell. Only `true` is a yes. It may wait for a person: that holds no queue slot and spends no limit.
   * `'suspend'` puts the answer off: the cell ends with a `SuspendedError`, and its result has `suspended` bytes.
   */
  authorize?(call: Call<NoInfer<Caller>>): Verdict | PromiseLike<Verdict>;
  /** The call that this REPL serves. Its calls inherit that call's priority and signal. */
  parent?: Call;
  /**
   * REPLs in one scope hear of each other's writes, whatever their tools. A child is in its parent's too. Default: none,
   * so that a REPL hears only those with which it shares a tool that reads or writes.
   */
  scope?: string | SharedScope;
  /** Bytes to go on from: those of `repl.snapshot()`, or `result.suspended` for `repl.resume()`. */
  snapshot?: Uint8Array;
  /** Checkpoint the state with every cell, however large it is. Default: false. */
  durable?: boolean;
  /** Give this REPL sandbox processes of its own. Default: false. */
  dedicated?: boolean;
  /**
   * If this is the last REPL in its shared processes, how long they wait for another before they end. They never keep
   * the host alive. Default: 30,000.
   */
  warmMs?: number;
  /** Default: the tracers of the `parent`'s REPL. */
  trace?: Tracer | readonly Tracer[];
}

export interface CellOptions {
  /** Aborts at any stage. */
  signal?: AbortSignal;
  /** Overrides the REPL's level or budgets. */
  speculation?: Speculation;
}

export interface ResumeOptions extends CellOptions {
  /** The cell to resume, whose state replaces the REPL's. Default: the REPL's `snapshot`, or its own last cell. */
  suspended?: Uint8Array;
}

/** A write that a failed cell had made, or had in flight. */
export interface CellWrite {
  tool: string;
  /** Once a cell's writes have passed `limits.journalBytes`, long arguments are abridged. */
  args: readonly unknown[];
  /** It had started and not returned, or had timed out or lost its connection, so it may or may not have taken effect. Absent if it had completed. */
  inFlight?: true;
  /** For a write of a child REPL: the tool of this cell whose call the child served. */
  via?: string;
}

export interface CellError {
  name: string;
  message: string;
  /** From 1, in the text that the model wrote, where the error has a place there. */
  line?: number;
  column?: number;
  /** The tool whose failure ended the cell. */
  toolName?: string;
  /** The model's own lines that the error passed through. JavaScript has it only where one is of an earlier cell. */
  traceback?: string;
  /** The writes that had completed or were in flight, in the order in which they started. Absent if there were none. */
  writes?: CellWrite[];
}

export interface CellStats {
  /** Early executions started for this cell. */
  launched: number;
  /** Real calls that took an early result. */
  claimed: number;
  /** Real calls that ran normally, writes included. */
  missed: number;
  /** Early executions that were dropped. Those kept for a retry are not among them. */
  wasted: number;
  /** Over the claimed calls, how long each had already run when the program asked for it. */
  savedMs: number;
  /** From the first `write` to the last. */
  streamMs: number;
  /** From `run()` to the result. */
  runMs: number;
  /** The code came all at once, so no call could overlap its generation. */
  burst: boolean;
  /** The sums of `call.report` until the cell ended, with those of child REPLs. Absent if nothing was reported. */
  reported?: Amounts;
  /** For each name in `reported`, the part that was spent on executions whose results the program never got. */
  reportedWasted?: Amounts;
}

/** An image or a file that a cell has passed to `display`. */
export interface Attachment {
  mimeType: string;
  data: Uint8Array;
}

export interface CellResult {
  /** The console text. */
  output: string;
  /** A copy of the last expression or top-level `return`, or its printed form where it cannot be copied. */
  value: unknown;
  /** In Python: the `repr` of a value that is not a string, with long bytes cut and text of several lines unfolded. */
  printed?: string;
  error?: CellError;
  /** What the cell displayed, in order, even if it then failed. Absent if there is none. */
  attachments?: Attachment[];
  /** With a `SuspendedError`: the bytes to resume the cell from, once. */
  suspended?: Uint8Array;
  /** What the runtime has to tell the model: cancelled timers, lost variables. */
  notes: string[];
  /** For `formatResult`: those of the REPL's limits on text that are not the defaults. */
  limits?: Partial<TextLimits>;
  stats: CellStats;
}

export interface Cell {
  /** The cell's number in its REPL, from 1. */
  readonly id: number;
  /** Adds source. Returns at once. */
  write(delta: string): void;
  /** Says that the source is complete. Optional. */
  end(): void;
  /** Runs the cell, once, after those already running. `source` overrides what streamed. */
  run(options?: { source?: string }): Promise<CellResult>;
  /** Cancels at any stage. `run()` then resolves with an `AbortError`. */
  abort(): void;
}

/** A tool call made outside any cell, such as a model's ordinary JSON call. */
export interface DirectCall {
  /** Makes the real call, or claims the early one. Rejects with the tool's failure. */
  run(): Promise<unknown>;
  abort(): void;
}

/** Why a call ran normally, or why an early one was wasted. */
export type CallReason =
  | 'write'
  | 'off'
  | 'not-foreseen'
  | 'guess'
  | 'budget'
  | 'back-off'
  | 'not-authorized'
  | 'invalid-input'
  | 'after-write'
  | 'stale'
  | 'failed'
  | 'preempted'
  | 'retracted'
  | 'unclaimed'
  | 'aborted';

/** What a call waited for, or what an early one was dropped for. docs/speculation.md says what to change for each. */
export interface CallCause {
  kind:
    | 'call'
    | 'value'
    | 'unfinished'
    | 'computation'
    | 'error'
    | 'not-streamed'
    | 'late'
    | 'write'
    | 'timer'
    | 'approval'
    | 'invalidate'
    | 'stamp'
    | 'unreachable'
    | 'budget'
    | 'tool-limit'
    | 'level'
    | 'effect'
    | 'no-effect'
    | 'shared'
    | 'failure'
    | 'back-off'
    | 'authorize'
    | 'schema'
    | 'child'
    | 'code'
    | 'tools'
    | 'cell';
  /** The other call's tool, or the name of the value, budget, limit or level. */
  name?: string;
  /** Where that is in this call's cell. */
  line?: number;
  /** The other call's id. */
  call?: string;
}

/**
 * An early call goes `launched`, then ends `claimed` or `wasted`. A normal one goes `requested`, `started`, then
 * ends `ran`. An early call is also `requested` once the program asks for it, and `settled` when its tool returns.
 * Either gives `progress` while its tool runs, if the tool reports any.
 */
export interface CallEvent {
  type: 'launched' | 'requested' | 'started' | 'progress' | 'settled' | 'claimed' | 'ran' | 'wasted';
  id: string;
  /** The cell's id. A direct call has none. */
  cell?: number;
  tool: string;
  args: readonly unknown[];
  line?: number;
  /** By the host's `performance.now()`. */
  time: number;
  /** On `requested`: the id of the call whose result the program had been given last, if any. */
  after?: string;
  /** On `ran` and `wasted`. */
  reason?: CallReason;
  cause?: CallCause;
  /** On `progress`: what the tool passed to `call.progress`, which may be any value. */
  data?: unknown;
  /** On `settled`, `claimed` and `ran`, when the call succeeded. */
  result?: unknown;
  /** On `settled` and `ran`, when it did not, and on `claimed` when it failed after its child had written. */
  error?: { name: string; message: string };
}

export type CellEvent = { cell: number; time: number } &
  /** `speculation` has the level and the budgets that hold for this cell. */
  (
    | { type: 'opened'; speculation: Required<SpeculationOptions> }
    | { type: 'ended' }
    | { type: 'written'; text: string }
    | { type: 'started'; source: string }
    /** Every cell finishes exactly once, even one that is aborted before it runs. */
    | { type: 'finished'; result: CellResult }
  );

/** One `call.report`. It may come after the call's ending, or its cell's, as from a tool that was aborted. */
export interface ReportEvent extends Pick<CallEvent, 'id' | 'cell' | 'tool' | 'time'> {
  amounts: Amounts;
}

export interface ReplEvents {
  /** The real run's console, live. */
  output: { cell: number; text: string };
  call: CallEvent;
  /** Those of the `call` events whose type is `progress`. */
  progress: CallEvent;
  cell: CellEvent;
  report: ReportEvent;
  /** `setTools` has taken effect. */
  tools: { time: number };
  /** The last event. */
  disposed: { time: number };
}

export interface Repl<Caller = unknown> extends AsyncDisposable {
  /** The `language` option. */
  readonly language?: LanguageName;
  /** The `toolSearch` option. */
  readonly toolSearch?: ReplOptions['toolSearch'];
  /** The tools as they are now. `setTools` makes it another object. */
  readonly tools: Readonly<Record<string, Tool>>;
  /** The `caller` option. */
  readonly caller: Caller;
  /**
   * Opens a cell to stream code into. A later one is speculated on top of those that are open. If it runs first, their
   * launches are retracted, and they are not speculated on until they are written to or run.
   */
  cell(options?: CellOptions): Cell;
  /** Runs a whole cell in one step. */
  run(source: string, options?: CellOptions): Promise<CellResult>;
  /** Goes on with a suspended cell, and asks `authorize` again. The result has only the output since. */
  resume(options?: ResumeOptions): Promise<CellResult>;
  /** Opens a call to one tool. Where it is safe, it launches at once, and `run()` claims it. No budget bounds it. */
  call(name: string, input: unknown, options?: CellOptions): DirectCall;
  /**
   * A copy of a variable, after the cells already running. `undefined` if there is none. It rejects if the variable
   * holds what is not data, such as a function, or if the copy is larger than both `memoryMb` and `resultBytes`.
   */
  get(name: string): Promise<unknown>;
  set(name: string, value: unknown): Promise<void>;
  /** Adds, replaces or, with `null`, removes tools, after the cells already running. The other tools and the state stay. */
  setTools(changes: Readonly<Record<string, Tool<unknown, unknown, Caller> | null>>): Promise<void>;
  /** Says that something outside the REPL changed these resources. Default: everything. */
  invalidate(resources?: readonly string[]): void;
  /**
   * Instructions for the model, declarations of the tools, the names, types and sizes of the `variables`, the helpers of
   * the `prelude`, and the output limit. Only `setTools` changes the text, so a prompt cache holds.
   */
  describe(): string;
  /** The state, as bytes for the `snapshot` option. */
  snapshot(): Promise<Uint8Array>;
  /** Returns a function that removes the listener. A listener that throws or rejects causes a process warning. */
  on<Name extends keyof ReplEvents>(name: Name, listener: (event: ReplEvents[Name]) => void): () => void;
  /** Cancels everything and frees the sandbox. Even without this, an idle REPL does not keep the host alive. */
  dispose(): Promise<void>;
}
