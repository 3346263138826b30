// Adds our callbacks to a request's settings, around the caller's own. Version 7 renamed several of them, and prefers the
// new name where it is given both, so setting both serves either major.
import type { Tool as SdkTool, ToolSet } from 'ai';
import PQueue from 'p-queue';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import { withImagesMoved } from './images.js';
import { createCallOrder } from './order.js';
import { bareStep, updated, type CallSettings, type Step, type ToolCallback } from './step.js';

type Callback = (event: object) => unknown;
type PrepareStep = (options: object) => object | undefined | PromiseLike<object | undefined>;

export interface Settings extends CallSettings {
  tools?: ToolSet;
  toolCallConcurrency?: number;
  prepareCall?: unknown;
  prepareStep?: PrepareStep;
  experimental_prepareStep?: PrepareStep;
  onStart?: Callback;
  experimental_onStart?: Callback;
  onStepEnd?: Callback;
  onStepFinish?: Callback;
}

interface Follower {
  innerTools(): ToolSet;
  isInner(name: string): boolean;
  /** The REPL's tool, and any that go with it. */
  ownTools(step: () => Step): ToolSet;
  onRequest(): void;
  /** A step has been prepared, and its model is about to be asked. */
  onStep(step: Step): Promise<void>;
  /** A tool outside the REPL has run, and may have changed anything. */
  onOtherToolEnd(): void;
  /** No call that has streamed so far will be executed in this request, unless it has been. */
  onStepBoundary(): void;
}

/** A spread would lose what a tool inherits, its getters, and fields such as `experimental_toolCaller`, which is hidden. */
function extended(tool: SdkTool, more: Partial<SdkTool>): SdkTool {
  const fields = { ...Object.getOwnPropertyDescriptors(tool), ...Object.getOwnPropertyDescriptors(more) };
  return Object.create(Object.getPrototypeOf(tool), fields as PropertyDescriptorMap);
}

export function followRequest(given: Settings, follower: Follower): Settings {
  const ownTools = follower.ownTools(() => step);
  const taken = Object.keys(ownTools).find((name) => given.tools?.[name]);
  if (taken) throw new TypeError(`tools already has a tool named ${taken}`);
  if (given.prepareCall) {
    throw new TypeError('prepareCall could replace toolApproval unseen: call settings() on what it returns instead');
  }
  let order = createCallOrder();

  const announcing = (tool: SdkTool): SdkTool =>
    extended(tool, {
      onInputAvailable(options) {
        order.announce(options.toolCallId);
        return tool.onInputAvailable?.(options);
      },
    });
  const all = Object.entries({ ...given.tools, ...ownTools });
  const tools = Object.fromEntries(all.map(([name, tool]) => [name, announcing(tool as SdkTool)])) as ToolSet;
  const { toolCallConcurrency: concurrency, experimental_toolCallers: callers } = given;
  const queue = concurrency == null ? undefined : new PQueue({ concurrency });
  const fresh = (): Step => ({
    ...given,
    ...bareStep({ ...tools, ...follower.innerTools() }),
    directTools: Object.keys(tools),
    queue,
  });
  /** What `onStart` was told. It has what an agent was given for this one call. */
  let started: object | undefined;
  let step = fresh();

  const onRequest: Callback = async (event) => {
    follower.onRequest();
    step = updated(fresh(), (started = event));
    await (given.onStart ?? given.experimental_onStart)?.(event);
  };
  const prepareStep: PrepareStep = async (options) => {
    // A step whose connection dropped never ends.
    follower.onStepBoundary();
    order = createCallOrder();
    const prepared = await (given.prepareStep ?? given.experimental_prepareStep)?.(options);
    step = [started, options, prepared].reduce(updated, fresh());
    await follower.onStep(step);
    const messages = withImagesMoved(step.messages, step.model);
    return messages ? { ...prepared, messages } : prepared;
  };
  const onStart: ToolCallback = async (event) => {
    await order.start(event.toolCall.toolCallId, event.toolCall.toolName === REPL_TOOL);
    await (given.onToolExecutionStart ?? given.experimental_onToolCallStart)?.(event);
  };
  const onEnd: ToolCallback = async (event) => {
    try {
      if (event.toolCall.toolName !== REPL_TOOL) follower.onOtherToolEnd();
    } finally {
      order.finish(event.toolCall.toolCallId);
    }
    await (given.onToolExecutionEnd ?? given.experimental_onToolCallFinish)?.(event);
  };
  const onStepEnd: Callback = async (event) => {
    follower.onStepBoundary();
    await (given.onStepEnd ?? given.onStepFinish)?.(event);
  };
  const isForSdk = ([name]: [string, unknown]): boolean => Object.hasOwn(tools, name) || !follower.isInner(name);

  return {
    ...given,
    tools,
    // The SDK refuses a name here that is not among its own tools.
    ...(callers && { experimental_toolCallers: Object.fromEntries(Object.entries(callers).filter(isForSdk)) }),
    prepareStep,
    onStart: onRequest,
    experimental_onStart: onRequest,
    onStepEnd,
    onStepFinish: onStepEnd,
    onToolExecutionStart: onStart,
    experimental_onToolCallStart: onStart,
    onToolExecutionEnd: onEnd,
    experimental_onToolCallFinish: onEnd,
  };
}
