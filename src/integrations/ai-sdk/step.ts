import { asSchema, type ModelMessage, type Tool as SdkTool, type ToolSet } from 'ai';

/** What the SDK knows while one model step runs, under the names of both majors. */
export interface Step {
  messages: ModelMessage[];
  /** The tools that the model calls directly, and those inside the REPL. */
  tools: ToolSet;
  /** Version 6. */
  experimental_context?: unknown;
  /** Version 7, as are the rest. */
  toolApproval?: unknown;
  toolsContext?: Record<string, unknown>;
  runtimeContext?: unknown;
  experimental_sandbox?: unknown;
}

const CONTEXTS = [
  'messages',
  'experimental_context',
  'toolsContext',
  'runtimeContext',
  'experimental_sandbox',
] as const;

/** `step`, updated from the settings, or from the argument or the result of `prepareStep`. */
export function withContexts(step: Step, source: object | undefined): Step {
  const given = Object.entries(source ?? {}).filter(([key, value]) => CONTEXTS.includes(key as never) && value != null);
  return { ...step, ...Object.fromEntries(given) };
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
