import type { ExtensionAPI, ExtensionContext, ExtensionToolContext } from '@earendil-works/pi-coding-agent';
import { languageNamed } from '../../languages/index.js';
import { replInput, REPL_TOOL } from '../../streaming/repl-tool.js';
import type { Call, ReplOptions, SpeculationLevel, Tool } from '../../index.js';
import { progressLine } from '../blocks.js';
import { createBridge, READ_TOOLS } from './bridge.js';
import { addUsage, llmTool, type PiUsage } from './llm.js';
import { contentOf, describer } from './present.js';
import type { PiTool } from './schema.js';
import { ReplSession, type Opened } from './session.js';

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
  const describe = describer(language, options);
  const session = new ReplSession();
  /** pi's callable tools. */
  let offered: readonly PiTool[] = [];
  let turn: ExtensionContext;
  let running: ExtensionToolContext | undefined;
  /** One of the running cell's calls has asked pi to end the run. */
  let terminate = false;
  /** The sub-model's usage that no result has reported yet, wasted calls included. */
  let usage: PiUsage | undefined;
  /** A provider may send a call's id after its arguments, so a call streams under its position in the message. */
  const positions = new Map<string, string>();

  const bridge = createBridge({
    running: () => running,
    allowsEarlyReads: () => earlyReads === true || pi.getFlag('repl-early-reads') === true,
    invalidate: () => session.opened?.repl.invalidate(),
    terminate: () => void (terminate = true),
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

  function ready(): Promise<Opened> {
    const speculation = (pi.getFlag('repl-speculation') as SpeculationLevel | undefined) ?? options.speculation;
    return session.withTools(toolsFor(offered), { ...options, speculation, authorize });
  }

  pi.registerTool({
    name: REPL_TOOL,
    label: 'REPL',
    description: describe(ownTools),
    promptSnippet: `Run ${language.title} that calls the other tools and a sub-model, to do many steps in one turn`,
    parameters: replInput(language) as never,
    exposure: 'model-only',
    // One sequential tool makes pi run the whole message in order, so a cell sees the edits that came before it.
    executionMode: 'sequential',
    // pi then waits for the MCP servers that a cell names, if they are still connecting.
    reachesTools: ({ code }) => String(code).match(/[\w-]+/g) ?? [],
    prepareLoadout(loadout) {
      offered = loadout.callable;
      const listed = offered.filter(({ name }) => loadout.getExposure(name) !== 'deferred');
      return { descriptions: { [REPL_TOOL]: describe(toolsFor(listed)) } };
    },
    async execute(id, { code }: { code: string }, signal, onUpdate, context) {
      const { repl, cells } = await ready();
      const stopListening = repl.on('progress', (event) => {
        onUpdate?.({ content: [{ type: 'text', text: progressLine(event) }], details: {} });
      });
      [running, terminate] = [context, false];
      const result = await cells.run(positions.get(id) ?? id, code, signal).finally(() => {
        running = undefined;
        stopListening();
      });
      const spent = usage;
      usage = undefined;
      const isError = result.error !== undefined;
      return { content: contentOf(result), details: { stats: result.stats }, usage: spent, isError, terminate };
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
    if (event.type === 'toolcall_start') session.opened?.cells.open(String(event.contentIndex), signal);
    else session.opened?.cells.write(String(event.contentIndex), event.delta);
  });

  pi.on('tool_execution_end', ({ toolName, parentToolCallId }) => {
    // The REPL knows of its own cells' writes. Any other tool may have changed what was read early.
    if (!parentToolCallId && toolName !== REPL_TOOL && !READ_TOOLS.includes(toolName))
      session.opened?.repl.invalidate();
  });

  pi.on('turn_end', () => {
    session.opened?.cells.abandon();
    positions.clear();
    bridge.forget();
  });

  pi.on('session_shutdown', () => session.close());
}

/** A pi extension that adds the tool `repl`. Its cells call pi's tools, `llm`, and any `tools` given here. */
export function replExtension(options: ReplExtensionOptions = {}): (pi: ExtensionAPI) => void {
  return (pi) => {
    registerFlags(pi);
    install(pi, options);
  };
}
