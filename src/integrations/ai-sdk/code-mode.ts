// A tool alone cannot do this job: it never sees the request's `toolApproval`, the other tools' calls, or the end of
// a step in which it was not executed. So the REPL is added by rewriting the request's settings, where all of those are.
import type { streamText, ToolSet } from 'ai';
import { check, ofType } from '../../common/check.js';
import type { Effects } from '../effects.js';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import { createStreamedCells } from '../../streaming/streamed-cells.js';
import { createRepl, type Call, type Repl, type ReplOptions, type Tool, type Verdict } from '../../index.js';
import { judge } from './approval.js';
import { replTool, type ReplTool } from './cell-tool.js';
import { wasRepaired } from './input.js';
import { Outputs, type ReplOutput } from './outputs.js';
import { hasGenerator } from './progress.js';
import { followRequest, type Settings } from './request.js';
import { bareStep, own, type Step } from './step.js';
import { Suspending, type ApprovalTools, type SuspensionStore } from './suspending.js';
import { sourceOf, Toolbox } from './tools.js';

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
  /** Whether the model is sent the images that cells display. Default: true. */
  images?: boolean;
  /**
   * Whether a cell gets only what a tool's `toModelOutput` would show the model. Set it if that hides something, since a
   * cell can print whatever it gets. Default: false, so that code has the whole result to work on.
   */
  modelOutput?: boolean;
  /**
   * Whether the progress of a cell's calls becomes preliminary results of `repl`. The SDK then gives each final result
   * as a preliminary one too. Default: true if one of `tools` is an async generator.
   */
  progress?: boolean;
}

type Given = Partial<Parameters<typeof streamText>[0]>;

type CallbackKeys<Options> = {
  [Key in keyof Options]: Options[Key] extends CallableFunction ? Key : never;
}[keyof Options];

/** These may name the tools inside the REPL. */
type ByToolName = 'toolApproval' | 'activeTools' | 'timeout' | `experimental_${'refineToolInput' | 'toolCallers'}`;

/** Callbacks and settings by name are checked on the way in, for any tools. The SDK would check them against too few. */
type WithRepl<Options extends Given, Added> = Omit<Options, 'tools' | ByToolName | CallbackKeys<Options>> & {
  tools: (Options extends { tools: infer Tools } ? Tools : unknown) & Added;
};

/** A REPL for one conversation, which makes one request at a time. */
export interface CodeMode<Added = OwnTools> extends AsyncDisposable {
  readonly repl: Repl;
  /** Returns the options of `streamText`, `generateText` or a `ToolLoopAgent`, with the tool `repl` added. */
  settings<Options extends Given>(options: Options): WithRepl<Options, Added>;
  /** Adds, replaces or, with `null`, removes AI SDK tools. For sptc's own there is `repl.setTools`. */
  setTools(changes: Record<string, ToolSet[string] | null>, effects?: Effects): Promise<void>;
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
    images = true,
    modelOutput = false,
    progress,
    authorize,
    ...replOptions
  } = options;
  if (suspensions !== undefined) check('createCodeMode.suspensions', suspensions, STORE);
  check('createCodeMode.images', images, ofType('boolean'));
  check('createCodeMode.modelOutput', modelOutput, ofType('boolean'));
  check('createCodeMode.progress', progress ?? false, ofType('boolean'));
  const outputs = new Outputs(images);
  const suspending = suspensions && new Suspending(suspensions, outputs);
  const clash = Object.keys(tools).find((name) => Object.hasOwn(replTools, name));
  if (clash) throw new TypeError(`${clash} is in both tools and replTools`);

  // The step whose cell is streaming or running. The prelude runs before there is one.
  let active = bareStep(tools);
  let isPrelude = true;
  const toolbox = new Toolbox(() => active, modelOutput);

  async function mayRun(call: Call): Promise<Verdict> {
    // A cell that was approved in an earlier request runs before any step has been prepared.
    if (!isPrelude && !toolbox.isActive(call.tool, active, repl)) throw new Error('The tool is not active.');
    const verdict = await judge(active, sourceOf(own(isPrelude ? imported : repl.tools, call.tool)), call);
    const allowed = verdict !== 'no' && (!authorize || (await authorize(call)));
    if (allowed === true && verdict === 'yes') return suspending?.answerTo(call) ?? true;
    if (call.speculative || (allowed !== true && allowed !== 'suspend')) return false;
    const answer = suspending?.answerTo(call) ?? (allowed === true && approve ? await approve(call) : 'suspend');
    // When the cell is resumed, the input would be repaired anew, and might no longer be what the person approved.
    if (answer === 'suspend' && wasRepaired(call.input)) throw new Error('Its input does not fit its schema.');
    return answer === 'suspend' ? (suspending?.putOff(call) ?? false) : answer;
  }

  const imported = (await toolbox.change(tools, effects)) as Record<string, Tool>;
  const repl = await createRepl({ ...replOptions, tools: { ...replTools, ...imported }, authorize: mayRun });
  isPrelude = false;
  const cells = createStreamedCells(repl);
  const enter = (step: Step): void => void (active = step);
  const reportsProgress = (): boolean => progress ?? hasGenerator(toolbox.sources);

  function settings<Options extends Given>(given: Options): WithRepl<Options, unknown> {
    const rewritten = followRequest(given as Settings, {
      innerTools: () => toolbox.sources,
      isInner: (name) => toolbox.has(name, repl),
      ownTools: (step) => ({
        [REPL_TOOL]: replTool({ repl, cells, outputs, suspending, needsApproval, reportsProgress, enter }, step),
        ...suspending?.tools(repl, (messages) => enter({ ...step(), messages })),
      }),
      onRequest: () => outputs.clear(),
      onStep: (step) => toolbox.follow(step, repl),
      onOtherToolEnd: () => repl.invalidate(),
      onStepBoundary: () => cells.abandon(),
    });
    return (suspending?.follow(rewritten) ?? rewritten) as WithRepl<Options, unknown>;
  }

  const setTools: CodeMode['setTools'] = async (changes, given = {}) =>
    repl.setTools(await toolbox.change(changes, given));
  const dispose = (): Promise<void> => repl.dispose();
  return { repl, settings, setTools, dispose, [Symbol.asyncDispose]: dispose };
}
