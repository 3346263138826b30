import { asSchema, type ModelMessage, type Tool as SdkTool, type ToolSet } from 'ai';
import type PQueue from 'p-queue';
import type { Call } from '../../index.js';

export type ToolCallback = (event: { toolCall: { toolCallId: string; toolName: string } }) => unknown;
type Repair = (options: object) => PromiseLike<{ toolName: string; input: string } | null>;

/** The settings that bear on a tool call, and hold for a whole request. Where version 6 has another name, that is second. */
export interface CallSettings {
  toolApproval?: unknown;
  abortSignal?: AbortSignal;
  experimental_activeTools?: string[];
  experimental_toolCallers?: Record<string, readonly string[] | undefined>;
  experimental_refineToolInput?: Record<string, ((input: unknown) => unknown) | undefined>;
  repairToolCall?: Repair;
  experimental_repairToolCall?: Repair;
  onToolExecutionStart?: ToolCallback;
  experimental_onToolCallStart?: ToolCallback;
  onToolExecutionEnd?: ToolCallback;
  experimental_onToolCallFinish?: ToolCallback;
}

/** What the SDK tells of a request as it starts, or of a step in `prepareStep`, which may also change it. */
const NEWS = [
  ...['messages', 'instructions', 'system', 'activeTools', 'timeout'],
  ...['experimental_context', 'toolsContext', 'runtimeContext', 'experimental_sandbox'],
  ...['callId', 'stepNumber', 'model', 'functionId', 'metadata'],
] as const;

/** What the SDK knows while one model step runs, under the names of both majors. */
export interface Step extends CallSettings, Partial<Record<(typeof NEWS)[number], unknown>> {
  messages: ModelMessage[];
  activeTools?: string[];
  timeout?: number | { toolMs?: number; tools?: Record<string, number | undefined> };
  toolsContext?: Record<string, unknown>;
  /** The tools that the model calls directly, and those inside the REPL. */
  tools: ToolSet;
  /** The names of the first kind. */
  directTools: string[];
  /** For `toolCallConcurrency`. */
  queue?: PQueue;
  /** The answers of `repairToolCall`, by tool and input. */
  repairs: Map<string, Promise<string | undefined>>;
}

/** A step with no settings, as for a prelude. */
export function bareStep(tools: ToolSet): Step {
  return { messages: [], tools, directTools: [], repairs: new Map() };
}

/** `step`, updated from the event of `onStart`, or from the argument or the result of `prepareStep`. */
export function updated(step: Step, source: object | undefined): Step {
  const given = Object.entries(source ?? {}).filter(([key, value]) => NEWS.includes(key as never) && value != null);
  return { ...step, ...Object.fromEntries(given) };
}

/** A call from a cell, as the SDK's callbacks are told of a direct one. */
export function toolCallOf({ id, tool: toolName, input }: Call, tool: SdkTool | undefined): object {
  const traits = {
    ...(tool?.type === 'dynamic' && { dynamic: true }),
    ...(tool?.metadata && { toolMetadata: tool.metadata }),
  };
  return { type: 'tool-call', toolCallId: id, toolName, input, ...traits };
}

/** A model chooses the name, so it must not find `constructor` on the prototype. */
export function own<Value>(record: Record<string, Value> | undefined, name: string): Value | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

/** The options that the SDK would give to this tool's `execute` and `needsApproval`. */
export async function toolOptions(
  step: Step,
  name: string,
  tool: SdkTool | undefined,
  toolCallId: string,
): Promise<ToolOptions> {
  const given = own(step.toolsContext, name);
  const checked = tool?.contextSchema && (await asSchema(tool.contextSchema).validate?.(given));
  if (checked && !checked.success) throw new TypeError(`Invalid context for ${name}: ${checked.error.message}`);
  const { messages, experimental_context, experimental_sandbox } = step;
  return { toolCallId, messages, context: checked ? checked.value : given, experimental_context, experimental_sandbox };
}

interface ToolOptions extends Pick<Step, 'messages' | 'experimental_context' | 'experimental_sandbox'> {
  toolCallId: string;
  context: unknown;
}
