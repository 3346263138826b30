import type { Tool as SdkTool, ToolSet } from 'ai';
import { traitsByName, type Effects, type ToolTraits } from '../effects.js';
import { tool, type Repl, type Tool, type ToolDefinition } from '../../index.js';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import { executeInStep, shownBy } from './execute.js';
import { inputSchemaOf, jsonFormOf } from './input.js';
import { own, type Step } from './step.js';

interface Imported {
  source: SdkTool;
  /** All but the description, unless `effects` gives one. */
  definition: ToolDefinition;
  description: string | undefined;
}

/** In version 7 it may be a function of the tool's context, which throws while there is none. */
function describe(name: string, { description }: SdkTool, step: Step): string | undefined {
  if (typeof description !== 'function') return description ?? undefined;
  try {
    return description({
      context: own(step.toolsContext, name),
      experimental_sandbox: step.experimental_sandbox as never,
    });
  } catch {
    return undefined;
  }
}

const sourcesByTool = new WeakMap<Tool, SdkTool>();

function toolOf({ source, definition, description }: Imported): Tool {
  const made = tool({ description, ...definition });
  sourcesByTool.set(made, source);
  return made;
}

/** It goes by the tool and not by its name, since a running cell keeps a tool that is being replaced, and its approval. */
export function sourceOf(made: Tool | undefined): SdkTool | undefined {
  return made && sourcesByTool.get(made);
}

/**
 * Keeps a REPL's tools as each step's settings would have them. It is not exported from the package: without `judge`,
 * these tools would run with no approval.
 */
export class Toolbox {
  readonly #step: () => Step;
  readonly #modelOutput: boolean;
  readonly #imported = new Map<string, Imported>();
  /** The tools that are out of the REPL for as long as they are inactive. */
  readonly #shelved = new Map<string, Tool>();
  /** Whether any `activeTools` has named a tool inside the REPL. Until one does, they are about the model's own tools. */
  #listsApply = false;

  constructor(step: () => Step, modelOutput: boolean) {
    this.#step = step;
    this.#modelOutput = modelOutput;
  }

  get sources(): ToolSet {
    return Object.fromEntries([...this.#imported].map(([name, { source }]) => [name, source])) as ToolSet;
  }

  /** Whether the REPL has such a tool, even one that is not active now. */
  has(name: string, repl: Repl): boolean {
    return Object.hasOwn(repl.tools, name) || this.#shelved.has(name);
  }

  /** Returns the same changes for the REPL. If it throws, nothing has changed. */
  async change(changes: Record<string, unknown>, effects: Effects): Promise<Record<string, Tool | null>> {
    const traits = traitsByName(effects, Object.keys(changes));
    const importing = Object.entries(changes).map(async ([name, source]) => {
      const imported = source === null ? null : await this.#import(name, source as SdkTool, traits.get(name));
      return { name, imported, made: imported && toolOf(imported) };
    });
    const all = await Promise.all(importing);
    for (const { name, imported } of all) {
      this.#shelved.delete(name);
      if (imported) this.#imported.set(name, imported);
      else this.#imported.delete(name);
    }
    return Object.fromEntries(all.map(({ name, made }) => [name, made]));
  }

  /** Whether the step lets a cell call this tool. */
  isActive(name: string, step: Step, repl: Repl): boolean {
    const { activeTools = step.experimental_activeTools, experimental_toolCallers, directTools } = step;
    const callers = own(experimental_toolCallers, name);
    if (callers && !callers.includes(REPL_TOOL) && !callers.includes('AI_SDK_DIRECT_TOOL_CALL')) return false;
    if (!activeTools) return true;
    this.#listsApply ||= activeTools.some((listed) => this.has(listed, repl));
    return activeTools.includes(name) || !(this.#listsApply || directTools.includes(name));
  }

  /** Takes out the tools that the step has not made active, puts back those that it has, and renews descriptions. */
  async follow(step: Step, repl: Repl): Promise<void> {
    const changes = new Map<string, Tool | null>();
    for (const [name, before] of new Map([...this.#shelved, ...Object.entries(repl.tools)])) {
      const wanted = this.#renewed(name, step) ?? before;
      const active = this.isActive(name, step, repl);
      if (active) this.#shelved.delete(name);
      else this.#shelved.set(name, wanted);
      if (own(repl.tools, name) !== (active ? wanted : undefined)) changes.set(name, active ? wanted : null);
    }
    if (changes.size > 0) await repl.setTools(Object.fromEntries(changes));
  }

  #renewed(name: string, step: Step): Tool | undefined {
    const imported = this.#imported.get(name);
    const description = imported && describe(name, imported.source, step);
    if (!imported || description === imported.description) return undefined;
    return toolOf(Object.assign(imported, { description }));
  }

  async #import(name: string, source: SdkTool, traits: ToolTraits | undefined): Promise<Imported> {
    if (!source?.execute) throw new TypeError(`The tool ${name} has no execute function, so a cell cannot call it`);
    const shown = this.#modelOutput && source.toModelOutput !== undefined;
    const definition: ToolDefinition = {
      // What `toModelOutput` gives need not fit the tool's own schema.
      outputSchema: shown ? undefined : await jsonFormOf(source.outputSchema),
      ...traits,
      inputSchema: await inputSchemaOf(name, source.inputSchema, this.#step),
      execute: async (_input, call) => {
        const output = await executeInStep(this.#step(), source, call);
        return shown ? shownBy(source, call, output) : output;
      },
    };
    return { source, definition, description: describe(name, source, this.#step()) };
  }
}
