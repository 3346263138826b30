// What each tool's declaration allows, and where it is likely to be a mistake. No tool is called.
import type { CallLimits, Effect, Tool } from '../types.js';
import { effectsConflict } from './footprint.js';

export type Risk = 'no-effect' | 'write-without-resources' | 'unlimited-fan-out';

export interface ToolAudit extends CallLimits {
  name: string;
  effect: Effect;
  /** Whether any of its calls may start early, which `effectOf` allows for some calls of a write. */
  early: boolean;
  /** Whether two calls to this tool may run at once. */
  parallel: 'yes' | 'on-different-resources' | 'no';
  /** The tools, itself among them, whose calls keep the model's order with its own. */
  orderedAgainst: { always: string[]; onSharedResources: string[] };
  risks: Risk[];
}

function parallelism(tool: Tool, concurrency: number | undefined): ToolAudit['parallel'] {
  if (concurrency === 1) return 'no';
  if (tool.effect !== 'write') return 'yes';
  return tool.resources ? 'on-different-resources' : 'no';
}

function auditTool(name: string, tool: Tool, all: [string, Tool][]): ToolAudit {
  const { concurrency, rateLimit } = tool.limiter ?? tool;
  const orderedAgainst: ToolAudit['orderedAgainst'] = { always: [], onSharedResources: [] };
  for (const [otherName, other] of all) {
    if (!effectsConflict(tool.effect, other.effect)) continue;
    orderedAgainst[tool.resources && other.resources ? 'onSharedResources' : 'always'].push(otherName);
  }

  const writes = tool.effect === 'write';
  const risks: Risk[] = [];
  if (!tool.effectDeclared) risks.push('no-effect');
  if (writes && !tool.resources) risks.push('write-without-resources');
  // A blocking write is the one kind that neither a cell nor its shadow can start twice at once.
  if (!Number.isFinite(concurrency) && !rateLimit && !(writes && tool.blocking)) risks.push('unlimited-fan-out');

  const parallel = parallelism(tool, concurrency);
  const early = !writes || tool.effectOf !== undefined;
  return { name, effect: tool.effect, early, parallel, concurrency, rateLimit, orderedAgainst, risks };
}

export function auditTools(tools: Record<string, Tool>): ToolAudit[] {
  const all = Object.entries(tools);
  return all.map(([name, tool]) => auditTool(name, tool, all));
}
