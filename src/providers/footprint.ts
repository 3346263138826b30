// What a call or a cell may touch, which decides whether two of them must keep the model's order.
import { sharedOf } from '../calls/tool.js';
import { overlaps, type Resources } from '../changes/resources.js';
import type { Call, Effect, Repl, Tool } from '../types.js';

export function effectsConflict(first: Effect, second: Effect): boolean {
  return first !== 'pure' && second !== 'pure' && (first === 'write' || second === 'write');
}

export interface Footprint {
  readonly effect: Effect;
  resources(): Promise<Resources>;
}

export async function conflict(first: Footprint, second: Footprint): Promise<boolean> {
  return effectsConflict(first.effect, second.effect) && overlaps(await first.resources(), await second.resources());
}

/** Code may call any tool with any input, through names that its text does not show. */
export function cellFootprint(repl: Repl): Footprint {
  const effects = Object.values(repl.tools).map(({ effect }) => effect);
  const effect = (['write', 'read'] as const).find((strongest) => effects.includes(strongest)) ?? 'pure';
  return { effect, resources: async () => undefined };
}

async function resourcesOf(tool: Tool, call: Call): Promise<Resources> {
  if (!tool.resources) return undefined;
  try {
    const { validate } = sharedOf(tool);
    const input = validate ? await validate(call.input) : call.input;
    const names = tool.resources(input, { ...call, input, args: [input] });
    return Array.isArray(names) && names.every((name) => typeof name === 'string') ? names : undefined;
  } catch {
    // The call itself will report this. Until then it is ordered against everything.
    return undefined;
  }
}

/** The tool is asked for its resources at most once, and only if an order depends on them. */
export function callFootprint(tool: Tool, call: Call): Footprint {
  let resources: Promise<Resources> | undefined;
  return { effect: call.effect, resources: () => (resources ??= resourcesOf(tool, call)) };
}
