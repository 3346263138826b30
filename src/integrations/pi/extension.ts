import type { ExtensionAPI, ExtensionContext, ExtensionToolContext } from '@earendil-works/pi-coding-agent';
import { languageNamed } from '../../languages/index.js';
import { replInput, REPL_TOOL } from '../../streaming/repl-tool.js';
import { formatResult, type Call, type ReplOptions, type SpeculationLevel, type Tool } from '../../index.js';
import { createBridge, READ_TOOLS, type PiTool } from './bridge.js';
import { addUsage, llmTool, type PiUsage } from './llm.js';
import { openSession, type ReplSession } from './handover.js';

export interface ReplExtensionOptions extends ReplOptions {
  /** Lets pi's `read`, `grep`, `find` and `ls` run early, before its permission hooks see them. Default: false. */
  earlyReads?: boolean;
  /** The model behind `llm`, as `provider/id`. Default: the session's model. */
  model?: string;
}

function registerFlags(pi: ExtensionAPI): void {
  pi.registerFlag('repl-early-reads', {
    type: 'boolean',
    description: "Let the REPL read files early, before pi's permission hooks see the read",
  });
  pi.registerFlag('repl-model', { type: 'string', description: "The REPL's sub-model, as provider/id" });
  pi.registerFlag('repl-speculation', { type: 'string', description: 'off, cautious, balanced or aggressive' });
}

function install(pi: ExtensionAPI, { earlyReads, model, ...options }: ReplExtensionOptions): void {
  const language = languageNamed(options.language);
  let session: ReplSession | undefined;
  /** pi's callable tools: the latest list, and the one that the session was opened with. */
  let offered: readonly PiTool[] = [];
  let opened: string | undefined;
  let turn: ExtensionContext;
  let running: ExtensionToolContext | undefined;
  /** The sub-model's usage that no result has reported yet, wasted calls included. */
  let usage: PiUsage | undefined;
  /** A provider may send a call's id after its arguments, so a call streams under its position in the message. */
  const positions = new Map<string, string>();

  const bridge = createBridge({
    running: () => running,
    allowsEarlyReads: () => earlyReads === true || pi.getFlag('repl-early-reads') === true,
    invalidate: () => session?.repl.invalidate(),
  });
  const llm = llmTool({
    context: () => turn,
    modelName: () => (pi.getFlag('repl-model') as string | undefined) ?? model,
    onUsage: (more) => void (usage = addUsage(usage, more)),
  });
  const ownTools: Record<string, Tool> = { llm, ...options.tools };
  const toolsFor = (sources: readonly PiTool[]): Record<string, Tool> => ({
    ...Object.fromEntries(sources.map((source) => [source.name, bridge.wrap(source)])),
    ...ownTools,
  });

  async function authorize(call: Call): Promise<boolean> {
    if (options.authorize && (await options.authorize(call)) !== true) return false;
    return Object.hasOwn(ownTools, call.tool) || bridge.authorize(call);
  }

  async function ready(): Promise<ReplSession> {
    const signature = JSON.stringify(offered.map(({ name, parameters }) => [name, parameters]));
    if (session && opened === signature) return session;
    const speculation = (pi.getFlag('repl-speculation') as SpeculationLevel | undefined) ?? options.speculation;
    session = await openSession({ ...options, tools: toolsFor(offered), speculation, authorize }, session);
    opened = signature;
    return session;
  }

  pi.registerTool({
    name: REPL_TOOL,
    label: 'REPL',
    description: language.describe(ownTools),
    promptSnippet: `Run ${language.title} that calls the other tools and a sub-model, to do many steps in one turn`,
    parameters: replInput(language) as never,
    exposure: 'model-only',
    // One sequential tool makes pi run the whole message in order, so a cell sees the edits that came before it.
    executionMode: 'sequential',
    prepareLoadout(loadout) {
      offered = loadout.callable;
      const listed = offered.filter(({ name }) => loadout.getExposure(name) !== 'deferred');
      return { descriptions: { [REPL_TOOL]: language.describe(toolsFor(listed)) } };
    },
    async execute(id, { code }: { code: string }, signal, _onUpdate, context) {
      const { cells } = await ready();
      running = context;
      const result = await cells.run(positions.get(id) ?? id, code, signal).finally(() => (running = undefined));
      const spent = usage;
      usage = undefined;
      const content = [{ type: 'text' as const, text: formatResult(result) }];
      return { content, details: { stats: result.stats }, usage: spent, isError: result.error !== undefined };
    },
  });

  pi.on('turn_start', async (_event, context) => {
    turn = context;
    if (pi.getActiveTools().includes(REPL_TOOL)) await ready();
  });

  pi.on('message_update', ({ assistantMessageEvent: event }, { signal }) => {
    if (event.type === 'toolcall_end') positions.set(event.toolCall.id, String(event.contentIndex));
    if (event.type !== 'toolcall_start' && event.type !== 'toolcall_delta') return;
    const block = event.partial.content[event.contentIndex];
    if (block?.type !== 'toolCall' || block.name !== REPL_TOOL) return;
    if (event.type === 'toolcall_start') session?.cells.open(String(event.contentIndex), signal);
    else session?.cells.write(String(event.contentIndex), event.delta);
  });

  pi.on('tool_execution_end', ({ toolName, parentToolCallId }) => {
    // The REPL knows of its own cells' writes. Any other tool may have changed what was read early.
    if (!parentToolCallId && toolName !== REPL_TOOL && !READ_TOOLS.includes(toolName)) session?.repl.invalidate();
  });

  pi.on('turn_end', () => {
    session?.cells.abandon();
    positions.clear();
    bridge.forget();
  });

  pi.on('session_shutdown', async () => {
    await session?.repl.dispose();
    session = undefined;
  });
}

/** A pi extension that adds the tool `repl`. Its cells call pi's tools, `llm`, and any `tools` given here. */
export function replExtension(options: ReplExtensionOptions = {}): (pi: ExtensionAPI) => void {
  return (pi) => {
    registerFlags(pi);
    install(pi, options);
  };
}
