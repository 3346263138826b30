import type { Effect, ToolDefinition } from '../index.js';

/** What sptc must be told about a tool that was written for something else. */
export type ToolTraits = Omit<ToolDefinition, 'execute' | 'inputSchema'>;

/** By tool name, an effect, or any options of `tool()` apart from `execute` and `inputSchema`. */
export type Effects = Readonly<Record<string, Effect | ToolTraits>>;

/** Refuses a name that is not among `names`, since a misspelt one would silently leave its tool a write. */
export function traitsByName(effects: Effects, names: readonly string[]): Map<string, ToolTraits> {
  return new Map(
    Object.entries(effects).map(([name, traits]) => {
      if (names.includes(name)) return [name, typeof traits === 'string' ? { effect: traits } : traits];
      throw new TypeError(`effects names ${JSON.stringify(name)}, but the tools are: ${names.join(', ') || 'none'}`);
    }),
  );
}
