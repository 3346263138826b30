// pi's tools, as REPL tools.
//
// pi's permission hooks see a call only through `executeTool`, which exists only while our own tool executes. So every
// real call goes that way. An early read cannot: it calls the tool directly, and its result serves the shadow. When the
// cell really asks, `authorize` makes the read again through pi, and lets the early result be claimed only if pi gave
// the same. A hook that blocks, redirects or redacts a read therefore always has the last word on what the cell gets,
// while the slow calls that depend on the read have had their head start.
import { isDeepStrictEqual } from 'node:util';
import type { AgentToolResult, ExtensionToolContext } from '@earendil-works/pi-coding-agent';
import { valueOfBlocks } from '../blocks.js';
import { textOf } from '../content.js';
import { tool, type Call, type JsonSchema, type Tool } from '../../index.js';
import { fitsAsItIs, inputSchemaOf, type PiTool } from './schema.js';

type Outcome = { value: unknown } | { error: string };

export interface BridgeHost {
  /** The context of the cell that is running, if one is. */
  running(): ExtensionToolContext | undefined;
  allowsEarlyReads(): boolean;
  /** Drops the early reads. */
  invalidate(): void;
  /** A tool, or a hook that blocked one, has asked pi to end the run. */
  terminate(): void;
}

export interface Bridge {
  /** Gives the same tool again for as long as pi's is declared as it was. */
  wrap(source: PiTool): Tool;
  /** For the calls of wrapped tools. */
  authorize(call: Call): Promise<boolean>;
  /** No cell is open any more. */
  forget(): void;
}

export const READ_TOOLS: readonly string[] = ['read', 'grep', 'find', 'ls'];

/** As in pi's own code mode, structured content is the value even on failure: `bash` reports its exit code there. */
function outcomeOf(
  { content = [], structuredContent }: AgentToolResult<unknown>,
  failed: boolean | undefined,
): Outcome {
  if (structuredContent !== undefined) return { value: structuredContent };
  return failed ? { error: textOf(content) } : { value: valueOfBlocks(content) };
}

function unwrap(outcome: Outcome): unknown {
  if ('error' in outcome) throw new Error(outcome.error);
  return outcome.value;
}

const keyOf = ({ tool, input }: Call): string => JSON.stringify([tool, input]);

export function createBridge(host: BridgeHost): Bridge {
  /** What each early read gave, by key. A failed one is never claimed, and gives `undefined`. */
  const early = new Map<string, Promise<Outcome | undefined>[]>();
  /** What pi last gave in `authorize`, by key, so that a call that claims nothing does not ask a second time. */
  const confirmed = new Map<string, Outcome>();
  /** By name: pi's latest tool, and the REPL's tool for it. */
  const wrapped = new Map<string, { source: PiTool; declaration: string; made: Tool }>();

  async function throughPi({ tool, args, signal, progress }: Call): Promise<Outcome> {
    const context = host.running();
    if (!context) return { error: "pi's tools can be called only while a cell is running" };
    const onUpdate = ({ content = [], details }: AgentToolResult<unknown>): void =>
      progress(textOf(content) || details);
    const { result, isError } = await context.executeTool(tool, args[0], { signal, onUpdate });
    if (result.terminate) host.terminate();
    return outcomeOf(result, isError);
  }

  function readEarly(call: Call): Promise<Outcome> {
    const { source } = wrapped.get(call.tool)!;
    const reading = source
      .execute(call.id, call.input, call.signal)
      .then((result) => outcomeOf(result, result.isError));
    const key = keyOf(call);
    early.set(key, [...(early.get(key) ?? []), reading.catch(() => undefined)]);
    return reading;
  }

  async function execute(_input: unknown, call: Call): Promise<unknown> {
    if (call.speculative) return unwrap(await readEarly(call));
    return unwrap((call.effect === 'read' && confirmed.get(keyOf(call))) || (await throughPi(call)));
  }

  function make(source: PiTool): Tool {
    return tool({
      effect: READ_TOOLS.includes(source.name) ? 'read' : 'write',
      description: source.description,
      inputSchema: inputSchemaOf(source),
      outputSchema: (source.outputSchema as JsonSchema | undefined) ?? { type: 'string' },
      execute,
    });
  }

  return {
    wrap(source) {
      const declaration = JSON.stringify([source.description, source.parameters, source.outputSchema]);
      const known = wrapped.get(source.name);
      const made = known?.declaration === declaration ? known.made : make(source);
      wrapped.set(source.name, { source, declaration, made });
      return made;
    },

    async authorize(call) {
      if (call.speculative) return host.allowsEarlyReads() && fitsAsItIs(wrapped.get(call.tool)!.source, call.input);
      if (!READ_TOOLS.includes(call.tool) || !host.allowsEarlyReads()) return true;
      const outcome = await throughPi(call);
      confirmed.set(keyOf(call), outcome);
      // The list is read as it grows, since the shadow may launch the same read again meanwhile.
      const key = keyOf(call);
      for (let index = 0, reading; (reading = early.get(key)?.[index]); index++) {
        const seen = await reading;
        if (seen && !isDeepStrictEqual(seen, outcome)) {
          early.clear();
          host.invalidate();
        }
      }
      return true;
    },

    forget() {
      early.clear();
      confirmed.clear();
    },
  };
}
