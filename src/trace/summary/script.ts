// A script is a cell reduced to what decides its time: the calls that the program made, in order, what each of them took,
// and what each had to wait for. replay.ts plays a script again under other conditions.
import { isCall, isCell, type Item } from '../outline.js';
import { lengthOf } from '../phases.js';
import type { CallSpan, CellSpan, Trace } from '../timeline.js';
import { beginningOf, endOf } from '../totals.js';
import { type Line, readLines } from './lines.js';
import { link } from './links.js';
import { findObstacles, type Obstacle } from './obstacles.js';

export interface Step {
  call: CallSpan;
  line: Line;
  /** When the program asked, when the tool had the result, and when the program got it. */
  asked: number;
  ready: number;
  answered: number;
  workMs: number;
  /** The step whose answer the program had last, and whether any step has this one as that. */
  after?: Step;
  leadsOn: boolean;
  /** The steps whose results it needs for its arguments. */
  needs: Step[];
  /** The step whose result decides whether it is made. */
  branch?: Step;
  /** For a read, the last write before it that may change what it reads, and the last step to follow a sleep. */
  write?: Step;
  sleep?: Step;
  /** For a claimed call, the step whose result came just before its launch. */
  trigger?: Step;
  obstacle?: Obstacle;
  /** The cells of the child REPLs that served it. */
  inner: Script[];
}

export interface Script {
  repl: number;
  from: number;
  to: number;
  /** A direct call has no cell and no steps, only the head start that it had. */
  cell?: CellSpan;
  steps: Step[];
  headStartMs: number;
}

export function scriptsOf(items: readonly Item[], trace: Trace): Script[] {
  // A call that a retry claimed stands under the cell that launched it.
  const made = new Map<string, Item<CallSpan>[]>();
  for (const call of items.filter(isCell).flatMap(({ children }) => children.filter(isCall))) {
    const { repl, claimedBy, cell, times } = call.span;
    if (times.requested === undefined || call.status === 'cancelled' || call.status === 'unfinished') continue;
    const key = `${repl}:${claimedBy ?? cell}`;
    if (!made.get(key)?.push(call)) made.set(key, [call]);
  }
  const scripts = items.map(({ span }): Script => {
    const common = { repl: span.repl, from: beginningOf(span), to: endOf(span, trace), steps: [], headStartMs: 0 };
    if (span.kind === 'call') return { ...common, headStartMs: headStartOf(span) };
    return { ...common, cell: span, steps: stepsOf(span, made.get(`${span.repl}:${span.number}`) ?? [], trace) };
  });
  return scripts.sort((a, b) => a.from - b.from);
}

function headStartOf({ outcome, times: { launched = 0, requested = 0, settled = Infinity } }: CallSpan): number {
  return outcome === 'claimed' ? Math.min(requested, settled) - launched : 0;
}

function stepsOf(cell: CellSpan, calls: readonly Item<CallSpan>[], trace: Trace): Step[] {
  const lineOf = readLines(cell);
  const steps = calls
    .map(({ span: call, children }): Step => {
      const answered = endOf(call, trace);
      return {
        call,
        line: lineOf(call.line),
        asked: call.times.requested!,
        ready: call.times.settled ?? answered,
        answered,
        workMs: lengthOf(call, trace.duration).ms,
        leadsOn: false,
        needs: [],
        inner: call.outcome === 'wasted' ? [] : scriptsOf(children, trace),
      };
    })
    .sort((a, b) => a.asked - b.asked);
  link(steps, cell, trace);
  findObstacles(steps, cell);
  return steps;
}
