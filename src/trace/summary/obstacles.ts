// What kept each call from starting sooner, apart from the results and the code that it needed.
import type { CallCause, CallReason } from '../../types.js';
import { CHANGES, explain } from '../causes.js';
import type { CallSpan, CellSpan } from '../timeline.js';
import type { Step } from './script.js';
import { countUpTo } from './sorted.js';

export interface Obstacle {
  /** The change that would remove it. It is absent where nothing would, as for a write. */
  change?: string;
  /** `tool` is a matter of what the tool is or declares, and `speculation` of how far sptc runs ahead. */
  of: 'tool' | 'speculation';
}

type Why = CallCause['kind'] | CallReason;

/** These calls start as soon as their code and the results that they need are there. */
const UNOBSTRUCTED: readonly Why[] = ['call', 'unfinished', 'late', 'not-streamed', 'shared'];
const LASTING: readonly Why[] = ['effect', 'failure', 'failed', 'schema', 'invalid-input', 'stamp', 'unreachable'];
const OF_TOOLS: readonly Why[] = [
  'no-effect',
  'authorize',
  'not-authorized',
  'approval',
  'timer',
  'invalidate',
  'child',
];

export function findObstacles(steps: readonly Step[], cell: CellSpan): void {
  const inFlight = occupancy(cell.children, stopped);
  const ahead = occupancy(cell.children, ({ requested, wasted }) => requested ?? wasted);
  const { maxInFlight, maxAhead } = cell.speculation ?? {};
  const running = new Map<string, (time: number) => number>();
  const runningOf = (tool: string): ((time: number) => number) => {
    const calls = (): CallSpan[] => cell.children.filter((call) => call.tool === tool);
    if (!running.has(tool)) running.set(tool, occupancy(calls(), stopped));
    return running.get(tool)!;
  };
  for (const step of steps) {
    const { tool, times, declared } = step.call;
    const { launched } = times;
    if (step.call.outcome !== 'claimed' || launched === undefined) step.obstacle = obstacleOf(step.call);
    // A claimed call has no cause, but one that took the last place in a budget had been waiting for that place.
    else if (maxAhead && ahead(launched) >= maxAhead) step.obstacle = overBudget('maxAhead');
    else if (maxInFlight && inFlight(launched) >= maxInFlight) step.obstacle = overBudget('maxInFlight');
    else if (declared?.concurrency && runningOf(tool)(launched) >= declared.concurrency)
      step.obstacle = { of: 'speculation', change: CHANGES.toolLimit(tool, 'concurrency') };
  }
}

function stopped({ settled, wasted }: CallSpan['times']): number | undefined {
  return settled ?? wasted;
}

function overBudget(name: string): Obstacle {
  return { of: 'speculation', change: CHANGES.budget(name) };
}

function obstacleOf(call: CallSpan): Obstacle | undefined {
  const { outcome, error, reason, cause } = call;
  const why = cause?.kind ?? reason;
  if (outcome === 'wasted' || error || !why || LASTING.includes(why)) return { of: 'tool' };
  if (reason === 'off' || (reason !== 'guess' && UNOBSTRUCTED.includes(why))) return undefined;
  const ofTool = reason === 'write' || OF_TOOLS.includes(why);
  return { of: ofTool ? 'tool' : 'speculation', change: explain(call)?.change };
}

/** Returns a function that counts the calls which had been launched by a time, and had not `left`. */
function occupancy(
  calls: readonly CallSpan[],
  left: (times: CallSpan['times']) => number | undefined,
): (time: number) => number {
  const launches = calls.map(({ times }) => times).filter(({ launched }) => launched !== undefined);
  const starts = launches.map(({ launched }) => launched!).sort((a, b) => a - b);
  const ends = launches.flatMap((times) => left(times) ?? []).sort((a, b) => a - b);
  return (time) => countUpTo(starts, time, Number) - countUpTo(ends, time, Number);
}
