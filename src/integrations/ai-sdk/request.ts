// Adds our callbacks to a request's settings, around the caller's own. Version 7 renamed three of them, and prefers the
// new name where it is given both, so setting both serves either major.
import type { Tool as SdkTool, ToolSet } from 'ai';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import { createCallOrder } from './order.js';
import { withContexts, type Step } from './step.js';

type Callback<Event = object> = (event: Event) => unknown;
type ToolCallback = Callback<{ toolCall: { toolCallId: string; toolName: string } }>;

export interface Settings {
  tools?: ToolSet;
  toolApproval?: unknown;
  prepareCall?: unknown;
  prepareStep?: (options: object) => object | undefined | PromiseLike<object | undefined>;
  onStepEnd?: Callback;
  onStepFinish?: Callback;
  onToolExecutionStart?: ToolCallback;
  experimental_onToolCallStart?: ToolCallback;
  onToolExecutionEnd?: ToolCallback;
  experimental_onToolCallFinish?: ToolCallback;
}

interface Follower {
  innerTools: ToolSet;
  /** The REPL's tool, and any that go with it. */
  ownTools(step: () => Step): ToolSet;
  /** A tool outside the REPL has run, and may have changed anything. */
  onOtherToolEnd(): void;
  /** No call that has streamed so far will be executed in this request, unless it has been. */
  onStepBoundary(): void;
}

export function followRequest(given: Settings, follower: Follower): Settings {
  const ownTools = follower.ownTools(() => step);
  const taken = Object.keys(ownTools).find((name) => given.tools?.[name]);
  if (taken) throw new TypeError(`tools already has a tool named ${taken}`);
  if (given.prepareCall) {
    throw new TypeError('prepareCall could replace toolApproval unseen: call settings() on what it returns instead');
  }
  let order = createCallOrder();

  const announcing = (tool: SdkTool): SdkTool => ({
    ...tool,
    onInputAvailable(options) {
      order.announce(options.toolCallId);
      return tool.onInputAvailable?.(options);
    },
  });
  const all = Object.entries({ ...given.tools, ...ownTools });
  const tools = Object.fromEntries(all.map(([name, tool]) => [name, announcing(tool as SdkTool)])) as ToolSet;
  let step: Step = withContexts(
    { messages: [], tools: { ...tools, ...follower.innerTools }, toolApproval: given.toolApproval },
    given,
  );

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

  return {
    ...given,
    tools,
    async prepareStep(options) {
      // A step whose connection dropped never ends.
      follower.onStepBoundary();
      order = createCallOrder();
      const prepared = await given.prepareStep?.(options);
      step = withContexts(withContexts(step, options), prepared);
      return prepared;
    },
    onStepEnd,
    onStepFinish: onStepEnd,
    onToolExecutionStart: onStart,
    experimental_onToolCallStart: onStart,
    onToolExecutionEnd: onEnd,
    experimental_onToolCallFinish: onEnd,
  };
}
