// A script is a cell reduced to what decides its time: the calls that the program made, in order, what each of them took,
// and what each had to wait for. replay.ts plays a script again under other conditions.
import { isCall, isCell, type Item } from '../outline.js';
import { lengthOf } from '../phases.js';
import type { CallSpan, CellSpan, Trace } from '../timeline.js';
import { beginningOf, endOf } from '../totals.js';
import { countUpTo } from './sorted.js';
import { Flow } from './flow.js';
import { type Line, readLines } from './lines.js';
import { findObstacles, type Obstacle } from './obstacles.js';

/** A launch that comes this soon after a result is taken to have waited for it. */
const TRIGGER_MS = 100;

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

/** Fills in what each step waited for. Only a step that the program asked for earlier can be that. */
function link(steps: readonly Step[], cell: CellSpan, { version }: Trace): void {
  const flow = new Flow<Step>(cell.source ?? '');
  const earlier = new Map<string | undefined, Step>();
  const [lastAnswered, lastReady] = [latestBy(steps, 'answered'), latestBy(steps, 'ready')];
  const ifEarlier = (step: Step | undefined): Step | undefined => step && earlier.get(step.call.id);

  for (const [index, step] of steps.entries()) {
    const { after, args, result, cause, reason, times } = step.call;
    const started = times.launched ?? step.asked;
    step.after = version > 1 ? earlier.get(after) : ifEarlier(lastAnswered(step.asked));
    if (step.after) step.after.leadsOn = true;

    step.needs = flow.sourcesOf(args).filter(({ ready }) => ready <= started);
    const named = cause?.kind === 'call' ? (earlier.get(cause.call) ?? step.after) : undefined;
    if (named && reason !== 'guess') step.needs.push(named);
    const branch = reason === 'guess' ? (named ?? step.after) : decider(step, steps[index - 1]);
    if (branch && branch.ready <= started) step.branch = branch;
    const trigger = times.launched === undefined ? undefined : ifEarlier(lastReady(started));
    if (trigger && started - trigger.ready < TRIGGER_MS) step.trigger = trigger;

    flow.add(step, args, result);
    earlier.set(step.call.id, step);
  }
}

/** A condition is taken to test the result of the last call before it. */
function decider({ call, line }: Step, previous: Step | undefined): Step | undefined {
  if (line.decidedOn === undefined || !previous) return undefined;
  const samePlace = previous.call.line === call.line && previous.call.tool === call.tool;
  return !samePlace && (previous.call.line ?? 0) <= line.decidedOn ? previous : previous.branch;
}

/** Returns a function that finds the last step whose `moment` came by a given time. */
function latestBy(steps: readonly Step[], moment: 'ready' | 'answered'): (time: number) => Step | undefined {
  const sorted = steps.toSorted((a, b) => a[moment] - b[moment]);
  return (time) => sorted[countUpTo(sorted, time, (step) => step[moment]) - 1];
}
