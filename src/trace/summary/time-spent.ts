// Where a run's time went. Each moment counts once, under the first of these that was true of any of its own cells.
import { isCall, type Item } from '../outline.js';
import { phasesOf } from '../phases.js';
import type { Trace } from '../timeline.js';

const USES = ['waiting', 'queued', 'running', 'writing'] as const;

export interface TimeSpent {
  /** The program was waiting for a tool. */
  toolsMs: number;
  /** It was waiting only for `authorize` or for a slot. */
  queuedMs: number;
  /** A cell was computing or sleeping. */
  runningMs: number;
  /** Code was streaming. */
  streamingMs: number;
  /** No code was streaming or running, as while the model thinks. */
  betweenMs: number;
  /** `toolsMs` by tool, the largest first. Calls that were waited for together share the time evenly. */
  tools: { tool: string; ms: number }[];
}

export function timeSpent(roots: readonly Item[], trace: Trace, totalMs: number): TimeSpent {
  const items = roots.flatMap((item) => (isCall(item) ? [item] : [item, ...item.children]));
  const changes = items
    .flatMap(({ span }) =>
      phasesOf(span, trace.duration).flatMap(({ name, from, to }) => {
        const tool = span.kind === 'call' && name === 'waiting' ? span.tool : undefined;
        return [
          { time: from, name, tool, by: 1 },
          { time: to, name, tool, by: -1 },
        ];
      }),
    )
    .sort((a, b) => a.time - b.time || b.by - a.by);

  const open = new Map<string, number>();
  const spent = new Map<string | undefined, number>();
  const byTool = new Map<string, number>();
  // `share` is what a call would have been charged by now, had it been waited for from the start.
  let [now, share] = [0, 0];
  for (const { time, name, tool, by } of changes) {
    const ms = Math.min(time, totalMs) - now;
    const use = USES.find((each) => open.get(each));
    spent.set(use, (spent.get(use) ?? 0) + ms);
    if (use === 'waiting') share += ms / open.get(use)!;
    now += ms;
    open.set(name, (open.get(name) ?? 0) + by);
    if (tool !== undefined) byTool.set(tool, (byTool.get(tool) ?? 0) - by * share);
  }
  const [toolsMs = 0, queuedMs = 0, runningMs = 0, streamingMs = 0] = USES.map((use) => spent.get(use));
  const betweenMs = Math.max(0, totalMs - toolsMs - queuedMs - runningMs - streamingMs);
  const tools = Array.from(byTool, ([tool, ms]) => ({ tool, ms })).sort((a, b) => b.ms - a.ms);
  return { toolsMs, queuedMs, runningMs, streamingMs, betweenMs, tools };
}
