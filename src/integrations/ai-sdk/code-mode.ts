// A tool alone cannot do this job: it never sees the request's `toolApproval`, the other tools' calls, or the end of
// a step in which it was not executed. So the REPL is added by rewriting the request's settings, where all of those are.
import { jsonSchema, type streamText, type Tool as SdkTool, type ToolSet } from 'ai';
import { check } from '../../common/check.js';
import type { Effects } from '../effects.js';
import { languageNamed } from '../../languages/index.js';
import { BAD_REPL_INPUT, isReplInput, replInput, REPL_TOOL } from '../../streaming/repl-tool.js';
import { createStreamedCells } from '../../streaming/streamed-cells.js';
import {
  createRepl,
  formatResult,
  type Call,
  type CellResult,
  type Repl,
  type ReplOptions,
  type Tool,
  type Verdict,
} from '../../index.js';
import { judge, replIsPreapproved } from './approval.js';
import { followRequest, type Settings } from './request.js';
import { own, type Step } from './step.js';
import { Suspending, type ApprovalTools, type ReplOutput, type SuspensionStore } from './suspending.js';
import { importTools } from './tools.js';

type ReplTool<Output = string> = SdkTool<{ code: string }, Output>;
type OwnTools = { [REPL_TOOL]: ReplTool };
type SuspendingTools = { [REPL_TOOL]: ReplTool<ReplOutput> } & ApprovalTools;

export interface CodeModeOptions extends Omit<ReplOptions, 'tools'> {
  /** AI SDK tools for cells to call. */
  tools?: ToolSet;
  /** The effects of `tools`, by name. One that is not named is a write. */
  effects?: Effects;
  /** sptc's own tools for cells to call, such as `codingTools()` or `mcpTools()`. */
  replTools?: Record<string, Tool>;
  /** Asks a person, in place, about a call from a cell that needs approval. Without it or `suspensions`, such a call is refused. */
  approve?(call: Call): Verdict | PromiseLike<Verdict>;
  /** With this, such a call suspends its cell, which waits here while the SDK asks in its own way. */
  suspensions?: SuspensionStore;
  /** The REPL tool's own `needsApproval`. */
  needsApproval?: ReplTool['needsApproval'];
}

type Given = Partial<Parameters<typeof streamText>[0]>;

type CallbackKeys<Options> = {
  [Key in keyof Options]: Options[Key] extends CallableFunction ? Key : never;
}[keyof Options];

/** Callbacks and `toolApproval` are checked on the way in, for any tools. The SDK would check them against too few. */
type WithRepl<Options extends Given, Added> = Omit<Options, 'tools' | 'toolApproval' | CallbackKeys<Options>> & {
  tools: (Options extends { tools: infer Tools } ? Tools : unknown) & Added;
};

/** A REPL for one conversation, which makes one request at a time. */
export interface CodeMode<Added = OwnTools> extends AsyncDisposable {
  readonly repl: Repl;
  /** Returns the options of `streamText`, `generateText` or a `ToolLoopAgent`, with the tool `repl` added. */
  settings<Options extends Given>(options: Options): WithRepl<Options, Added>;
  dispose(): Promise<void>;
}

const STORE = {
  test: (store: unknown) => ['set', 'get', 'delete'].every((name) => typeof Object(store)[name] === 'function'),
  expected: 'a store with set, get and delete, such as a Map',
};

export function createCodeMode(
  options: CodeModeOptions & { suspensions: SuspensionStore },
): Promise<CodeMode<SuspendingTools>>;
export function createCodeMode(options?: CodeModeOptions): Promise<CodeMode>;
export async function createCodeMode(options: CodeModeOptions = {}): Promise<CodeMode<unknown>> {
  const {
    tools = {},
    effects = {},
    replTools = {},
    approve,
    suspensions,
    needsApproval,
    authorize,
    ...replOptions
  } = options;
  if (suspensions !== undefined) check('createCodeMode.suspensions', suspensions, STORE);
  const suspending = suspensions && new Suspending(suspensions);
  const clash = Object.keys(tools).find((name) => Object.hasOwn(replTools, name));
  if (clash) throw new TypeError(`${clash} is in both tools and replTools`);

  // The step whose cell is streaming or running. The prelude runs before there is one.
  let active: Step = { messages: [], tools };

  async function mayRun(call: Call): Promise<Verdict> {
    const verdict = await judge(active, own(tools, call.tool) as SdkTool | undefined, call);
    const allowed = verdict !== 'no' && (!authorize || (await authorize(call)));
    if (allowed === true && verdict === 'yes') return suspending?.answerTo(call) ?? true;
    if (call.speculative || (allowed !== true && allowed !== 'suspend')) return false;
    const answer = suspending?.answerTo(call) ?? (allowed === true && approve ? await approve(call) : 'suspend');
    return answer === 'suspend' ? (suspending?.putOff(call) ?? false) : answer;
  }

  const imported = await importTools(tools, effects, () => active);
  const repl = await createRepl({ ...replOptions, tools: { ...replTools, ...imported }, authorize: mayRun });
  const cells = createStreamedCells(repl);
  const inputSchema = jsonSchema<{ code: string }>(replInput(languageNamed(repl.language)), {
    validate: (value) =>
      isReplInput(value) ? { success: true, value } : { success: false, error: new TypeError(BAD_REPL_INPUT) },
  });

  function replTool(step: () => Step): ReplTool<ReplOutput> {
    return {
      description: repl.describe(),
      inputSchema,
      needsApproval,
      onInputStart({ toolCallId, abortSignal }) {
        active = step();
        if (replIsPreapproved(active, needsApproval)) cells.open(toolCallId, abortSignal);
      },
      onInputDelta: ({ toolCallId, inputTextDelta }) => cells.write(toolCallId, inputTextDelta),
      async execute({ code }, { toolCallId, abortSignal, messages }) {
        active = { ...step(), messages };
        const run = (): Promise<CellResult> => cells.run(toolCallId, code, abortSignal);
        return suspending ? suspending.run(run) : formatResult(await run());
      },
    };
  }

  function settings<Options extends Given>(given: Options): WithRepl<Options, unknown> {
    const rewritten = followRequest(given as Settings, {
      innerTools: tools,
      ownTools: (step) => ({
        [REPL_TOOL]: replTool(step),
        ...suspending?.tools(repl, (messages) => (active = { ...step(), messages })),
      }),
      onOtherToolEnd: () => repl.invalidate(),
      onStepBoundary: () => cells.abandon(),
    });
    return (suspending?.follow(rewritten) ?? rewritten) as WithRepl<Options, unknown>;
  }

  const dispose = (): Promise<void> => repl.dispose();
  return { repl, settings, dispose, [Symbol.asyncDispose]: dispose };
}
